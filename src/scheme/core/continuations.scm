;;; Delimited continuations as objects. One that only has to be pushed is a slice. Any other is a
;;; wrapper, which holds its slices and a procedure that pushes them.

;; `enter` pushes the slices and calls a thunk on top.
(define (composable slices enter)
  (out-of-line)
  (%wrap (values-lambda (packed) (enter (lambda () (%unpack packed)))) 'continuation (cons enter slices)))

;; With `winds?`, the continuation enters the winders in its slices.
(define (continuation-with-mark slices winds?)
  (out-of-line)
  (if (and (or winds? resuming-hook) (any-winder? slices))
      (composable slices
                  (lambda (thunk)
                    (when resuming-hook (resuming-hook slices))
                    (if winds? (rewind slices thunk) (reenter (bundle slices) thunk))))
      (bundle slices)))

(define (continuation-without-mark slices)
  (out-of-line)
  (let* ((slices (unbundle (car slices) (cdr slices)))
         (frames (slice-frames (car slices)))
         (inner (if (null? (cdr slices)) '() (list (bundle (cdr slices))))))
    (composable (cons (%slice #f #f frames) inner)
                (lambda (thunk) (join-frames frames (lambda () (rewind inner thunk)))))))

(define (extendable? object) (or (%slice? object) (wrapper-of? 'continuation object)))

(define (continuation? object) (or (extendable? object) (%jump? object)))

(define (checked-extendable who object)
  (if (extendable? object) object (expected who "a delimited continuation" object)))

;; Pushes a delimited continuation, and calls the thunk on top of it.
(define (call-on-top-of continuation thunk)
  (if (%slice? continuation) (reenter continuation thunk) ((car (wrapper-data continuation)) thunk)))

(define (discontinue continuation object)
  (out-of-line)
  (call-on-top-of (checked-extendable 'discontinue continuation) (lambda () (raise object))))

(define (call-in-continuation continuation thunk)
  (out-of-line)
  (check-procedures 'call-in-continuation thunk)
  (cond ((%jump? continuation) (jump-to-call continuation thunk))
        ((escape? continuation) (abort-with continuation thunk))
        ((extendable? continuation) (call-on-top-of continuation thunk))
        (else (expected 'call-in-continuation "a continuation" continuation))))

;; Outermost first.
(define (slices-of who continuation)
  (cond ((%slice? continuation) (list continuation))
        ((extendable? continuation) (cdr (wrapper-data continuation)))
        ((%jump? continuation) (list (slice-of-jump continuation)))
        (else (expected who "a continuation" continuation))))

;; The captured frames above each mark of the slices, innermost first.
(define (frames-of slices)
  (out-of-line)
  (do ((slices (unbundle-all slices) (cdr slices))
       (frames '() (cons (slice-frames (car slices)) frames)))
      ((null? slices) frames)))

(define backtrace
  (case-lambda
    (() (%backtrace))
    ((continuation)
     (let gather ((frames (frames-of (slices-of 'backtrace continuation))))
       (if (null? frames) '() (append (%backtrace (car frames)) (gather (cdr frames))))))))
