;;; What the programs of `marks.txt` share. Racket can read this too, after `racket.rkt`.

(define top (make-continuation-prompt-tag))
(define t (make-continuation-prompt-tag))
(define p (make-parameter 0))

(define fuel 0)
(define notes '())

(define (fuel?) (and (> fuel 0) (begin (set! fuel (- fuel 1)) #t)))
(define (note x) (set! notes (cons x notes)) x)
(define opaque (dynamic (lambda (x) x)))

(define (noted set key) (length (note (continuation-mark-set->list set key top))))
(define (marks key) (noted (current-continuation-marks top) key))
(define (first-mark key) (note (continuation-mark-set-first #f key -1 top)))

(define (marks-of k key)
  (noted (if (continuation-prompt-available? top k) (continuation-marks k top) (continuation-marks k)) key))

(define (check program)
  (set! fuel 8)
  (set! notes '())
  (write (let/ec fail
           (with-exception-handler
            (lambda (raised) (fail 'failed))
            (lambda () (call-with-continuation-prompt (lambda () (reset (+ 0 (program (opaque 4))))) top)))))
  (write (reverse notes))
  (newline))
