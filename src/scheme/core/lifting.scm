;;; Taking marks off the stack to put them back, as a capture or a switch of threads does.
;;;
;;; Marks are lifted off one at a time, and an interrupt can come between any two steps. The
;;; interrupt must find every winder and handler. So the slices that belong on top of the stack are
;;; kept in `lifted`, and `raise-for-runtime` puts them back before it raises. `lifted` is empty
;;; whenever the program's own code runs.
;;;
;;; A procedure that `%suspend`, `%cut`, `%replace` or `%call-marked` calls is not interrupted until
;;; it makes a call of its own. So each such procedure updates `lifted` before it does anything else.

;; The slices, outermost first.
(define lifted '())

(define-syntax set-lifted! (syntax-rules () ((_ slices) (set! lifted slices))))

;; Lifts the mark at a place and all above it, and calls (proceed slices x).
(define (lift-to target proceed x)
  (out-of-line)
  (needs lower-lifted)
  (let ((mark (innermost-mark)))
    (cond ((in-bundle-at? target mark)
           (%freeze (lambda (frames x)
                      (cut-to target
                              (lambda (slices) (set! lifted slices) (proceed slices x))
                              (unbundle-to target frames lifted)))
                    x))
          ((eq? (%mark-tag mark) (hiding-tag))
           (%suspend (lambda (slice x) (reveal slice (lambda () (lift-to target proceed x)))) x))
          (else
           (%suspend (lambda (slice x)
                       (let ((slices (cons slice lifted)))
                         (set! lifted slices)
                         (if (eq? mark target) (proceed slices x) (lift-to target proceed x))))
                     x)))))

;; Pushes a slice that holds all that is lifted, running no winder, and calls (proceed x) on top.
(define (lower slice proceed x)
  (out-of-line)
  (%call-marked (slice-tag slice) (slice-payload slice) (slice-frames slice)
                (lambda () (set! lifted '()) (proceed x))))

;; As `suspend-to`, but puts the marks back, as one slice. That is the only element of the list that
;; `proceed` gets, and its base is then at the top mark's address.
(define (capture-to target proceed)
  (out-of-line)
  (when crossing-hook (crossing-hook target #t))
  (lift-to target
           (lambda (slices proceed)
             (let ((slice (bundle slices)))
               (lower slice proceed (list slice))))
           proceed))

;; The same, for a delimited continuation that will enter its winders.
(define (capture-composable target proceed)
  (declare (inline))
  (unless-barred target)
  (capture-to target proceed))

(define (lower-any proceed x)
  (if (null? lifted) (proceed x) ((%if-reached lower-lifted) proceed x)))

(define (lower-lifted proceed x) (lower (bundle lifted) proceed x))
