;;; Taking marks off the stack to put them back, as a capture or a switch of threads does.
;;;
;;; Marks are lifted off and lowered back one at a time, and an interrupt can come between any two
;;; steps. The interrupt must find every winder and handler. So the slices that belong on top of the
;;; stack are kept in `lifted`, and `raise-for-runtime` puts them back before it raises. `lifted` is
;;; empty whenever the program's own code runs.
;;;
;;; A procedure that `%suspend`, `%cut` or `%call-marked` calls is not interrupted until it makes a
;;; call of its own. So each such procedure updates `lifted` and `lowered` before it does anything
;;; else.

;; The slices, outermost first, and how many of them are back on the stack.
(define lifted '())
(define lowered 0)

(define-syntax set-lifted! (syntax-rules () ((_ slices) (set! lifted slices))))
(define-syntax forget-lifted! (syntax-rules () ((_) (begin (set! lifted '()) (set! lowered 0)))))

;; Lifts the mark and all above it, and calls (proceed slices x).
(define (lift-to target proceed x)
  (out-of-line)
  (let ((mark (innermost-mark)))
    (if (eq? (%mark-tag mark) (hiding-tag))
        (%suspend (lambda (slice x) (reveal slice (lambda () (lift-to target proceed x)))) x)
        (%suspend (lambda (slice x)
                    (let ((slices (cons slice lifted)))
                      (set! lifted slices)
                      (if (eq? mark target) (proceed slices x) (lift-to target proceed x))))
                  x))))

;; For when the first of `slices` has just been pushed: records that it is back, and lowers the
;; others.
(define-syntax lower-the-rest
  (syntax-rules ()
    ((_ slices proceed x)
     (let ((rest (cdr slices)))
       (cond ((null? rest) (forget-lifted!) (proceed x))
             (else (set! lowered (%fixnum+ lowered 1)) (lower rest proceed x)))))))

;; Pushes the slices that are still lifted, running no winder, and calls (proceed x) on top.
(define (lower slices proceed x)
  (out-of-line)
  (let ((slice (car slices)) (inside (lambda () (lower-the-rest slices proceed x))))
    (if (slice-tag slice)
        (%call-marked (slice-tag slice) (slice-payload slice) (slice-frames slice) inside)
        (join-frames (slice-frames slice) inside))))

;; As `suspend-to`, but puts the marks back. Their frames stay in the heap until they are needed.
(define (capture-to target proceed)
  (out-of-line)
  (when crossing-hook (crossing-hook target #t))
  (lift-to target (lambda (slices proceed) (lower slices proceed slices)) proceed))

(define (lower-any proceed x)
  (let skip ((slices lifted) (count lowered))
    (cond ((null? slices) (proceed x))
          ((eq? count 0) (lower slices proceed x))
          (else (skip (cdr slices) (%fixnum+ count -1))))))
