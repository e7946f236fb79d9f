;;; Switching among threads.
;;;
;;; The first thread never leaves the stack. When it waits, it runs the others on top of itself:
;;;
;;;   | program mark    |
;;;   | first thread    |  its frames and marks, and last the frame of `run-others`
;;;   | hiding mark     |  so that no other thread sees those marks
;;;   | handler         |  `thread-failed`
;;;   | bindings ...    |  the parameters that the running thread inherited   \  its slices, while
;;;   | default prompt  |                                                      | it is not running
;;;   | running thread  |                                                     /
;;;
;;; A switch is then one `%suspend` and a tail call of the next slice. Whatever returns to
;;; `run-others` ends a thread, or the first thread's wait. Only the first thread belongs to an entry
;;; of the REPL, so the others live on from one entry to the next.

(define first-thread (make-thread #t))
(define current-thread first-thread)

;; How many of the others have not ended, and the queue of those that wait for that to be none.
(define live-threads 0)
(define last-standing (make-queue))

;; Returned to `run-others`. `note` is the list of slices where the object was raised, and then, once
;; the thread has ended, the runtime's note of the failure or #f.
(define-record-type failure (make-failure object note) failure?
  (object failure-object) (note failure-note))

;; Returned to `run-others`, for the first thread to call in place of waiting on.
(define-record-type detour (make-detour thunk) detour? (thunk detour-thunk))

;;; Stopping and going on

;; Takes the current thread off the stack, and calls (park resume x), which must put it in a queue
;; and go on with another. Returns at the thread's next turn.
(define (pause park x)
  (declare (inline))
  (if (eq? (%mark-payload (%mark-previous (%top-mark))) thread-failed)
      (%suspend park x)
      (pause-across-marks park x)))

(define (pause-across-marks park x)
  (out-of-line)
  (if (eq? current-thread first-thread)
      (run-others park x)
      (let ((base (thread-base)))
        (cond (base (when crossing-hook (crossing-hook base #f))
                    (unless (thread-badge current-thread) (note-cleanups!))
                    (if (and (thread-signal current-thread) (find-mark cleanup-tag))
                        (pause-in-cleanup base park x)
                        (lift-to base park x)))
              ;; An earlier entry was cut short while that thread ran.
              (else (take-over! (cancellation)) (run-others park x))))))

;; The outermost mark of the running thread, or #f if it is the first.
(define (thread-base)
  (let walk ((mark (%top-mark)) (base #f))
    (cond ((no-mark? mark) #f)
          ((eq? (%mark-tag mark) #t) (walk (%mark-previous mark) base))
          ((eq? (%mark-payload mark) thread-failed) base)
          (else (walk (%mark-previous mark) mark)))))

;; A thread with a signal in store does not wait.
(define-syntax stand-in!
  (syntax-rules ()
    ((_ queue resume wait)
     (let* ((thread current-thread) (joined (if (thread-signal thread) ready queue)))
       (set-thread-wait! thread (and (not (eq? joined ready)) wait))
       (enqueue! joined thread)
       (set-thread-resume! thread resume)
       (set-lifted! '())))))

(define (park-in resume queue)
  (stand-in! queue resume #t)
  (run-next))

(define (wait-in queue) (pause park-in queue))

(define-syntax begin-turn!
  (syntax-rules ()
    ((_ thread) (begin (unlink! thread) (set! current-thread thread) (set-thread-resume! thread #f)))))

(define (run-next)
  (let ((thread (queue-front ready)))
    (cond ((not thread) (make-detour deadlock))
          ((or (thread-signal thread) ending?) (run-signalled thread))
          (else (run thread)))))

(define (run thread)
  (declare (inline))
  (let ((resume (thread-resume thread)))
    (begin-turn! thread)
    (cond ((pair? resume) (set-lifted! resume) (lower resume (lambda (x) x) (nothing)))
          (else (resume (nothing))))))

;; A thread that a channel has served keeps its signal until its next wait.
(define (run-signalled thread)
  (seldom-called)
  (when (and ending? (not (thread-badge thread))) (stop! thread))
  (when (eq? (thread-signal thread) stop) (give-back! thread))
  (let ((signal (thread-signal thread)) (resume (thread-resume thread)))
    (cond ((or (not signal) (and (served? thread) (not (eq? signal stop)))) (run thread))
          (else
           (begin-turn! thread)
           (set-thread-signal! thread #f)
           (if (eq? thread first-thread)
               (make-detour (lambda () (raise signal)))
               (let ((slices (if (pair? resume) resume (cons resume '()))))
                 (set-lifted! slices)
                 (lower slices (if (eq? signal stop) stop-this-thread raise) signal)))))))

(define (deadlock) (raise-error 'deadlock "deadlock: every thread is waiting for another" '()))

;;; The first thread's side

(define (run-others park x)
  (define (resume-first value) value)
  (define-syntax scheduling
    (syntax-rules ()
      ((_ form ...)
       (with-hidden (find-mark program-tag) (%pack (with-mark handler-tag thread-failed form ...))))))
  (unless first-thread-hook
    (set-cleanup-hook! run-cleanup)
    (set-thread-hooks! in-first-thread recover))
  ;; An entry that was cut short may have left it in a queue.
  (unless (eq? (thread-next first-thread) first-thread) (take-over! (cancellation)))
  (let judge ((value (scheduling (park resume-first x))))
    (cond ((detour? value) (take-over! (cancellation)) ((detour-thunk value)))
          ((failure? value)
           (let ((object (failure-object value)))
             ;; An interrupt is for the whole program. So is an error in the scheduler itself.
             (cond ((or (error-of-kind? 'interrupt object) (not (other-thread-runs?)))
                    (take-over! object)
                    (resume-watching!)
                    (raise object))
                   (else (judge (scheduling (end-thread! 'raised (noted value)) (run-next)))))))
          ((eq? current-thread first-thread) value)
          (else (judge (scheduling (end-thread! 'returned value) (run-next)))))))

(define (other-thread-runs?)
  (not (or (eq? current-thread first-thread) (eq? current-thread watcher)
           (thread-resume current-thread))))

;; Gives the first thread the turn. Another that had it is off the stack, and ends with the object.
(define (take-over! object)
  (seldom-called)
  (when (other-thread-runs?) (end-thread! 'raised (make-failure object #f)))
  (give-back! first-thread)
  (after-waiting first-thread)
  (set-thread-signal! first-thread #f)
  (set! current-thread first-thread))

;; The `recovery-hook`. An interrupt that comes while no other thread is on the stack is the first's.
(define (recover thunk)
  (let ((mark (scheduler-mark)))
    (cond ((eq? mark (innermost-mark)) (%cut mark recover thunk))
          (else (give-back! current-thread)
                (unless mark (take-over! (cancellation)))
                (resume-watching!)
                (thunk)))))

;;; Beginning and ending

(define (start-thread thunk)
  (let ((thread (make-thread ending?)) (bindings (current-bindings)))
    (pause (lambda (resume thread)
             (stand-in! ready resume #f)
             (set! live-threads (+ live-threads 1))
             (set! current-thread thread)
             (rebind bindings (lambda () (call-with-continuation-prompt thunk))))
           thread)
    thread))

;; The waking comes first, since an interrupt in it has the thread ended again.
(define (end-thread! how value)
  (let* ((thread current-thread) (badge (thread-badge thread)))
    (when (thread-joiners thread) (wake-all! (thread-joiners thread) (nothing)))
    (when (eq? live-threads 1) (wake-all! last-standing (nothing)))
    (unless (boolean? badge) (unlink! badge))
    (set-thread-resume! thread how)
    (set-thread-value! thread value)
    (set! live-threads (- live-threads 1))))

(define (wait-for-threads) (unless (eq? live-threads 0) (wait-in last-standing)))

;; The hiding mark of `run-others`, or #f while the first thread is in sight.
(define (scheduler-mark)
  (let walk ((mark (%top-mark)))
    (cond ((no-mark? mark) #f)
          ((and (eq? (%mark-tag mark) (hiding-tag)) (eq? (%mark-tag (%mark-payload mark)) program-tag))
           mark)
          (else (walk (%mark-previous mark))))))

;; Runs the cleanups of the running thread, and returns the value to `run-others`.
(define (leave-thread value)
  (out-of-line)
  (unwind-to (scheduler-mark) scheduler-mark (lambda (payload) value)))

;; The `first-thread-hook`.
(define (in-first-thread thunk) (if (scheduler-mark) (leave-thread (make-detour thunk)) (thunk)))

(define (thread-failed object) (with-failure object leave-thread))

;; After exhaustion there is no room to keep the slices, and the scheduler's own errors have none.
(define (with-failure object proceed)
  (out-of-line)
  (let ((base (thread-base)))
    (if (or (not base) (cancellation? object) (error-of-kind? 'exhaustion object))
        (proceed (make-failure object '()))
        (capture-to base (lambda (slices) (proceed (make-failure object slices)))))))

;; The runtime reports the failure, unless `join` dismisses its note first.
(define (noted failure)
  (out-of-line)
  (define object (failure-object failure))
  (define (note kind message irritants object)
    (%note-failure kind message irritants object
                   (let innermost-first ((slices (failure-note failure)) (frames '()))
                     (if (null? slices)
                         frames
                         (innermost-first (cdr slices) (cons (slice-frames (car slices)) frames))))))
  (make-failure object (and (not (cancellation? object)) (with-description note object))))
