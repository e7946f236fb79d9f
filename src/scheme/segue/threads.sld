;;; Green threads, channels, events and preemption.

(define-library (segue threads)
  (import (segue core scheduler))
  (export
   fork yield sleep join cancel wait-for-threads cancellation? deadlock?
   make-channel channel-put! channel-get channel-close!
   sync sync/timeout choice-evt wrap-evt channel-put-evt
   make-semaphore semaphore-wait semaphore-post call-with-semaphore
   call-with-timeout timeout? call-with-time-limit run-for fork/preemptive without-preemption
   (rename running-thread current-thread)))
