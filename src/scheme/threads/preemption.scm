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
                (if (has-shield? (limits-in-force)) (set! was-put-off? #t) (yield-if-due))))))

;; A delay of 0 means the very next poll, which would let a slice end before it had done anything.
(define (pause-by deadline) (%pause-within (max 1 (- deadline (current-jiffy))) on-pause))

;; #f, or what another worker must call with a deadline before it runs a continuation from this one.
(define preemption-habit #f)

(define (start-preempting! deadline)
  (unless ending-hook
    (unless preemption-habit (set! preemption-habit start-preempting!))
    (set-cleanup-hook! run-cleanup)
    (set-ending-hook! stop-pausing!)
    (mark-winder-thunks!))
  (pause-by deadline))

;; The `ending-hook`. A pause in one of the last cleanups would let the program go on as if nothing
;; were ending.
(define (stop-pausing! whole-program?)
  (seldom-called)
  (do ((place (find-mark limit-tag) (find-mark-below place limit-tag))) ((not place))
    (when (eq? (limit-kind (place-payload place)) 'slice) (set-limit-deadline! (place-payload place) #f)))
  (when whole-program? (set-thread-preemptive! current-thread #f)))

;;; Time limits

(define (call-with-time-limit seconds thunk)
  (check-procedures 'call-with-time-limit thunk)
  (needs enforce-time-limit)
  (let ((limit (make-limit 'call-with-time-limit 'time-limit seconds)))
    (set-limit-winding! limit (winder-thunk-in-progress))
    (start-limiting! (limit-deadline limit))
    (with-mark limit-tag limit (thunk))))

(define (start-limiting! deadline)
  (set! preemption-habit start-limiting!)
  (%set-overdue-hook! calculate-again)
  (start-preempting! deadline))

;; In jiffies: how long a time limit spares a winder's thunk, and how long the handlers and cleanups inside it
;; may compute before it raises again.
(define grace 100000)

(define (enforce-time-limit limit activity now)
  (unless (limit-spare-until limit) (set-limit-spare-until! limit (+ now grace)))
  (cond ((and (is-busy? activity)
              (< now (limit-spare-until limit))
              (not (eq? (winder-thunk-in-progress) (limit-winding limit))))
         (set-limit-quiet-until! limit (+ now 500))
         #f)
        (else (set-limit-quiet-until! limit (+ now grace))
              (raise-error 'timeout "the time limit has passed" '()))))

;; Stands in for long arithmetic that has given up. `hidden` is as for `raise-error`.
(define (calculate-again ignored primitive arguments . hidden)
  (let ((owed owed-hiding))
    (when (pair? hidden) (owe-hiding! (- (car hidden))))
    (enforce-limits 'calculating)
    (owe-hiding! owed))
  (let* ((limit (first-limit 'calculating))
         (end (and limit (max (due-time limit 'calculating) (or (limit-spare-until limit) 0)))))
    (%allow-arithmetic (and end (max 0 (- end (current-jiffy)))))
    (let ((result (apply primitive arguments)))
      (%allow-arithmetic 0)
      result)))

;;; Putting it off

(define shield (%record limit-type 'shield never 0 #f #f))
(define was-put-off? #f)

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
  (let ((limit (make-limit 'run-for 'slice seconds)))
    (start-preempting! (limit-deadline limit))
    (let ((outcome (%pack (with-mark limit-tag limit
                            (with-mark default-tag (porous-payload abort-further limit) (thunk))))))
      (if (wrapper-of? 'paused outcome) (paused (wrapper-data outcome)) (%apply-values finished outcome)))))

(define (abort-further . arguments) (apply abort-current-continuation default-tag arguments))

;; Suspends down to the limit's mark, and returns to its `run-for`.
(define (pause-slice limit now)
  (out-of-line)
  (%note-pause 'run-for)
  (let ((inner (let gather ((slices (slices-in-force (limits-in-force))))
                 (if (eq? (car slices) limit) '() (cons (car slices) (gather (cdr slices)))))))
    (suspend-to (place-of-limit limit)
                (lambda (slices) (%wrap do-nothing 'paused (resumer (bundle slices) limit inner now))))))

(define (place-of-limit limit) (find-selected (lambda (tag payload limit) (eq? payload limit)) limit))

;; The `inner` slices are not charged for the time since the pause. In tail position of a `run-for`, the
;; two marks of the computation take the place of that one's, so that they do not pile up.
(define (resumer slice limit inner paused-at)
  (define (go-on deadline)
    (let ((resumed slice) (idle (- (current-jiffy) paused-at)))
      (set! slice #f)
      (set-limit-deadline! limit deadline)
      (do ((inner inner (cdr inner))) ((null? inner))
        (let ((deadline (limit-deadline (car inner))))
          (when deadline
            (set-limit-deadline! (car inner) (min never (+ deadline idle)))
            (pause-by (+ deadline idle)))))
      (reenter resumed do-nothing)))
  (define (resume)
    (unless slice (violation "a paused computation can be resumed only once"))
    (call-with-own-place limit-of-tail
                         (lambda (outer)
                           (if outer
                               (cut-to (find-mark limit-tag) go-on (limit-deadline outer))
                               (go-on #f)))))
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
  (start-preempting! never)
  (start-thread (lambda () (set-thread-preemptive! current-thread #t) (apply procedure arguments)) #f #f))

(define (yield-if-due)
  (let* ((thread current-thread) (deadline (and (eq? (thread-group thread) guest) turn-deadline)))
    (when deadline (pause-by deadline))
    (cond ((and deadline (<= deadline (current-jiffy))) (preempt 'task hold-until-next-turn))
          ((and (thread-preemptive? thread) (or (queue-front ready) (thread-signal thread)))
           (preempt 'thread (lambda () ready))))))

;; Parks the running thread in the queue that (choose-queue) gives, if it can be captured. In a winder's
;; thunk it passes for served, so that a cancellation waits until the thunk has ended.
(define (preempt reason choose-queue)
  (let ((base (and (other-thread-runs?) (thread-base))) (thread current-thread))
    (when (and base (can-capture? base))
      (let ((wait (and (winder-thunk-in-progress) 'taken)))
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
  (let search ((slices (slices-in-force (limits-in-force))))
    (when (pair? slices)
      (if (and (limit-deadline (car slices)) (eq? (scattered 2) 0))
          (pause-slice (car slices) (current-jiffy))
          (search (cdr slices))))))
