;;; Pausing a computation at a poll.
;;;
;;; Once a program has asked for it, the runtime calls `on-pause` at a poll every millisecond, and at the
;;; times that it is told. That is an ordinary call on top of the computation, so it may raise, capture or
;;; yield. It never comes in this library, nor in any other that has structures to keep whole.

(define (on-pause)
  (out-of-line)
  (needs pauses-matter)
  (cond (owed-hiding (%pause-within 0 on-pause))
        (else (when stress-hook (stress-hook))
              (unless (enforce-limits 'computing)
                (let ((deadline (first-deadline 'computing)))
                  (when deadline (pause-by deadline)))
                (if (shielded?) (set! was-put-off? #t) (yield-if-due))))))

;; A delay of 0 means the very next poll, which would let a slice end before it had done anything.
(define (pause-by deadline) (%pause-within (max 1 (- deadline (current-jiffy))) on-pause))

(define (make-computing-limit who kind seconds)
  (let ((limit (make-limit who kind seconds)))
    (pause-by (limit-deadline limit))
    limit))

(define (call-with-time-limit seconds thunk)
  (check-procedures 'call-with-time-limit thunk)
  (%set-overdue-hook! calculate-again)
  (with-mark limit-tag (make-computing-limit 'call-with-time-limit 'time-limit seconds) (thunk)))

;; Stands in for long arithmetic that has given up. `hidden` is as for `raise-error`.
(define (calculate-again ignored primitive arguments . hidden)
  (let ((deadline (first-deadline 'calculating)) (now (current-jiffy)))
    (cond ((and deadline (<= deadline now))
           (when (pair? hidden) (hide-handlers! (car hidden)))
           (enforce-limits 'calculating))
          (else (%allow-arithmetic (and deadline (- deadline now)))
                (apply primitive arguments)))))

;;; Putting it off

(define shield (%record limit-type 'shield never 0))
(define was-put-off? #f)

(define (shielded?)
  (let search ((place (find-mark limit-tag)))
    (and place (or (eq? (place-payload place) shield) (search (find-mark-below place limit-tag))))))

(define-syntax without-preemption
  (syntax-rules () ((_ body1 body ...) (call-without-preemption (lambda () body1 body ...)))))

(define (call-without-preemption thunk)
  (let ((packed (%pack (with-mark limit-tag shield (thunk)))))
    (cond (was-put-off? (set! was-put-off? #f) ((%if-reached on-pause)))
          (else (poll-if-due)))
    (%unpack packed)))

;;; run-for. Its thunk runs above two marks, which are paused and resumed with it:
;;;
;;;   | run-for        |
;;;   | limit          |
;;;   | porous prompt  |  so that no `call/cc` inside holds a `run-for` that has since returned
;;;   | computation    |

(define (run-for seconds thunk finished paused)
  (check-procedures 'run-for thunk finished paused)
  (needs pause-slice)
  (let* ((limit (make-computing-limit 'run-for 'slice seconds))
         (outcome (%pack (with-mark limit-tag limit
                           (with-mark default-tag (%wrap abort-further 'porous limit) (thunk))))))
    (if (wrapper-of? 'paused outcome) (paused (wrapper-data outcome)) (%apply-values finished outcome))))

(define (abort-further . arguments) (apply abort-current-continuation default-tag arguments))

;; Suspends down to the limit at this place, and returns to its `run-for`.
(define (pause-slice place now)
  (out-of-line)
  (%note-pause 'run-for)
  (let ((limit (place-payload place)) (inner (slices-above place)))
    (suspend-to place (lambda (slices) (%wrap do-nothing 'paused (resumer (bundle slices) limit inner now))))))

(define (slices-above target)
  (let gather ((place (find-mark limit-tag)))
    (if (same-place? place target)
        '()
        (let ((limit (place-payload place)) (further (gather (find-mark-below place limit-tag))))
          (if (eq? (limit-kind limit) 'slice) (cons limit further) further)))))

;; The `inner` slices are not charged for the time since the pause. In tail position of a `run-for`, the
;; two marks of the computation take the place of that one's, so that they do not pile up.
(define (resumer slice limit inner paused-at)
  (define (go-on deadline)
    (let ((resumed slice) (idle (- (current-jiffy) paused-at)))
      (set! slice #f)
      (set-limit-deadline! limit deadline)
      (do ((inner inner (cdr inner))) ((null? inner))
        (set-limit-deadline! (car inner) (min never (+ (limit-deadline (car inner)) idle)))
        (pause-by (limit-deadline (car inner))))
      (reenter resumed do-nothing)))
  (define (resume)
    (unless slice (violation "a paused computation can be resumed only once"))
    (call-with-own-place limit-of-tail
                         (lambda (outer)
                           (if outer
                               (cut-to (find-mark limit-tag) go-on (limit-deadline outer))
                               (go-on never)))))
  resume)

;; The limit of the `run-for` in whose tail position this place is, or #f.
(define (limit-of-tail own)
  (let ((place (place-in-same-frame own)))
    (cond ((not place) #f)
          ((boolean? (place-tag place)) (limit-of-tail place))
          (else (and (wrapper-of? 'porous (place-payload place)) (wrapper-data (place-payload place)))))))

;;; Threads

(define (fork/preemptive procedure . arguments)
  (check-procedures 'fork/preemptive procedure)
  (pause-by never)
  (start-thread (lambda () (set-thread-preemptive! current-thread #t) (apply procedure arguments)) #f #f))

(define (yield-if-due)
  (let* ((thread current-thread) (deadline (and (eq? (thread-group thread) guest) turn-deadline)))
    (when deadline (pause-by deadline))
    (cond ((and deadline (<= deadline (current-jiffy))) (preempt 'task hold-until-next-turn))
          ((and (thread-preemptive? thread) (or (queue-front ready) (thread-signal thread)))
           (preempt 'thread (lambda () ready))))))

;; Parks the running thread in the queue that (choose-queue) gives, if it can be captured. In a cleanup it
;; passes for served, so that a cancellation waits until the cleanup has ended.
(define (preempt reason choose-queue)
  (let ((base (and (other-thread-runs?) (thread-base))) (thread current-thread))
    (when (and base (can-capture? base))
      (let ((wait (and (find-mark cleanup-tag) 'taken)))
        (%note-pause reason)
        (pause (lambda (resume queue)
                 (stand-in! queue resume #f)
                 (set-thread-wait! thread wait)
                 (run-next))
               (choose-queue))))))

;;; `--pause-stress` has this definition evaluated. Each pause then moves all the frames and marks, and
;;; most end the slice of some `run-for`, whatever its time.

(define stress-hook #f)

(define pause-stress (begin (set! stress-hook disturb) (%pause-within 0 on-pause)))

(define (disturb)
  (let outward ((place (find-mark default-tag)) (outermost #f))
    (cond (place (outward (find-mark-below place default-tag) place))
          (outermost (capture-to outermost (lambda (slices) #f)))))
  (let search ((place (find-mark limit-tag)))
    (case (and place (limit-kind (place-payload place)))
      ((#f shield) #f)
      (else (if (and (eq? (limit-kind (place-payload place)) 'slice) (eq? (scattered 2) 0))
                (pause-slice place (current-jiffy))
                (search (find-mark-below place limit-tag)))))))
