;; `call/ec`, tagged `call/cc`, `call-in-continuation`, barriers, and the operators that end in 0.
(include "../check.inc")

(define tag (make-continuation-prompt-tag))
(define (under-tag thunk) (call-with-continuation-prompt thunk tag))
(define (barred thunk) (call-with-continuation-barrier thunk))
(define-effect (ask))

(define trail '())
(define (noting thunk)
  (dynamic-wind (lambda () (set! trail (cons 'in trail))) thunk (lambda () (set! trail (cons 'out trail)))))
(define (take-trail!) (let ((taken (reverse trail))) (set! trail '()) taken))

(check
 (+ 1 (call/ec (lambda (k) (+ 10 (k 2))))) => 3
 (call-with-escape-continuation escape?) => #t
 ((call/ec values) 1) => (error "the escape from call/ec has no mark in the continuation")
 (call/ec 1) => (error "call-with-escape-continuation: expected a procedure, got 1")
 (map continuation-prompt-tag? (list tag (default-continuation-prompt-tag) 'tag)) => (#t #t #f)
 (list (continuation-prompt-available? tag) (under-tag (lambda () (continuation-prompt-available? tag)))) => (#f #t)
 (under-tag (lambda () (continuation-prompt-available? tag (call/cc values tag)))) => #t
 (under-tag (lambda () (continuation-prompt-available? tag (call-with-composable-continuation values tag)))) => #f)

(check
 (let ((k (under-tag (lambda () (let ((x (call/cc values tag))) (if (number? x) (* 2 x) x))))))
   (list 'outer (under-tag (lambda () (list 'dropped (k 4))))))
 => (outer 8)
 ((under-tag (lambda () (call/cc values tag))) 1) => (error "no prompt in the continuation has the tag #<prompt-tag #f>"))

(check
 (+ 1 (call/cc (lambda (k) (noting (lambda () (call-in-continuation k (lambda () (length trail)))))))) => 3
 (take-trail!) => (in out)
 (+ 1 (let/ec e (* 2 (call-in-continuation e (lambda () 4))))) => 5
 (call-in-continuation (reset (noting (lambda () (* 2 (shift k k))))) (lambda () (length trail))) => 6
 (take-trail!) => (in out in out)
 (call-with-values (lambda () (call/cc (lambda (k) (call-in-continuation k (lambda () (values 1 2)))))) list) => (1 2)
 (call-in-continuation car list) => (error "call-in-continuation: expected a continuation, got #<procedure car>"))

(check
 (barred (lambda () (values 1 2))) => (values 1 2)
 (call/cc (lambda (k) (barred (lambda () (k 'left))))) => left
 (barred (lambda () (let ((k (call/cc values))) (if (procedure? k) (k 'inside) k)))) => inside
 (let ((k (barred (lambda () (call/cc values))))) (noting (lambda () (k 1)))) => (error "cannot jump into a continuation barrier")
 (reset (barred (lambda () (shift k 1)))) => (error "cannot capture past a continuation barrier")
 (let/ec e (barred (lambda () (let/dc (d e) 1)))) => (error "cannot capture past a continuation barrier")
 (under-tag (lambda () (barred (lambda () (call-with-composable-continuation values tag)))))
 => (error "cannot capture past a continuation barrier")
 (barred (lambda () (reset (+ 1 (shift k (k (k 1))))))) => 3
 (handle (barred ask) ((ask) k (+ 1 (k 1)))) => 2
 (join (fork barred (lambda () (yield) 'switched))) => switched
 (with-exception-handler (lambda (x) 5) (lambda () (guard (e (#f 0)) (barred (lambda () (raise-continuable 1)))))) => 5)

;; A delimiter goes only if both it and the operator end in 0.
(check
 (reset (list 1 (reset0 (list 2 (shift0 k (shift0 j 5)))))) => 5
 (reset (list 1 (reset (list 2 (shift0 k (shift0 j 5)))))) => (1 5)
 (reset (list 1 (reset0 (list 2 (shift k (shift0 j (shift0 i 5))))))) => 5
 (reset0 (list 1 (reset0 (reset0 (list 2 (shift0 k (shift0 j 5))))))) => (1 5)
 (reset0 (list 1 (reset0 (list 2 (shift0 k (list 3 (k 4))) (shift0 j 5))))) => (1 (3 5))
 (prompt (list 1 (prompt0 (list 2 (control0 k (control0 j 5)))))) => 5
 (prompt (list 1 (prompt0 (list 2 (control k (control0 j 5)))))) => (1 5)
 (prompt0 (list 1 (prompt0 (list 2 (control0 k (list 3 (k 4))) (control0 j 5))))) => 5)

(report)
