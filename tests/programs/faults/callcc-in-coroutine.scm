;; call/cc used as a plain early exit inside a SRFI 158 coroutine, with a yield in between.
(import (scheme base) (scheme write) (srfi 158))
(define (upto-negative items)
  (make-coroutine-generator
   (lambda (yield)
     (call/cc (lambda (break)
                (for-each (lambda (x) (if (negative? x) (break #f) (yield x))) items))))))
(write (generator->list (upto-negative '(1 2 3 -1 4))))
(newline)
(define g (upto-negative '(1 -1)))
(write (list 'first (g))) (newline)
(write (list 'second (g))) (newline)

;; Whatever is done with call/cc, the results are those of a generator that is built on it.
(define (reference-generator procedure)
  (define consumer #f)
  (define (finish) (set! resume finish) (consumer (eof-object)))
  (define (resume)
    (procedure (lambda (value)
                 (call/cc (lambda (k) (set! resume (lambda () (k #f))) (consumer value)))))
    (finish))
  (lambda () (call/cc (lambda (k) (set! consumer k) (resume)))))

(define (compare scenario)
  (define (log-of make)
    (let ((log '()))
      (scenario make (lambda (x) (set! log (cons x log)) x))
      (reverse log)))
  (let ((ours (log-of make-coroutine-generator)))
    (write (if (equal? ours (log-of reference-generator)) ours (list 'differs ours)))
    (newline)))

;; A loop made of a continuation.
(compare (lambda (make note)
           (let ((g (make (lambda (yield)
                            (let* ((again #f) (n (call/cc (lambda (k) (set! again k) 0))))
                              (yield n)
                              (when (< n 2) (again (+ n 1))))))))
             (for-each (lambda (who) (note (list who (g)))) '(a b c d)))))

;; An escape out of it.
(compare (lambda (make note)
           (note (call/cc (lambda (out)
                            (let ((g (make (lambda (yield) (yield 1) (out 'escaped)))))
                              (note (g))
                              (note (g))))))))

;; A jump in from outside goes on to the latest consumer.
(compare (lambda (make note)
           (let* ((inside #f)
                  (g (make (lambda (yield) (yield (call/cc (lambda (k) (set! inside k) 1))) (yield 2)))))
             (note (list 'a (g)))
             (note (list 'b (g)))
             (when inside (let ((k inside)) (set! inside #f) (k 'again)))
             (note (list 'c (g))))))

;; One inside another: a jump within the inner one, from the inner to the outer, and back in.
(compare (lambda (make note)
           (define inside #f)
           (define (outer yield)
             (call/cc
              (lambda (leave)
                (let ((g (make (lambda (pass)
                                 (pass (call/cc (lambda (k) (set! inside k) (pass 1) (k 2))))
                                 (leave #f)))))
                  (let loop () (yield (g)) (loop))))))
           (let ((g (make outer)))
             (for-each (lambda (who) (note (list who (g)))) '(a b c))
             (when inside (let ((k inside)) (set! inside #f) (k 'again))))))

;; The jump runs the winders inside the coroutine, and none of a consumer's.
(let ((g (make-coroutine-generator
          (lambda (yield)
            (call/cc (lambda (break)
                       (dynamic-wind list (lambda () (yield 1) (break #f)) (lambda () (display "left ")))))
            (yield 2)))))
  (define (next name) (dynamic-wind (lambda () (display name)) g (lambda () (display "out "))))
  (write (list (next "a ") (next "b ")))
  (newline))
