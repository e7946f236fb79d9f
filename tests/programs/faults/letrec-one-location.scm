; R7RS 4.2.2: letrec makes the location first and assigns to it, so a second return from the init changes it.
; The ban on re-entering an init is stated for letrec* only.
(define (probe)
  (let ((again #f) (earlier #f))
    (letrec ((n (call/cc (lambda (k) (set! again k) 1))))
      (if earlier (earlier) (begin (set! earlier (lambda () n)) (again 2))))))
(print (probe))

;; A second return assigns every variable again, and none before all the values are there.
(print (let ((again #f) (runs 0))
         (letrec ((a 'first) (b (call/cc (lambda (k) (set! again k) 0))) (get (lambda () a)))
           (set! runs (+ runs 1))
           (if (= runs 1) (begin (set! a 'changed) (again 1)) (list (get) b)))))

;; A value may still use an earlier one.
(print (letrec ((a ((dynamic +) 1 2)) (b (* a 2))) (list a b)))
