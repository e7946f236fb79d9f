;;; Delimiters that are found dynamically: `reset` and tagged prompts.

;;; reset/shift and prompt/control

(define reset-tag (list 'reset))

;; The payload #t marks a reset as mergeable: in tail position of one reset, `extend` reuses that
;; mark instead of pushing another, as `%call-merged` does. No program can tell two adjacent resets
;; from one, because every operator that cuts a reset pushes a new one.
(define (call-with-reset thunk) (%call-merged reset-tag #t (no-frames) thunk))

(define (reset-mark)
  (or (find-mark reset-tag) (violation "shift or control has no reset or prompt around it")))

;; `inside-reset` takes the continuation and a value that it ignores, as `%suspend` would have it.
(define (call-with-shift inside-reset)
  (declare (inline))
  (if (eq? (%mark-tag (%top-mark)) reset-tag)
      (%suspend inside-reset #f)
      (shift-across-marks inside-reset)))

(define (shift-across-marks inside-reset)
  (out-of-line)
  (let ((place (reset-mark)))
    (if (and (eq? place (%top-mark))
             (%bundle-tag? (%mark-tag place))
             (null? (%node-winders (%mark-payload place))))
        (%suspend inside-reset #f)
        (capture-and-unwind-to place reset-mark
                               (lambda (slices)
                                 (inside-reset (continuation-with-mark slices #t) #f))))))

(define (call-with-control procedure)
  (capture-and-unwind-to (reset-mark) reset-mark
                         (lambda (slices)
                           (call-with-reset
                            (lambda () (procedure (continuation-without-mark slices)))))))

(define-syntax reset
  (syntax-rules () ((_ body1 body ...) (call-with-reset (lambda () body1 body ...)))))
(define-syntax shift
  (syntax-rules ()
    ((_ k body1 body ...) (call-with-shift (lambda (k unused) (reset body1 body ...))))))
(define-syntax prompt (syntax-rules () ((_ body1 body ...) (reset body1 body ...))))
(define-syntax control
  (syntax-rules () ((_ k body1 body ...) (call-with-control (lambda (k) body1 body ...)))))

;;; Tagged prompts. The payload is the handler. As in Guile, nearly any object can be a tag.

(define-record-type prompt-tag (new-prompt-tag name) prompt-tag? (name prompt-tag-name))

(define make-continuation-prompt-tag
  (case-lambda (() (new-prompt-tag #f)) ((name) (new-prompt-tag name))))
(define make-prompt-tag make-continuation-prompt-tag)

(define default-tag (new-prompt-tag 'default))
(define (default-continuation-prompt-tag) default-tag)

;; Booleans and () are the tags of the special marks in `marks.scm`, and numbers are the tags of
;; optimised escapes, so no prompt may use them.
(define (checked-tag who tag)
  (if (or (boolean? tag) (null? tag) (number? tag)) (expected who "a prompt tag" tag) tag))

;; In a cache, a procedure stands for an operation. So a tag that is one is searched for without them.
(define (prompt-mark tag)
  (or (if (procedure? tag) (find-place (lambda (place) (eq? (place-tag place) tag))) (find-mark tag))
      (violation "no prompt in the continuation has the tag" tag)))

(define call-with-continuation-prompt
  (case-lambda
    ((procedure) (call-with-continuation-prompt procedure default-tag #f))
    ((procedure tag) (call-with-continuation-prompt procedure tag #f))
    ((procedure tag handler . arguments)
     (with-mark (checked-tag 'call-with-continuation-prompt tag)
                (if handler
                    (checked-procedure 'call-with-continuation-prompt handler)
                    (lambda (thunk) (call-with-continuation-prompt thunk tag #f)))
       (if (null? arguments) (procedure) (apply procedure arguments))))))

(define (call-with-prompt tag thunk handler)
  (with-mark (checked-tag 'call-with-prompt tag) (checked-procedure 'call-with-prompt handler)
    (thunk)))

(define (abort-current-continuation tag . arguments)
  (unwind-to-tag (checked-tag 'abort-current-continuation tag) prompt-mark
                 (lambda (handler) (apply handler arguments))))

(define call-with-composable-continuation
  (case-lambda
    ((procedure) (call-with-composable-continuation procedure default-tag))
    ((procedure tag)
     (capture-to (prompt-mark (checked-tag 'call-with-composable-continuation tag))
                 (lambda (slices) (procedure (continuation-without-mark slices)))))))

(define (abort-to-prompt tag . arguments)
  (out-of-line)
  (define (resume-with handler slices) (apply handler (continuation-without-mark slices) arguments))
  (let* ((mark (prompt-mark (checked-tag 'abort-to-prompt tag))) (handler (place-payload mark)))
    (if (winder-above mark)
        (capture-to mark
                    (lambda (slices)
                      (unwind-to-tag tag prompt-mark (lambda (handler) (resume-with handler slices)))))
        (suspend-to mark (lambda (slices) (resume-with handler slices))))))
