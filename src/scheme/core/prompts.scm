;;; Delimiters that are found dynamically: `reset`, tagged prompts, and `call/cc`.

;;; reset/shift and prompt/control

(define reset-tag (list 'reset))

;; The payload #t marks a reset as mergeable: in tail position of one reset, `extend` reuses that
;; mark instead of pushing another, as `%call-merged` does. No program can tell two adjacent resets
;; from one, because every operator that cuts a reset pushes a new one.
(define (call-with-reset thunk) (%call-merged reset-tag #t (no-frames) thunk))

(define (reset-mark)
  (or (find-mark reset-tag) (violation "shift or control has no reset or prompt around it")))

(define (call-with-shift procedure)
  (define (inside-reset k procedure) (call-with-reset (lambda () (procedure k))))
  (if (eq? (%mark-tag (%top-mark)) reset-tag)
      (%suspend inside-reset procedure)
      (capture-and-unwind-to (reset-mark) reset-mark
                             (lambda (slices)
                               (inside-reset (continuation-with-mark slices #t) procedure)))))

(define (call-with-control procedure)
  (capture-and-unwind-to (reset-mark) reset-mark
                         (lambda (slices)
                           (call-with-reset
                            (lambda () (procedure (continuation-without-mark slices)))))))

(define-syntax reset
  (syntax-rules () ((_ body1 body ...) (call-with-reset (lambda () body1 body ...)))))
(define-syntax shift
  (syntax-rules () ((_ k body1 body ...) (call-with-shift (lambda (k) body1 body ...)))))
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

(define (prompt-mark tag)
  (or (find-mark tag) (violation "no prompt in the continuation has the tag" tag)))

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
  (let ((mark (prompt-mark (checked-tag 'abort-to-prompt tag))))
    (if (winder-above mark)
        (capture-to mark
                    (lambda (slices)
                      (unwind-to-tag tag prompt-mark (lambda (handler) (resume-with handler slices)))))
        (suspend-to mark (lambda (slices) (resume-with (slice-payload (car slices)) slices))))))

;;; call/cc replaces everything above the nearest default prompt.

;; The continuation is a wrapper. Its data are just the captured frames if the prompt is the top
;; mark, and otherwise the list of slices.
(define (call-with-current-continuation procedure)
  (if (eq? (%mark-tag (%top-mark)) default-tag)
      (%freeze (lambda (frames procedure)
                 (procedure (%wrap (values-lambda (packed) (jump-to-frames frames packed))
                                   'full-continuation frames)))
               procedure)
      (call-across-marks procedure)))

(define call/cc call-with-current-continuation)

;; `coroutines.scm` sets this hook once there is a coroutine. The hook takes the slices of a
;; continuation. If one of them is a coroutine's, it gives the procedure that jumps to them, and
;; otherwise #f.
(define coroutine-hook #f)

(define (call-across-marks procedure)
  (out-of-line)
  (capture-to (prompt-mark default-tag)
              (lambda (slices)
                (procedure
                 (%wrap (or (and coroutine-hook (coroutine-hook slices))
                            (values-lambda (packed)
                              (jump-to-slices (slice-frames (car slices)) slices packed)))
                        'full-continuation slices)))))

(define (jump-to-frames frames packed)
  (let ((top (%top-mark)))
    (if (eq? (%mark-tag top) default-tag)
        (%return-into top frames packed)
        (jump-to-slices frames '() packed))))

(define (jump-to-slices frames slices packed)
  (out-of-line)
  (travel (prompt-mark default-tag) frames slices packed (jump-to-slices frames slices packed)))

;; Jumps to a continuation: replaces everything above `mark` with `frames` and `slices`, and returns
;; the `packed` values there. `slices` is empty, or begins with the slice of `mark` itself. Winders
;; that are on the stack but not in `slices` are left first. If one of their cleanups captures, the
;; address `mark` may be stale, so the form `start-over` is evaluated to begin the jump again.
(define-syntax travel
  (syntax-rules ()
    ((_ mark frames slices packed start-over)
     (let ((base mark))
       (define (leave winders unshared)
         (cond ((pair? winders)
                (leave-winder (winder-above base)
                              (lambda (moved?) (if moved? start-over (leave (cdr winders) unshared)))))
               ((null? unshared) (rebuild base frames slices (lambda (x) (%unpack x)) packed))
               (else (rebuild base frames (slices-before unshared slices)
                              (lambda (x) (reenter unshared #t (lambda () (%unpack x))))
                              packed))))
       (let compare ((here (winders-above base)) (there (if (null? slices) '() (cdr slices))))
         (cond ((or (null? here) (null? there)) (leave here there))
               ((not (eq? (slice-tag (car there)) winder-tag)) (compare here (cdr there)))
               ((eq? (slice-payload (car there)) (car here)) (compare (cdr here) (cdr there)))
               (else (leave here there))))))))

;; Replaces everything above `base` with `frames` and `slices`, and calls (proceed x). The jump
;; neither leaves nor enters the winders in `slices`, so an interrupt half way must still find them.
;; They are therefore kept in `lifted` while they are off the stack (see `lifting.scm`).
(define (rebuild base frames slices proceed x)
  (out-of-line)
  (let ((tag (%mark-tag base)))
    (%cut base
          (lambda (payload)
            (set! lifted slices)
            (%call-marked tag payload frames
                          (lambda () (if (null? slices) (proceed x) (lower-the-rest slices proceed x)))))
          (%mark-payload base))))

(define (slices-before tail slices)
  (if (eq? slices tail) '() (cons (car slices) (slices-before tail (cdr slices)))))

;; The payloads of the visible winders above `target`, outermost first.
(define (winders-above target)
  (let walk ((mark (%top-mark)) (winders '()))
    (cond ((eq? mark target) winders)
          ((eq? (%mark-tag mark) winder-tag)
           (walk (%mark-previous mark) (cons (%mark-payload mark) winders)))
          (else (walk (mark-below mark) winders)))))
