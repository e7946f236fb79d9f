;;; Threads that a host runs a turn at a time. `src/engine/tasks` is the other side.
;;;
;;; In a turn, the first thread only yields, so the process never blocks. All threads still share the
;;; `ready` queue. One whose task does not have the turn is moved aside when it reaches the front,
;;; and the host is told that this task has something to do.
;;;
;;;   a thread of        runs in
;;;   the common group   any turn, and any call from the host that waits
;;;   a task             that task's turns
;;;   a stopped group    turns of its own, under its own time limit, until the group expires

;; The host's procedures:
;;
;;   (wake-task origin)            a task has a thread that is ready
;;   (wake-stopped group limit origin)
;;                                 so has a stopped group
;;   (report-idle busy? jiffies)   whether any thread is ready, and how soon one will be: #t if only
;;                                 an event can say, #f if none waits for the outside world
(define wake-task #f)
(define wake-stopped #f)
(define report-idle #f)

;; Gives what the host needs, in the order of its `Operation`.
(define (connect-host wake stopped idle adopt drop refuse)
  (set! wake-task wake)
  (set! wake-stopped stopped)
  (set! report-idle idle)
  (connect-futures! adopt drop refuse)
  (set-hooks!)
  (set-settling-hook! tell-host!)
  (set! turn-hook admit)
  (vector start-task run-turn stop-group! stop-common-group! repair! wait-for-future group-type))

;;; Turns

;; The group whose turn it is, #t in a turn of the common group, or #f outside any turn.
(define guest #f)

;; Threads that only yield would otherwise never give the host its turn.
(define most-rounds 64)

;; These two give the task's result, or its group if it has not ended, or had before this turn.
(define (start-task origin procedure times-and-arguments)
  (let ((task (make-group (car times-and-arguments) (cadr times-and-arguments))))
    (begin-hosting! task)
    (start-thread (applying procedure (cddr times-and-arguments)) task origin)
    (finish-turn (group-leader task) most-rounds)))

;; `apply` is a call of Rust, which would be a good part of a short task's time.
(define (applying procedure arguments)
  (cond ((null? arguments) procedure)
        ((null? (cdr arguments)) (lambda () (procedure (car arguments))))
        ((null? (cddr arguments)) (lambda () (procedure (car arguments) (cadr arguments))))
        (else (lambda () (apply procedure arguments)))))

;; The host holds interrupts back until the outcomes have been delivered.
(define (run-turn task outcomes events?)
  (begin-hosting! task)
  (deliver! outcomes)
  (when (queue-front stopped-groups) (drop-expired!))
  (when (and (group? task) (held-if-any task)) (release! (held-if-any task)))
  (when events? (set! next-poll 0))
  (%release-interrupts)
  (unless (eq? (thread-next ready) ready) (yield))
  (finish-turn (and (group? task) (not (group-expiry task)) (group-leader task)) most-rounds))

(define (begin-hosting! task)
  (set! guest task)
  (set! cut-short #f)
  (set! turn-is-over? #f)
  (set! turn-deadline (and (group? task) (group-slice task) (+ (current-jiffy) (group-slice task))))
  (when turn-deadline (start-preempting! turn-deadline)))

;; When the time slice of the turn ends, or #f, and whether a thread has been paused for that.
(define turn-deadline #f)
(define turn-is-over? #f)

;; Gives the queue for that thread. The task's other threads are set aside behind it, so it is the
;; first to go on.
(define (hold-until-next-turn)
  (set! turn-is-over? #t)
  (group-held guest))

(define (group? object) (%record? object group-type))

;; A task is like a program: when its leader ends, its other threads are stopped.
(define (finish-turn leader rounds)
  (let* ((task guest)
         (has-ended? (and leader (symbol? (thread-resume leader)))))
    (when (and has-ended? (> (group-count task) 0) (not (group-expiry task))) (stop-group! task))
    (when turn-is-over? (release! (group-held task)))
    (cond ((and (> rounds 0) (not turn-is-over?) (not (none-ready?)))
           (yield)
           (finish-turn leader (- rounds 1)))
          (else (set! guest #f)
                (if has-ended? (%unpack (thread-value leader)) task)))))

;; The `turn-hook`.
(define (admit thread)
  (let ((group (thread-group thread)))
    (cond ((not (or (and (eq? group guest) (not turn-is-over?)) (eq? group common-group)))
           (set-aside thread group))
          ((group-expiry group) (admit-stopped thread group))
          ((thread-signal thread) (run-signalled thread))
          (else (run thread)))))

(define (set-aside thread group)
  (let ((held (group-held group)) (origin (thread-origin thread)))
    (unless (queue-front held)
      (if (group-expiry group) (wake-stopped group (group-limit group) origin) (wake-task origin)))
    (bypass! thread)
    (enqueue! held thread)
    (run-next)))

(define (release! queue)
  (let ((thread (queue-front queue)))
    (when thread
      (bypass! thread)
      (enqueue! ready thread)
      (release! queue))))

;; Ends every call from the host. It is silent while there is nothing to tell, or to take back.
(define has-told? #f)

(define (tell-host!)
  (when unparked (drop-unparked!))
  (let* ((busy? (not (none-ready?)))
         (alarm (earliest-alarm))
         (expiry (and (queue-front stopped-groups) (next-expiry)))
         (deadline (if alarm (min (alarm-deadline alarm) (or expiry never)) expiry)))
    (when (or busy? deadline has-told?)
      (set! has-told? (or busy? deadline))
      (report-idle busy? (and deadline (if (< deadline never) (max 0 (- deadline (current-jiffy))) #t))))))

;; After a call from the host has ended at any step. With `drop?`, the task that was running loses
;; all its threads. If the turn was cut short by another group's thread, gives a list of that thread's
;; origin and the task whose turn it was, which goes on.
(define (repair! drop? futures)
  (seldom-called)
  (let ((task guest))
    (set! guest #f)
    (when (or task
              (not (eq? current-thread first-thread))
              (not (eq? (thread-next first-thread) first-thread)))
      (start-afresh!)
      (drop-unwanted-futures! futures))
    (let* ((culprit (and task cut-short)) (group (if culprit (thread-group culprit) task)))
      (set! cut-short #f)
      (when (and (group? group) (not (eq? group common-group)))
        (if drop? (drop-group! group) (stop-group! group)))
      (and (not (eq? group task)) (list (thread-origin culprit) task)))))
