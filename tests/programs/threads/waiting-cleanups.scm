;; A cleanup that waits is cut short neither by an earlier cancellation nor by the end of the program.

;; This cancellation comes too late for the get, and is kept for a wait outside the cleanup.
(define jobs (make-channel))
(define served
  (fork (lambda ()
          (unwind-protect (print (channel-get jobs)) (sleep 0.001) (yield) (print 'served-cleanup))
          (yield)
          (print 'wrong))))
(channel-put! jobs 'job)
(cancel served)
(print (guard (e ((cancellation? e) 'cancelled)) (join served)))

;; These are in the middle of a cleanup when the program ends. The first lets the second go on.
(define gate (make-channel))
(define cancelled
  (fork (lambda ()
          (unwind-protect (sleep 100) (sleep 0.02) (print 'cancelled-cleanup) (channel-put! gate #t)))))
(fork (lambda ()
        (unwind-protect (begin (unwind-protect #f (channel-get gate) (print 'inner-cleanup))
                               (yield)
                               (print 'wrong))
          (sleep 0.001)
          (print 'outer-cleanup))))
(print 'end)
(cancel cancelled)
(yield)
