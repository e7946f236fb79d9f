;;; Coroutine generators. A coroutine runs above a mark on top of its consumer, which is the code
;;; that called the generator. It yields by suspending that mark.
;;;
;;; A `call/cc` inside a coroutine captures the consumer too. But by the time that the continuation
;;; is called, another consumer may have asked for a value, and the next yield must go to that
;;; consumer:
;;;
;;;   captured            called           result
;;;   | first (g)  |      | second (g) |   | second (g) |
;;;   | coroutine  |      | coroutine  |   | coroutine  |
;;;   | a          |      | b          |   | a          |
;;;
;;; So the jump replaces only what lies above the coroutine's mark. If the mark is not on the stack,
;;; the jump also reinstates the coroutine's latest consumer. A coroutine starts to remember its
;;; consumers when a `call/cc` first captures it.

(define coroutine-tag (list 'coroutine))

;; The payload of the mark. The consumer is #f, or the slices below the mark, innermost first.
(define-record-type coroutine (make-coroutine consumer) coroutine?
  (consumer coroutine-consumer set-coroutine-consumer!))

(define (make-coroutine-generator procedure)
  (check-procedures 'make-coroutine-generator procedure)
  (set! coroutine-hook jump-into-coroutine)
  (let ((coroutine (make-coroutine #f)) (resume #f))
    (define (pause continuation value)
      (set! resume continuation)
      value)
    (define (yield value)
      (let ((top (%top-mark)))
        (if (eq? (%mark-payload top) coroutine)
            (%suspend pause value)
            (suspend-at (find-coroutine coroutine) pause value))))
    (define (start ignored)
      (with-mark coroutine-tag coroutine
        (procedure yield)
        (set! resume coroutine-has-ended)
        (eof-object)))
    (set! resume start)
    (lambda ()
      (let ((next resume))
        (unless (eq? next coroutine-has-ended) (set! resume coroutine-is-busy))
        (if (coroutine-consumer coroutine)
            (remember-consumer coroutine next)
            (next (if #f #f)))))))

(define (find-coroutine coroutine)
  (out-of-line)
  (let ((top (%top-mark)))
    (define (select payload yes no) (if (eq? payload coroutine) (yes #t) (no)))
    (search-near (top coroutine coroutine-tag select)
      ((place value) place)
      (finding-place (or (search-marks top coroutine coroutine-tag (lambda (tag a b) (eq? a b)) coroutine)
                         (violation "a coroutine yielded while it was not running"))))))

(define (coroutine-has-ended ignored) (eof-object))

(define (coroutine-is-busy ignored)
  (error "a coroutine generator was called while it was running, or after an exit from it"))

(define (remember-consumer coroutine next)
  (out-of-line)
  (capture-to (prompt-mark default-tag)
              (lambda (slices)
                (set-coroutine-consumer! coroutine (note-coroutines! (unbundle-all slices)))
                (next (if #f #f)))))

;; Tells each coroutine among the slices what lies below it. Gives the slices, innermost first.
(define (note-coroutines! slices)
  (let walk ((slices slices) (below '()))
    (if (null? slices)
        below
        (let ((payload (slice-payload (car slices))))
          (when (coroutine? payload) (set-coroutine-consumer! payload below))
          (walk (cdr slices) (cons (car slices) below))))))

(define (holds-coroutine? slices)
  (and (pair? slices) (or (coroutine? (slice-payload (car slices))) (holds-coroutine? (cdr slices)))))

;; The `coroutine-hook` of `jumps.scm`.
(define (jump-into-coroutine slice)
  (and (find-mark coroutine-tag)
       (let ((slices (unbundle slice '())))
         (and (holds-coroutine? slices)
              (let ((inward (note-coroutines! slices)))
                (lambda (jump packed)
                  (poll-if-due)
                  (jump-outward slice inward packed)))))))

;; Looks for the mark to jump to, going outward through the slices from the innermost. At a
;; coroutine that is on the stack, the search ends. At any other, it goes on in that coroutine's
;; latest consumer. Two coroutines may each have been the other's consumer, so no coroutine is
;; followed twice.
(define (jump-outward whole slices packed)
  (define prompt (prompt-for whole))
  (let gather ((slice (car slices)) (below (cdr slices)) (above '()) (followed '()))
    (let* ((payload (slice-payload slice))
           (follow? (and (coroutine? payload) (not (is-among? payload followed))))
           (base (if (null? below) prompt (and follow? (coroutine-mark payload prompt))))
           (below (if follow? (coroutine-consumer payload) below)))
      (if base
          (let ((target (bundle (cons slice above))))
            (travel base target packed (jump-outward whole slices packed)))
          (gather (car below) (cdr below) (cons slice above)
                  (if follow? (cons payload followed) followed))))))

;; `memq` may be paused, which would make a place stale.
(define (is-among? object objects)
  (and (pair? objects) (or (eq? object (car objects)) (is-among? object (cdr objects)))))

;; The coroutine's place, if the coroutine is running above `prompt`, or else #f.
(define (coroutine-mark coroutine prompt)
  (let search ((place (top-place)))
    (cond ((same-place? place prompt) #f)
          ((eq? (place-payload place) coroutine) place)
          (else (search (place-below place))))))
