;;; Waiting for the outside world: the clock, and the events of `runtime/port/reactor.rs`.
;;;
;;; While any thread waits for the outside world, the watcher stands in the `ready` queue like a
;;; thread, and on each of its turns wakes the threads whose wait is over. So busy threads cannot
;;; starve waiting ones, an ordinary switch never reads the clock, and an empty `ready` queue means
;;; a deadlock.

(define watcher (make-thread #t))

(define (start-watching!)
  (out-of-line)
  (unless (thread-resume watcher)
    (enqueue! ready watcher)
    (set-thread-resume! watcher watch)))

;; While threads are busy, the system is asked for events only once in this many jiffies.
(define poll-interval 250)
(define next-poll 0)

(define (watch ignored)
  (when (earliest-alarm)
    (let ((now (current-jiffy)) (deadline (alarm-deadline (earliest-alarm))))
      (cond ((not (queue-front ready)) (poll! (and (< deadline never) (max (- deadline now) 0))))
            ((>= now next-poll) (poll! 0))))
    (ring-alarms! (current-jiffy))
    (start-watching!))
  (run-next))

(define (ring-alarms! now)
  (let ((alarm (earliest-alarm)))
    (when (and alarm (<= (alarm-deadline alarm) now))
      (if (alarm-wanted? alarm) (wake! (alarm-thread alarm) #f) (remove-alarm! alarm))
      (ring-alarms! now))))

;;; Events

(define event-queues (make-vector 64 #f))

(define (event-queue event)
  (cond ((>= event (vector-length event-queues))
         (set! event-queues (doubled event-queues))
         (event-queue event))
        ((vector-ref event-queues event))
        (else (vector-set! event-queues event (make-queue))
              (event-queue event))))

(define (poll! limit)
  (do ((events (%await-events limit) (cdr events))) ((null? events))
    (wake-all! (event-queue (car events)) #t))
  (set! next-poll (+ (current-jiffy) poll-interval)))

;; Restarts the watcher after an interrupt. The watcher may have been holding events, which the
;; system will not report again, so every thread that waits for an event is woken to retry.
(define (resume-watching!)
  (seldom-called)
  (rebuild-alarms!)
  (do ((event 0 (+ event 1))) ((= event (vector-length event-queues)))
    (when (vector-ref event-queues event) (wake-all! (vector-ref event-queues event) #t)))
  (start-watching!))
