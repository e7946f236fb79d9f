;;; What `(segue threads)` and `(segue net)` share. It is apart from `(segue core)`, which every
;;; program scans, and like it cannot be imported by programs.

(define-library (segue core scheduler)
  (import (segue core))
  (export
   fork yield sleep join cancel wait-for-threads cancellation? deadlock?
   make-channel channel-put! channel-get channel-close!
   sync sync/timeout choice-evt wrap-evt channel-put-evt
   make-semaphore semaphore-wait semaphore-post call-with-semaphore
   call-with-timeout timeout? call-with-time-limit run-for fork/preemptive without-preemption
   running-thread sleep-until
   wait-until event-queue deadline-after never sleepers other-threads?
   wait-for-input-patiently! input-event make-listener tcp-listener? listener-socket listener-port
   call-with-timeout timeout? current-deadline time-out
   connect-host)
  (include-folder "threads"))
