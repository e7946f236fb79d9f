;;; Continuation barriers. One is a winder that does nothing, and that may be left but not entered.

;; Set once there is one, so other programs never compile the checks.
(define has-barriers? #f)

(define (call-with-continuation-barrier thunk)
  (check-procedures 'call-with-continuation-barrier thunk)
  (needs check-capture)
  (needs check-entry)
  (set! has-barriers? #t)
  (with-mark winder-tag (make-winder do-nothing do-nothing 'barrier) (thunk)))

;; Before capturing a delimited continuation that would enter its winders.
(define-syntax unless-barred
  (syntax-rules () ((_ target) (when has-barriers? ((%if-reached check-capture) target)))))

(define (check-capture target)
  (when (winder-of-kind-above (lambda (kind) (eq? kind 'barrier)) target)
    (violation "cannot capture past a continuation barrier")))

;; Before a jump that enters all but the `shared` outermost of these winders.
(define (check-entry winders shared)
  (when (> (count-winders winders) shared)
    (when (eq? (winder-kind (chain-winder winders)) 'barrier)
      (violation "cannot jump into a continuation barrier"))
    (check-entry (chain-outer winders) shared)))
