;; The threads that remain at the end run their cleanups, and nothing else.
(define (stuck) (channel-get (make-channel)))
(define (forever thunk) (do () (#f) (thunk)))
(define-syntax remaining
  (syntax-rules () ((_ form cleanup ...) (fork (lambda () (unwind-protect form cleanup ...))))))

(define ended? #f)
(define colour (make-parameter 'none))

(fork (lambda () (forever (lambda () (yield) (when ended? (print 'wrong))))))
(remaining (forever (lambda () (guard (e (#t (print 'wrong))) (stuck)))) (print 'would-catch))
(parameterize ((colour 'red)) (remaining (sleep +inf.0) (print (colour))))
(remaining (forever (lambda () (let/ec e (unwind-protect (stuck) (e 'again))))) (print 'would-escape))
(remaining (unwind-protect (stuck) (exit 1)) (print 'would-exit))

(define (respawn) (remaining (stuck) (print 'respawning) (respawn)))
(respawn)

;; A cleanup may wait, and one that nothing can wake gives way to the next.
(define idle (fork stuck))
(remaining (unwind-protect (stuck) (stuck) (print 'wrong))
  (cancel idle)
  (print (guard (e ((cancellation? e) 'cancelled)) (join idle)))
  (print (join (fork (lambda () (sleep 0.001) 'helped)))))

;; A value that its getter has not had goes back.
(define jobs (make-channel))
(remaining (print (list 'wrong (channel-get jobs))) (print (channel-get jobs)))
(channel-put! jobs 'job)

(set! ended? #t)
(print 'end)
