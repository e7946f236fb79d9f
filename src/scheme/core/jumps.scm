;;; call/cc, whose continuation replaces everything above the nearest default prompt.

;; The continuation is a jump (see `layout/stack.rs`). It holds one mark, which is the prompt or a
;; bundle whose base is the prompt.
(define call-with-current-continuation
  (case-lambda
    ((procedure)
     (let ((top (%top-mark)))
       (if (and (or (eq? (%mark-tag top) default-tag)
                    (and (recall (known (%mark-cache top) default-tag) (eq? (finding-place known) top) #f)
                         (not crossing-hook)
                         (not coroutine-hook)))
                (procedure? procedure))
           (%snapshot procedure jump-across-marks)
           (call-across-marks procedure default-tag))))
    ((procedure tag) (call-across-marks procedure (checked-tag 'call-with-current-continuation tag)))))

(define call/cc call-with-current-continuation)

;; `coroutines.scm` sets this hook once there is a coroutine. The hook takes the slice of a
;; continuation that has just been captured. If the slice holds a coroutine's mark, it gives the
;; detour for jumps to it, and otherwise #f.
(define coroutine-hook #f)

(define (call-across-marks procedure tag)
  (out-of-line)
  (capture-to (prompt-mark tag)
              (lambda (slices)
                (let ((prompt (innermost-mark)) (is-default (eq? tag default-tag)))
                  ;; The next `call/cc` looks for this.
                  (when is-default (remember! prompt default-tag prompt (place-payload prompt)))
                  (let ((detour (and is-default coroutine-hook (coroutine-hook (car slices)))))
                    (%snapshot (lambda (jump) (procedure jump)) (or detour jump-across-marks)))))))

(define (slice-of-jump jump) (%slice (slice-tag jump) (slice-payload jump) (slice-frames jump)))

;; For a loop that may pass through none of the user's calls.
(define-syntax poll-if-due (syntax-rules () ((_) (when (%interrupted?) (%seldom) (%poll)))))

(define (jump-across-marks jump packed)
  (out-of-line)
  (poll-if-due)
  (let ((top (%top-mark)) (slice (slice-of-jump jump)))
    (if (and (eq? (%mark-tag top) default-tag)
             (eq? (slice-tag slice) default-tag)
             (not (%wrapper? (%mark-payload top)))
             (not (%wrapper? packed)))
        (%return-into top (slice-frames slice) packed)
        (travel (prompt-for slice) slice packed (jump-across-marks jump packed)))))

;; The place of the prompt that a jump to `slice` goes to.
(define (prompt-for slice)
  (let ((base (slice-base slice)))
    (if has-porous-prompts? ((%if-reached prompt-past-porous) base) (prompt-mark (slice-tag base)))))

;; The prompt of a `run-for` is porous: a jump passes it to reach a prompt of its own kind, and its very
;; own if it can.
(define has-porous-prompts? #f)

(define (porous-payload handler data)
  (needs prompt-past-porous)
  (set! has-porous-prompts? #t)
  (%wrap handler 'porous data))

(define (prompt-past-porous base)
  (let* ((tag (slice-tag base)) (innermost (prompt-mark tag)))
    (let search ((place innermost))
      (cond ((not place) innermost)
            ((eq? (place-payload place) (slice-payload base)) place)
            ((wrapper-of? 'porous (place-payload place)) (search (find-mark-below place tag)))
            ((wrapper-of? 'porous (slice-payload base)) innermost)
            (else place)))))

;; In place of its values, a jump may carry a thunk to call when it arrives.
(define (jump-to-call jump thunk) ((%captured jump 3) jump (%wrap thunk 'arrival #f)))

(define (deliver packed) (if (wrapper-of? 'arrival packed) (packed) (%unpack packed)))

;; Jumps to a continuation: replaces everything above the place `mark` with what lies above the base
;; of `slice`, and returns the `packed` values there. Winders that are on the stack but not in
;; `slice` are left first. If one of their cleanups captures, the place may be stale, so the form
;; `start-over` is evaluated to begin the jump again.
(define-syntax travel
  (syntax-rules ()
    ((_ mark slice packed start-over)
     (let* ((base mark)
            (here (winders-above base))
            (shared (count-shared-winders here (slice-winders slice))))
       (when has-barriers? ((%if-reached check-entry) (slice-winders slice) shared))
       (let leave ((count (count-winders here)))
         (if (eq? count shared)
             (arrive base slice shared packed)
             (leave-winder (winder-above base)
                           (lambda (moved?) (if moved? start-over (leave (%fixnum+ count -1)))))))))))

;; The marks down to the last of the `shared` winders go back at once. The others are entered.
(define (arrive base slice shared packed)
  (out-of-line)
  (let split ((slice slice) (unshared '()))
    (cond ((not (eq? (count-winders (slice-winders slice)) shared))
           (split (bundle-rest slice) (cons (bundle-top slice) unshared)))
          ((null? unshared) (replace-above base slice deliver packed))
          (else (replace-above base slice
                               (lambda (x) (rewind unshared (lambda () (deliver x))))
                               packed)))))

;; The mark at `base` stays, and takes the place of the base of `slice`.
(define (replace-above base slice proceed x)
  (out-of-line)
  (let ((slice
         (if (and (not (pair? base)) (eq? (place-payload base) (slice-payload (slice-base slice))))
             slice
             (let* ((slices (unbundle slice '())) (frames (slice-frames (car slices))))
               (bundle-onto (if (pair? base)
                                (%slice (%bundle-tag) (cdr base) frames)
                                (%slice (place-tag base) (place-payload base) frames))
                            (cdr slices))))))
    (%replace (place-address base) (slice-tag slice) (slice-payload slice) (slice-frames slice)
              proceed x)))

;; The chain of the visible winders above a place, which is not itself a winder's.
(define (winders-above target)
  (out-of-line)
  (let walk ((place (top-place)) (inner '()))
    (define (finish winders)
      (do ((inner inner (cdr inner)) (winders winders (wind-onto (car inner) winders)))
          ((null? inner) winders)))
    (cond ((same-place? place target) (finish '()))
          ((in-bundle-at? place target) (finish (%node-winders (cdr place))))
          ((eq? (place-tag place) winder-tag)
           (walk (place-below place) (cons (place-payload place) inner)))
          (else (walk (place-below place) inner)))))

;; How many winders two chains have in common at their outer ends. The walk ends where they share
;; their structure.
(define (count-shared-winders here there)
  (out-of-line)
  (let compare ((here here) (there there) (shared (min (count-winders here) (count-winders there))))
    (let ((count (count-winders here)) (other (count-winders there)))
      (cond ((or (eq? here there) (eq? shared 0)) shared)
            ((> count other) (compare (chain-outer here) there shared))
            ((< count other) (compare here (chain-outer there) shared))
            (else (compare (chain-outer here) (chain-outer there)
                           (if (eq? (chain-winder here) (chain-winder there)) shared (- count 1))))))))
