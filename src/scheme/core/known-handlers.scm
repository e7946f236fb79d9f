;;; What code calls that the optimiser has specialised to its handlers. See
;;; `optimize/specialize/handlers.rs`.

;; The place of the `depth`th visible `handle`, counting from 1 at the innermost. The optimiser has
;; proved that there are so many.
(define (numbered-handle depth)
  (declare (inline))
  (let search ((place (find-mark effects-tag)) (depth depth))
    (if (eq? depth 1)
        place
        (search (find-mark-below place effects-tag) (%fixnum+ depth -1)))))

(define (leave-handler depth thunk) (cut-to (numbered-handle depth) (lambda (thunk) (thunk)) thunk))

(define (abort-to-handler hidden depth thunk)
  (let ((top (%top-mark)))
    (if (and (eq? depth 1) (eq? (%mark-tag top) effects-tag))
        (%cut top (lambda (thunk) (thunk)) thunk)
        (abort-to-buried-handler hidden depth thunk))))

;; The winders among the `hidden` handlers are out of sight, and so do not run.
(define (abort-to-buried-handler hidden depth thunk)
  (out-of-line)
  (if (eq? hidden 0)
      (unwind-to-handler (numbered-handle depth) (lambda (payload) (thunk)))
      (call-outside-handlers hidden (lambda () (abort-to-buried-handler 0 (- depth hidden) thunk)))))

(define (call-outside-handlers depth thunk)
  (out-of-line)
  (with-hidden (numbered-handle depth) (thunk)))

;; For a handler that is known, but not how many others lie above it.
(define (call-outside-handler-of operation thunk)
  (out-of-line)
  (let ((top (%top-mark)))
    (with-hidden (finding-place (recall (known (%mark-cache top) operation)
                                  known
                                  (find-clause top operation #f)))
                 (thunk))))

;; Code that looks at no mark needs no hiding mark, unless it raises. So `optimize/hiding.rs` leaves
;; the mark out, and only notes here what it owes: the place to hide, the operation whose handler is
;; to be hidden, or minus a depth for `numbered-handle`. It is #f whenever any other code runs.
(define owed-hiding #f)

(define (owe-hiding! owed) (set! owed-hiding owed))

(define (pay-hiding thunk)
  (seldom-called)
  (let ((owed owed-hiding))
    (set! owed-hiding #f)
    (cond ((procedure? owed) (call-outside-handler-of owed thunk))
          ((and (not (pair? owed)) (< owed 0)) (call-outside-handlers (- owed) thunk))
          (else (with-hidden owed (thunk))))))

(define (suspend-to-handler run x)
  (declare (inline))
  (if (eq? (%mark-tag (%top-mark)) effects-tag)
      (%suspend run x)
      (suspend-to-buried-handler run x)))

(define (suspend-to-buried-handler run x)
  (out-of-line)
  (suspend-at (find-mark effects-tag) run x))
