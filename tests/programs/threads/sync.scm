;; Of the events in one `sync`, exactly one happens.
(include "../check.inc")

(define (tagged name event) (wrap-evt event (lambda (value) (list name value))))
(define (ready? event) (and (sync/timeout 0 event) #t))
(define (holding . items)
  (let ((channel (make-channel 9))) (for-each (lambda (item) (channel-put! channel item)) items) channel))
(define (drain channel) (let ((item (sync/timeout 0 channel))) (if item (cons item (drain channel)) '())))
(define (ending thread) (guard (e ((cancellation? e) 'cancelled)) (join thread)))

;; What each kind gives.
(check
 (sync (holding #f)) => #f
 (let ((c (make-channel))) (channel-close! c) (eof-object? (sync c))) => #t
 (let* ((c (holding)) (put (channel-put-evt c 1))) (list (eq? (sync put) put) (drain c))) => (#t (1))
 (let* ((c (make-channel)) (put (channel-put-evt c 1)) (t (fork sync put))) (list (channel-get c) (eq? (join t) put))) => (1 #t)
 (let ((t (fork yield))) (eq? (sync t) t)) => #t
 (let ((t (fork current-thread))) (list (eq? (join t) t) (eq? (current-thread) t))) => (#t #f)
 (let ((s (make-semaphore 1))) (list (eq? (sync s) s) (ready? s))) => (#t #f)
 (let ((port (open-input-string "a"))) (read-char (sync port))) => #\a
 (sync (wrap-evt (wrap-evt (choice-evt (holding 1)) (lambda (x) (values x 2))) list)) => (1 2)
 (sync/timeout 0.001 (make-channel)) => #f
 (sync/timeout (lambda () 'none) (choice-evt)) => none
 (sync/timeout #f (holding 1)) => 1
 (sync) => (error "deadlock: every thread is waiting for another")
 (sync 5) => (error "sync: expected an event, got 5")
 (sync/timeout 'soon) => (error "sync/timeout: expected a number of seconds, got soon")
 (let ((c (make-channel))) (channel-close! c) (sync (channel-put-evt c 1))) => (error "channel-put!: the channel is closed"))

;; No message is lost or doubled.
(check
 (let* ((a (holding)) (b (holding)) (t (fork sync (tagged 'a a) (tagged 'b b))))
   (channel-put! b 1)
   (channel-put! a 2)
   (channel-put! b 3)
   (list (join t) (drain a) (drain b)))
 => ((b 1) (2) (3))
 (let* ((a (make-channel)) (b (make-channel)) (t (fork sync (channel-put-evt a 1) (channel-put-evt b 2))))
   (list (channel-get b) (ready? a)))
 => (2 #f)
 (let ((c (make-channel))) (sync/timeout 0.001 c (channel-put-evt c 1))) => #f
 (let* ((c (make-channel)) (t (fork sync (channel-put-evt c 1) (make-channel)))) (sync c (make-channel))) => 1
 (let* ((c (holding)) (t (fork sync c (make-channel)))) (cancel t) (channel-put! c 1) (list (ending t) (drain c)))
 => (cancelled (1))
 (let* ((c (holding)) (t (fork sync c (make-channel)))) (channel-put! c 1) (cancel t) (list (ending t) (drain c)))
 => (1 ())
 (let* ((c (make-channel)) (t (fork sync (channel-put-evt c 1)))) (cancel t) (list (ready? c) (ending t))) => (#f cancelled)
 (let* ((c (holding)) (t (fork sync/timeout 9000 c))) (channel-put! c 1) (list (join t) (outcome sync)))
 => (1 (error "deadlock: every thread is waiting for another"))
 (let* ((c (make-channel)) (t (fork sync c (channel-put-evt c 1)))) (channel-close! c) (eof-object? (join t))) => #t
 (let* ((c (make-channel)) (all (list (fork sync c) (fork channel-get c) (fork sync c c))))
   (for-each (lambda (n) (channel-put! c n)) '(1 2 3))
   (map join all))
 => (1 2 3))

;; Neither of two events that are always ready is starved.
(check
 (let* ((s (make-semaphore 1000)) (picks (list-tabulate 100 (lambda (i) (car (sync (tagged 0 s) (tagged 1 s)))))))
   (< 25 (apply + picks) 75))
 => #t)

(check
 (let* ((s (make-semaphore)) (t (fork semaphore-wait s))) (semaphore-post s) (join t) (ready? s)) => #f
 (let* ((s (make-semaphore)) (t (fork semaphore-wait s))) (cancel t) (semaphore-post s) (list (ending t) (ready? s)))
 => (cancelled #t)
 (let ((s (make-semaphore 1))) (list (call-with-semaphore s (lambda (x) (list x (ready? s))) #f 1) (ready? s))) => ((1 #f) #t)
 (let ((s (make-semaphore 1))) (let/ec e (call-with-semaphore s e)) (ready? s)) => #t
 (call-with-semaphore (make-semaphore) list (lambda () 'busy)) => busy
 (make-semaphore -1) => (error "make-semaphore: expected a non-negative exact integer, got -1"))

;; A timeout ends every kind of wait, and loses nothing.
(define (times-out? thunk) (guard (e ((timeout? e) #t)) (call-with-timeout 0.001 thunk) #f))
(define c (make-channel))
(define stuck (fork channel-get (make-channel)))

(check
 (map times-out?
      (list (lambda () (channel-get c)) (lambda () (channel-put! c 1)) (lambda () (sleep 9000))
            (lambda () (join stuck)) wait-for-threads (lambda () (semaphore-wait (make-semaphore)))
            (lambda () (sync c stuck)) (lambda () (sync/timeout 9000 c))
            (lambda () (call-with-timeout 9000 sync))))
 => (#t #t #t #t #t #t #t #t #t)
 (list (ready? c) (ready? (channel-put-evt c 1))) => (#f #f)
 (join (fork times-out? (lambda () (channel-get c)))) => #t
 (call-with-timeout 9000 (lambda () (sync/timeout 0.001 c))) => #f
 (let ((t (fork call-with-timeout 9000 (lambda () (channel-get c))))) (channel-put! c #f) (join t)) => #f
 (let ((t (fork call-with-timeout 9000 (lambda () (channel-put! c 1) 'put)))) (list (channel-get c) (join t))) => (1 put)
 (channel-get c) => (error "deadlock: every thread is waiting for another"))

(report)
