;; Options: --max-stack 1M
;; The stack overflows between %eval and the call of the unit's support.
(define env (interaction-environment))
(define form '(let ((t (make-hash-table))) (hash-table-set! t 1 2) (hash-table-ref t 1)))
(define deepest 0)
(define (down n stop)
  (if (= n stop) (begin (set! deepest n) (eval form env)) (begin (set! deepest n) (+ 1 ((dynamic down) (+ n 1) stop)))))
(define (try stop) (guard (e (#t (error-object-message e))) (down 0 stop)))
(try -1)
(print (try deepest))
(print (try 0))
