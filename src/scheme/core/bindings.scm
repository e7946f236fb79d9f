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
;;; the shadowed mark only keeps a loop in constant space.

;; A loop with one key reuses the top mark, and never calls `drop-shadowed`.
(define-syntax with-binding
  (syntax-rules ()
    ((_ tag value body)
     (call-with-binding tag value
                        (lambda ()
                          (when (%mark-in-tail? (%top-mark)) (%seldom) (drop-shadowed))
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

;; So that a frame with ever new keys does not take quadratic time.
(define-syntax most-bindings-searched (syntax-rules () ((_) 64)))

;; Drops the binding that the innermost one shadows, if there is one.
(define (drop-shadowed)
  (out-of-line)
  (let* ((top (innermost-place)) (own (place-tag top)))
    (let search ((above top) (room (most-bindings-searched)))
      (let* ((place (place-in-same-frame above)) (tag (and place (place-tag place))))
        (cond ((or (not place) (eq? room 0)) #f)
              ((or (eq? tag own) (and mark-key-hook (mark-key-hook tag own))) (drop-binding place))
              ((part-of-frame? tag) (search place (%fixnum+ room -1)))
              (else #f))))))

;; The marks above it go back one by one, so that the next turn of a loop can reuse the top one.
(define (drop-binding place)
  (seldom-called)
  (lift-to place
           (lambda (slices ignored)
             (let push ((slices (cdr (unbundle-all slices))))
               (and (pair? slices)
                    (let ((slice (car slices)))
                      (%call-marked (slice-tag slice) (slice-payload slice) (slice-frames slice)
                                    (lambda () (set-lifted! (cdr slices)) (push (cdr slices))))))))
           #f))
