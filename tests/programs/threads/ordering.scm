;; Who runs when: the queue is first in, first out, and a waker carries on.
(include "../check.inc")
(include "log.inc")

(define (turns name count) (do ((i 0 (+ i 1))) ((= i count)) (note name i) (yield)))

(check
 (logged (fork note 'child) (note 'parent)) => ((child) (parent))
 (logged (fork turns 'a 2) (fork turns 'b 2) (turns 'first 2))
 => ((a 0) (b 0) (a 1) (first 0) (b 1) (first 1))
 ;; The caller of `fork` goes behind those that were queued already.
 (logged (fork (lambda () (fork note 'grandchild) (note 'child))) (note 'first))
 => ((grandchild) (first) (child))
 (logged (yield) (wait-for-threads) (note 'alone)) => ((alone))

 (join (fork + 1 2 3)) => 6
 (join (fork values)) => (values)
 (join (fork (lambda () (yield) (values 1 2)))) => (values 1 2)
 (let ((thread (fork list 'again))) (eq? (join thread) (join thread))) => #t
 (logged (let* ((gate (make-channel)) (slow (fork channel-get gate)))
           (for-each (lambda (name) (fork (lambda () (note name (join slow))))) '(a b c))
           (channel-put! gate 'go)
           (note 'waker)))
 => ((waker) (a go) (b go) (c go))

 ;; Sleepers wake by deadline, even while another thread is always ready.
 (logged (fork (lambda () (sleep 0.4) (note 'late)))
         (fork (lambda () (sleep 1/100) (note 'early)))
         (note 'first))
 => ((first) (early) (late))
 (let ((done? #f))
   (fork (lambda () (sleep 0.001) (set! done? #t)))
   (do () (done? 'woken) (yield)))
 => woken
 (logged (do ((i 0 (+ i 1))) ((= i 4)) (fork (lambda () (sleep 0.01) (note i)))))
 => ((0) (1) (2) (3))
 (let ((start (current-jiffy)))
   (sleep 0.02)
   (>= (- (current-jiffy) start) (/ (jiffies-per-second) 50)))
 => #t
 (logged (fork (lambda () (sleep 0) (note 'a))) (sleep -1) (note 'first)) => ((a) (first))

 (fork 'work) => (error "fork: expected a procedure, got work")
 (join 5) => (error "join: expected a thread, got 5")
 (cancel (make-channel)) => (error "cancel: expected a thread, got #<channel>")
 (sleep (fork list)) => (error "sleep: expected a number of seconds, got #<thread>")
 (sleep +nan.0) => (error "sleep: expected a number of seconds, got +nan.0"))

;; Cancelled alarms leave the heap from the middle, and the others still ring in order.
(define (nap i) (sleep (if (odd? i) (+ 100 (modulo (* i 37) 41)) 0.05)) (note i))
(check
 (logged (let ((threads (map (lambda (i) (fork nap i)) (iota 40))))
           (for-each (lambda (i thread) (when (odd? i) (cancel thread))) (iota 40) threads)))
 => ((0) (2) (4) (6) (8) (10) (12) (14) (16) (18) (20) (22) (24) (26) (28) (30) (32) (34) (36) (38)))

(report)

;; The program ends with its first thread.
(fork (lambda () (sleep +inf.0) (print 'never)))
