;;; Bindings: the marks of `parameterize` and `with-continuation-mark`, whose bodies are in tail position.
;;;
;;; Each binding is a mark of its own. Those with no frame between them belong to one frame of the
;;; continuation, and there the newest for a key shadows the others:
;;;
;;;   | frame  |
;;;   | a = 1  |  shadowed
;;;   | p = 2  |
;;;   | a = 3  |
;;;   | frame  |
;;;
;;; Whoever reads the marks goes by that rule, so it holds wherever continuations are joined. Dropping
;;; shadowed marks only keeps a loop in constant space, and so waits until a few have piled up.

;; A loop with one key reuses the top mark, and never calls `tidy-frame`.
(define-syntax with-binding
  (syntax-rules ()
    ((_ tag value body)
     (call-with-binding tag value
                        (lambda ()
                          (when (%mark-in-tail? (%top-mark)) (%seldom) (tidy-frame))
                          body)))))

(define (call-with-binding tag value thunk) (%call-merged tag value (no-frames) thunk))

;; `continuation-marks.scm` sets this hook. It gives whether a tag is that of a continuation mark, and if
;; the second argument is not #f, whether the two tags have the same key.
(define mark-key-hook #f)

;; Whether a mark with this tag leaves its body in tail position.
(define (part-of-frame? tag)
  (declare (inline))
  (or (boolean? tag) (parameter-tag? tag) (and mark-key-hook (mark-key-hook tag #f))))

;; The place of the next older mark, if no frame lies between the two, or else #f.
(define (place-in-same-frame place)
  (declare (inline))
  (and (if (pair? place) (eq? (%node-frames (cdr place)) (no-frames)) (%mark-in-tail? place))
       (place-below place)))

;; Calls (proceed (look place)) in tail position, where `place` is that of a mark pushed for the purpose.
(define (call-with-own-place look proceed)
  (%call-marked #f #f (no-frames)
                (lambda () (let ((own (innermost-mark))) (%cut own proceed (look own))))))

;;; Dropping shadowed bindings

(define-syntax most-marks-unswept (syntax-rules () ((_) 8)))

;; So that a frame with ever new keys does not take quadratic time.
(define-syntax most-marks-swept (syntax-rules () ((_) 128)))

;; For a binding that has just been pushed in tail position of another mark.
(define (tidy-frame)
  (out-of-line)
  (let count ((mark (%mark-previous (%top-mark))) (room (most-marks-unswept)))
    (cond ((or (eq? room 0) (%bundle-tag? (%mark-tag mark)) (eq? (%mark-tag mark) #t))
           (when (shadows-another? (innermost-place)) (drop-shadowed)))
          ((%mark-in-tail? mark) (count (%mark-previous mark) (%fixnum+ room -1))))))

(define (same-key? tag other) (or (eq? tag other) (and mark-key-hook (mark-key-hook tag other))))

;; The next older place of the frame, or #f.
(define (next-of-frame above)
  (out-of-line)
  (let ((place (place-in-same-frame above))) (and place (part-of-frame? (place-tag place)) place)))

(define (shadows-another? top)
  (seldom-called)
  (let search ((place (next-of-frame top)) (room (most-marks-swept)))
    (and place
         (> room 0)
         (or (same-key? (place-tag place) (place-tag top))
             (search (next-of-frame place) (%fixnum+ room -1))))))

;; Cuts the oldest binding that is shadowed, and pushes again those above it that are not. `kept` has a
;; slice for each binding so far that is not shadowed, oldest first.
(define (drop-shadowed)
  (seldom-called)
  (let sweep ((place (innermost-place)) (room (most-marks-swept)) (kept '()) (oldest #f) (survivors '()))
    (define (next kept oldest survivors)
      (sweep (next-of-frame place) (%fixnum+ room -1) kept oldest survivors))
    (define (is-kept? tag kept)
      (and (pair? kept) (or (same-key? tag (slice-tag (car kept))) (is-kept? tag (cdr kept)))))
    (cond ((and place (>= room 0))
           (let ((tag (place-tag place)))
             (cond ((boolean? tag) (next kept oldest survivors))
                   ((is-kept? tag kept) (next kept place kept))
                   (else
                    (next (cons (%slice tag (place-payload place) (no-frames)) kept) oldest survivors)))))
          (else (%freeze (lambda (frames slices)
                           (cut-to oldest (lambda (slices) (push-each slices frames)) slices))
                         survivors)))))

;; They go back one by one, so that the next turn of a loop can reuse the top one.
(define (push-each slices frames)
  (seldom-called)
  (let ((slice (car slices)) (rest (cdr slices)))
    (%call-marked (slice-tag slice) (slice-payload slice) (if (null? rest) frames (no-frames))
                  (lambda () (and (pair? rest) (push-each rest frames))))))
