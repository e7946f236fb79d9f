;;; Threads that a host runs a turn at a time. `src/engine/tasks` is the other side.
;;;
;;; In a turn, the first thread only yields, so the process never blocks. All threads still share the
;;; `ready` queue. One whose task does not have the turn is moved aside when it reaches the front,
;;; and the host is told that this task has something to do.
;;;
;;;   a thread of        runs in
;;;   the common group   any turn, and any call from the host that waits
;;;   a task             that task's turns
;;;   a stopped group    any turn, until the group expires

;; The host's procedures:
;;
;;   (wake-task origin)            a task has a thread that is ready
;;   (task-waits group)            the task whose turn this is has not ended
;;   (report-idle busy? jiffies)   whether any thread is ready, and how soon one will be: #t if only
;;                                 an event can say, #f if none waits for the outside world
(define wake-task #f)
(define task-waits #f)
(define report-idle #f)

;; Gives the procedures that the host calls, in the order of its `Operation`.
(define (connect-host wake waits idle poll keep drop)
  (set! wake-task wake)
  (set! task-waits waits)
  (set! report-idle idle)
  (connect-futures! poll keep drop)
  (set-hooks! (lambda (thunk) (in-first-thread (lambda () (tell-host!) (thunk)))))
  (set! turn-hook admit)
  (vector start-task run-turn stop-group! stop-common-group! repair! await-host wait-for-future))

;;; Turns

;; The group of the task whose turn it is, #t in a turn of no task, or #f outside any turn.
(define guest #f)

;; Threads that only yield would otherwise never give the host its turn.
(define most-rounds 64)

;; These give the task's result, or call `task-waits`. Interrupts are held until they release them.
(define (start-task origin procedure arguments)
  (let ((task (make-group)))
    (begin-hosting! task)
    (%release-interrupts)
    (start-thread (if (null? arguments) procedure (lambda () (apply procedure arguments))) task origin)
    (finish-turn most-rounds)))

(define (run-turn task outcomes events?)
  (begin-hosting! task)
  (deliver! outcomes)
  (drop-expired!)
  (release! stopped-and-ready)
  (when (and (group? task) (held-if-any task)) (release! (held-if-any task)))
  (when events? (set! next-poll 0))
  (%release-interrupts)
  (unless (eq? (thread-next ready) ready) (yield))
  (finish-turn most-rounds))

(define (begin-hosting! task)
  (set! guest task)
  (set! cut-short #f))

(define (group? object) (%record? object group-type))

;; A task is like a program: when its leader ends, its other threads are stopped.
(define (finish-turn rounds)
  (let* ((task guest)
         (leader (and (group? task) (group-leader task)))
         (has-ended? (and leader (symbol? (thread-resume leader)))))
    (when (and has-ended? (> (group-count task) 0) (not (group-expiry task))) (stop-group! task))
    (cond ((and (> rounds 0) (not (none-ready?))) (yield) (finish-turn (- rounds 1)))
          (else (when (and leader (not has-ended?)) (task-waits task))
                (set! guest #f)
                (and has-ended? (%unpack (thread-value leader)))))))

;; The `turn-hook`.
(define (admit thread)
  (let ((group (thread-group thread)))
    (cond ((group-expiry group) (admit-stopped thread group))
          ((or (eq? group guest) (eq? group common-group))
           (if (thread-signal thread) (run-signalled thread) (run thread)))
          (else (let ((held (group-held group)))
                  (unless (queue-front held) (wake-task (thread-origin thread)))
                  (set-aside thread held))))))

(define (set-aside thread queue)
  (bypass! thread)
  (enqueue! queue thread)
  (run-next))

(define (release! queue)
  (let ((thread (queue-front queue)))
    (when thread
      (bypass! thread)
      (enqueue! ready thread)
      (release! queue))))

;; Ends every call from the host. It is silent while there is nothing to tell, or to take back.
(define has-told? #f)

(define (tell-host!)
  (let* ((busy? (or (not (none-ready?)) (and (queue-front stopped-and-ready) #t)))
         (alarm (earliest-alarm))
         (expiry (next-expiry))
         (deadline (if alarm (min (alarm-deadline alarm) (or expiry never)) expiry)))
    (when (or busy? deadline has-told?)
      (set! has-told? (or busy? deadline))
      (report-idle busy? (and deadline (if (< deadline never) (max 0 (- deadline (current-jiffy))) #t))))))

;; After a call from the host has ended at any step. With `drop?`, the task that was running loses
;; all its threads. If the turn was cut short by another group's thread, gives a list of that thread's
;; origin, and the task whose turn it was goes on.
(define (repair! drop?)
  (seldom-called)
  (let ((task guest))
    (set! guest #f)
    (when (or task (not (eq? current-thread first-thread)) (not (eq? (thread-next first-thread) first-thread)))
      (start-afresh!)
      (drop-unwanted-futures!))
    (let* ((culprit (and task cut-short)) (group (if culprit (thread-group culprit) task)))
      (set! cut-short #f)
      (when (and (group? group) (not (eq? group common-group)))
        (if drop? (drop-group! group) (stop-group! group)))
      (and (not (eq? group task))
           (begin (when (group? task) (task-waits task))
                  (list (thread-origin culprit)))))))
