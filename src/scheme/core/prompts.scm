;;; Delimiters that are found dynamically: `reset` and tagged prompts.

;;; reset/shift and prompt/control

(define reset-tag (list 'reset))

;; The payload #t marks a reset as mergeable: in tail position of one reset, `extend` reuses that
;; mark instead of pushing another, as `%call-merged` does. No program can tell two adjacent resets
;; from one, because every operator that cuts a reset pushes a new one.
(define (call-with-reset thunk) (%call-merged reset-tag #t (no-frames) thunk))

;; `reset0` and `prompt0` have a tag of their own, since nothing may merge with them. This is set once
;; there is one.
(define reset0-tag (list 'reset0))
(define has-reset0? #f)

(define (call-with-reset0 thunk)
  (needs find-either-reset)
  (set! has-reset0? #t)
  (with-mark reset0-tag #f (thunk)))

(define (find-either-reset)
  (find-selected (lambda (tag payload key) (or (eq? tag reset-tag) (eq? tag reset0-tag))) reset0-tag))

(define (reset-mark)
  (or (if has-reset0? ((%if-reached find-either-reset)) (find-mark reset-tag))
      (violation "shift or control has no reset or prompt around it")))

;; `inside-reset` takes the continuation and the tag of the mark to run its body in. That is #f
;; if the delimiter is a `reset0`, which has been pushed already.
(define (call-with-shift inside-reset)
  (declare (inline))
  (if (eq? (%mark-tag (%top-mark)) reset-tag)
      (%suspend inside-reset reset-tag)
      (shift-across-marks inside-reset)))

(define (shift-across-marks inside-reset)
  (out-of-line)
  (let ((place (reset-mark)))
    (if (and (eq? place (%top-mark))
             (%bundle-tag? (%mark-tag place))
             (null? (%node-winders (%mark-payload place)))
             (not has-reset0?))
        (%suspend inside-reset reset-tag)
        (capture-and-unwind-to place reset-mark
                               (lambda (slices)
                                 (if (from-reset0? slices)
                                     (with-mark reset0-tag #f
                                       (inside-reset (continuation-under reset-tag #t slices) #f))
                                     (inside-reset (continuation-with-mark slices #t) reset-tag)))))))

(define (from-reset0? slices) (and has-reset0? (eq? (slice-tag (slice-base (car slices))) reset0-tag)))

;; With another mark in place of the outermost.
(define (continuation-under tag payload slices)
  (out-of-line)
  (let ((slices (unbundle (car slices) (cdr slices))))
    (continuation-with-mark (cons (%slice tag payload (slice-frames (car slices))) (cdr slices)) #t)))

;; Removes the slice of the innermost reset, and calls (procedure (make slices)) inside a new one of the
;; same kind. If `removes?` and it was a `reset0`, there is no new one.
(define (call-with-removed make removes? procedure)
  (declare (inline))
  (capture-and-unwind-to (reset-mark) reset-mark
                         (lambda (slices)
                           (let ((continuation (make slices)))
                             (cond ((not (from-reset0? slices)) (reset (procedure continuation)))
                                   (removes? (procedure continuation))
                                   (else (with-mark reset0-tag #f (procedure continuation))))))))

(define (call-with-control procedure) (call-with-removed continuation-without-mark #f procedure))
(define (call-with-control0 procedure) (call-with-removed continuation-without-mark #t procedure))

(define (call-with-shift0 procedure)
  (needs find-either-reset)
  (set! has-reset0? #t)
  (call-with-removed (lambda (slices)
                       (if (from-reset0? slices)
                           (continuation-with-mark slices #t)
                           (continuation-under reset0-tag #f slices)))
                     #t procedure))

(define-syntax reset
  (syntax-rules () ((_ body1 body ...) (call-with-reset (lambda () body1 body ...)))))
(define-syntax shift
  (syntax-rules ()
    ((_ k body1 body ...)
     (call-with-shift (lambda (k tag) (call-merged-with tag (lambda () body1 body ...)))))))
(define-syntax prompt (syntax-rules () ((_ body1 body ...) (reset body1 body ...))))
(define-syntax control
  (syntax-rules () ((_ k body1 body ...) (call-with-control (lambda (k) body1 body ...)))))

(define (call-merged-with tag thunk) (%call-merged tag #t (no-frames) thunk))

(define-syntax reset0
  (syntax-rules () ((_ body1 body ...) (call-with-reset0 (lambda () body1 body ...)))))
(define-syntax shift0
  (syntax-rules () ((_ k body1 body ...) (call-with-shift0 (lambda (k) body1 body ...)))))
(define-syntax prompt0 (syntax-rules () ((_ body1 body ...) (reset0 body1 body ...))))
(define-syntax control0
  (syntax-rules () ((_ k body1 body ...) (call-with-control0 (lambda (k) body1 body ...)))))

;;; Tagged prompts. The payload is the handler. As in Guile, nearly any object can be a tag.

(define-record-type prompt-tag (new-prompt-tag name) prompt-tag? (name prompt-tag-name))

(define make-continuation-prompt-tag
  (case-lambda (() (new-prompt-tag #f)) ((name) (new-prompt-tag name))))
(define continuation-prompt-tag? prompt-tag?)
(define make-prompt-tag make-continuation-prompt-tag)

(define default-tag (new-prompt-tag 'default))
(define (default-continuation-prompt-tag) default-tag)

;; Booleans and () are the tags of the special marks in `marks.scm`, and numbers are the tags of
;; optimised escapes, so no prompt may use them.
(define (checked-tag who tag)
  (if (or (boolean? tag) (null? tag) (number? tag)) (expected who "a prompt tag" tag) tag))

;; In a cache, a procedure stands for an operation. So a tag that is one is searched for without them.
(define (find-prompt tag)
  (if (procedure? tag) (find-place (lambda (place) (eq? (place-tag place) tag))) (find-mark tag)))

(define (prompt-mark tag) (or (find-prompt tag) (no-prompt tag)))

(define (no-prompt tag) (violation "no prompt in the continuation has the tag" tag))

(define continuation-prompt-available?
  (case-lambda
    ((tag) (and (find-prompt (checked-tag 'continuation-prompt-available? tag)) #t))
    ((tag continuation)
     (checked-tag 'continuation-prompt-available? tag)
     (and (assq tag (items-of 'continuation-prompt-available? continuation)) #t))))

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
     (capture-composable (prompt-mark (checked-tag 'call-with-composable-continuation tag))
                         (lambda (slices) (procedure (continuation-without-mark slices)))))))

(define (abort-to-prompt tag . arguments)
  (out-of-line)
  (define (resume-with handler slices) (apply handler (continuation-without-mark slices) arguments))
  (let* ((mark (prompt-mark (checked-tag 'abort-to-prompt tag))) (handler (place-payload mark)))
    (if (winder-above mark)
        (capture-composable mark
                            (lambda (slices)
                              (unwind-to-tag tag prompt-mark
                                             (lambda (handler) (resume-with handler slices)))))
        (suspend-to mark (lambda (slices) (resume-with handler slices))))))
