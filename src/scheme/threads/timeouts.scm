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

;; deadline     only that of a slice ever changes. It is #f once the slice may no longer be paused
;; quiet-until  a time limit lets a computation be until then
;; winding      for a time limit: the winder's thunk that it was made in, or #f
;; spare-until  for a time limit: #f, or until when it spares the thunks of winders
(define limit-type (%make-record-type 'limit #f))

(define-fields limit-type
  (0 limit-kind)
  (1 limit-deadline set-limit-deadline!)
  (2 limit-quiet-until set-limit-quiet-until!)
  (3 limit-winding set-limit-winding!)
  (4 limit-spare-until set-limit-spare-until!))

;; Set once there is a limit, so that other programs neither search for one nor compile the code.
(define has-limits? #f)

(define (make-limit who kind seconds)
  (needs wait-within-limits)
  (let ((deadline (deadline-after who seconds)))
    (unless has-limits? (wait-for-input-patiently!))
    (set! has-limits? #t)
    (%record limit-type kind deadline 0 #f #f)))

(define (call-with-timeout seconds thunk)
  (check-procedures 'call-with-timeout thunk)
  (with-mark limit-tag (make-limit 'call-with-timeout 'timeout seconds) (thunk)))

(define (time-out) (raise-error 'timeout "timed out while waiting" '()))

(define (timeout? object) (error-of-kind? 'timeout object))

;;; The limits in force, summed up: the earliest timeout, the earliest time limit, the slices from the
;;; innermost, and whether there is a shield. Marks and nodes cache theirs, so the depth of nesting costs
;;; nothing.

(define-record-type limits (make-limits timeout time-limit slices shielded?) limits?
  (timeout first-timeout) (time-limit first-time-limit) (slices slices-in-force) (shielded? has-shield?))

(define no-limits (make-limits #f #f '() #f))

(define (limits-of tag limit)
  (if (eq? tag limit-tag)
      (case (limit-kind limit)
        ((timeout) (make-limits limit #f '() #f))
        ((time-limit) (make-limits #f limit '() #f))
        ((slice) (make-limits #f #f (list limit) #f))
        (else (make-limits #f #f '() #t)))
      no-limits))

(define (limits-within inner outer)
  (define (earlier a b) (if (and a (or (not b) (< (limit-deadline a) (limit-deadline b)))) a b))
  (define (joined slices)
    (if (null? slices) (slices-in-force outer) (cons (car slices) (joined (cdr slices)))))
  (let ((timeout (earlier (first-timeout inner) (first-timeout outer))))
    (cond ((eq? inner no-limits) outer)
          ((has-shield? inner) (make-limits timeout (first-time-limit inner) (slices-in-force inner) #t))
          (else (make-limits timeout
                             (earlier (first-time-limit inner) (first-time-limit outer))
                             (joined (slices-in-force inner))
                             (has-shield? outer))))))

(define (limits-in-force) (limits-from (find-mark limit-tag)))

(define (limits-from place)
  (out-of-line)
  (define (with-outer inner)
    (limits-within inner (limits-from (find-mark-below (place-address place) limit-tag))))
  (cond ((not place) no-limits)
        ((pair? place) (with-outer (limits-in-bundle (cdr place))))
        ((%bundle-tag? (%mark-tag place)) (with-outer (limits-of limit-tag (place-payload place))))
        (else (finding-value
               (recall (known (%mark-cache place) no-limits)
                 known
                 (remember! place no-limits #f (with-outer (limits-of limit-tag (%mark-payload place)))))))))

(define (limits-in-bundle node)
  (out-of-line)
  (if (procedure? node)
      (limits-of (slice-tag node) (slice-payload node))
      (finding-value
       (recall (known (%node-cache node) no-limits)
         known
         (remember-in-node! node no-limits #f
                            (limits-within (limits-of (%node-tag node) (%node-payload node))
                                           (limits-in-bundle (%node-next node))))))))

;;; Which limit is next. What is going on is one of these activities:
;;;
;;;   computing    compiled code is at a poll
;;;   calculating  a primitive is in long arithmetic, and cannot be paused
;;;   waiting
;;;   awaiting     a host's future, which cannot be taken up again after a pause

(define (is-busy? activity) (or (eq? activity 'computing) (eq? activity 'calculating)))

(define (due-time limit activity)
  (cond ((not (and limit (limit-deadline limit))) never)
        ((is-busy? activity) (max (limit-deadline limit) (limit-quiet-until limit)))
        (else (limit-deadline limit))))

;; The limit that is due first among those that apply, or #f.
(define (first-limit activity)
  (out-of-line)
  (define (earlier limit best) (if (< (due-time limit activity) (due-time best activity)) limit best))
  (let ((limits (limits-in-force)))
    (let search ((slices (if (or (eq? activity 'computing) (eq? activity 'waiting))
                             (slices-in-force limits)
                             '()))
                 (best (earlier (and (not (is-busy? activity)) (first-timeout limits))
                                (earlier (first-time-limit limits) #f))))
      (if (and (pair? slices) (or (not crossing-hook) (can-capture? (place-of-limit (car slices)))))
          (search (cdr slices) (earlier (car slices) best))
          best))))

(define (first-deadline activity)
  (let ((limit (first-limit activity))) (and limit (due-time limit activity))))

;; Acts on the first limit if its time is up. Gives whether that has paused the computation.
(define (enforce-limits activity)
  (out-of-line)
  (let ((limit (first-limit activity)) (now (current-jiffy)))
    (and (<= (due-time limit activity) now)
         (case (limit-kind limit)
           ((timeout) (time-out))
           ((time-limit) ((%if-reached enforce-time-limit) limit activity now))
           (else ((%if-reached pause-slice) limit now) #t)))))

(define (wait-within-limits deadline queue give-up)
  (out-of-line)
  (let ((limit (first-deadline 'waiting)))
    (cond ((not (and limit (< limit (or deadline never)))) (wait-with deadline queue give-up))
          ((wait-with limit queue give-up))
          (else (enforce-limits 'waiting) 'paused))))
