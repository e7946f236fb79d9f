;;; Limits on time. Each is a mark, so unlike a parameter it is not passed on to new threads.
;;;
;;;   kind         made by                ends a wait   ends a computation
;;;   timeout      call-with-timeout      by raising
;;;   time-limit   call-with-time-limit   by raising    by raising
;;;   slice        run-for                by pausing    by pausing
;;;   shield       without-preemption     The time limits and slices outside it do not apply.
;;;
;;; `preemption.scm` has the side of computations.

(define limit-tag (list 'timeout))

;; A time limit that has raised lets a computation be until `quiet-until`.
(define limit-type (%make-record-type 'limit #f))

(define-fields limit-type
  (0 limit-kind)
  (1 limit-deadline set-limit-deadline!)
  (2 limit-quiet-until set-limit-quiet-until!))

;; Set once there is a limit, so that other programs neither search for one nor compile the code.
(define has-limits? #f)

(define (make-limit who kind seconds)
  (needs wait-within-limits)
  (let ((deadline (deadline-after who seconds)))
    (unless has-limits? (wait-for-input-patiently!))
    (set! has-limits? #t)
    (%record limit-type kind deadline 0)))

(define (call-with-timeout seconds thunk)
  (check-procedures 'call-with-timeout thunk)
  (with-mark limit-tag (make-limit 'call-with-timeout 'timeout seconds) (thunk)))

(define (time-out) (raise-error 'timeout "timed out while waiting" '()))

(define (timeout? object) (error-of-kind? 'timeout object))

;; What is going on is one of these activities:
;;
;;   computing    compiled code is at a poll
;;   calculating  a primitive is in long arithmetic, and cannot be paused
;;   waiting
;;   awaiting     a host's future, which cannot be taken up again after a pause
(define (due-time limit activity)
  (if (is-busy? activity) (max (limit-deadline limit) (limit-quiet-until limit)) (limit-deadline limit)))

(define (is-busy? activity) (or (eq? activity 'computing) (eq? activity 'calculating)))

(define (applies? kind activity shielded? place)
  (case kind
    ((timeout) (not (is-busy? activity)))
    ((time-limit) (not shielded?))
    (else (and (not shielded?) (or (eq? activity 'computing) (eq? activity 'waiting)) (can-capture? place)))))

;; The place of the limit that is due first, among those that apply to the activity, or #f.
(define (first-limit activity)
  (out-of-line)
  (let walk ((place (find-mark limit-tag)) (shielded? #f) (best #f) (earliest never))
    (if place
        (let* ((limit (place-payload place))
               (kind (limit-kind limit))
               (due (due-time limit activity))
               (is-best (and (< due earliest) (applies? kind activity shielded? place))))
          (walk (find-mark-below place limit-tag)
                (or shielded? (eq? kind 'shield))
                (if is-best place best)
                (if is-best due earliest)))
        best)))

(define (first-deadline activity)
  (let ((place (first-limit activity))) (and place (due-time (place-payload place) activity))))

;; In jiffies: how long the handlers and cleanups inside a time limit may compute before it raises again.
(define grace 100000)

;; Acts on the first limit if its time is up. Gives #f if it is not.
(define (enforce-limits activity)
  (out-of-line)
  (let* ((place (first-limit activity)) (limit (and place (place-payload place))) (now (current-jiffy)))
    (and limit
         (<= (due-time limit activity) now)
         (case (limit-kind limit)
           ((timeout) (time-out))
           ((time-limit)
            (set-limit-quiet-until! limit (+ now grace))
            (raise-error 'timeout "the time limit has passed" '()))
           (else ((%if-reached pause-slice) place now) #t)))))

(define (wait-within-limits deadline queue give-up)
  (out-of-line)
  (let ((limit (first-deadline 'waiting)))
    (cond ((not (and limit (< limit (or deadline never)))) (wait-with deadline queue give-up))
          ((wait-with limit queue give-up))
          (else (enforce-limits 'waiting) 'paused))))
