;;; Shared channels, with every procedure and event of a channel.
(import (segue) (segue workers))
(include "../check.inc")

(define (drained channel)
  (let ((value (sync/timeout 0 channel)))
    (if (or (not value) (eof-object? value)) '() (cons value (drained channel)))))
(define (puts? channel value) (and (sync/timeout 0 (channel-put-evt channel value)) #t))
(define (outcome-of thread) (guard (e ((cancellation? e) 'cancelled)) (join thread)))

;;; Among the threads of one worker

(check
 (make-shared-channel -1) => (error "make-shared-channel: expected a non-negative exact integer, got -1")
 (let ((c (make-shared-channel 2))) (let* ((a (puts? c 1)) (b (puts? c 2)) (d (puts? c 3))) (list a b d (drained c))))
 => (#t #t #f (1 2))
 (let ((c (make-shared-channel 1)) (value (list 1)))
   (channel-put! c value)
   (set-car! value 2)
   (channel-get c))
 => (1)
 (puts? (make-shared-channel) 1) => #f
 (let* ((c (make-shared-channel)) (getter (fork channel-get c))) (list (puts? c 1) (join getter))) => (#t 1)
 (let ((c (make-shared-channel 1))) (for-each (lambda (n) (fork channel-put! c n)) '(1 2 3)) (drained c)) => (1 2 3)
 (let* ((c (make-shared-channel)) (getters (map (lambda (n) (fork channel-get c)) '(1 2))))
   (channel-put! c 'a)
   (channel-put! c 'b)
   (map join getters))
 => (a b)
 (let* ((c (make-shared-channel 1)) (put (channel-put-evt c 1))) (eq? (sync put) put)) => #t
 (let ((c (make-shared-channel))) (sync/timeout 0.01 c (channel-put-evt c 1))) => #f
 (call-with-timeout 0.01 (lambda () (channel-get (make-shared-channel)))) => (error "timed out while waiting")
 (let ((c (make-shared-channel 1))) (channel-put! c c) (eq? (channel-get c) c)) => #t)

;; Closing
(check
 (let ((c (make-shared-channel 1))) (channel-put! c 1) (channel-close! c) (list (channel-get c) (eof-object? (channel-get c))))
 => (1 #t)
 (let* ((c (make-shared-channel)) (getter (fork channel-get c))) (channel-close! c) (eof-object? (join getter))) => #t
 (let* ((c (make-shared-channel)) (putter (fork channel-put! c 1))) (channel-close! c) (join putter))
 => (error "channel-put!: the channel is closed"))

;; Exactly one event happens, and a match stands although a cancellation follows.
(check
 (let* ((shared (make-shared-channel)) (own (make-channel)) (chooser (fork sync shared own)))
   (channel-put! shared 'shared)
   (list (puts? own 'own) (join chooser)))
 => (#f shared)
 (let* ((shared (make-shared-channel)) (own (make-channel)) (chooser (fork sync shared own)))
   (channel-put! own 'own)
   (list (puts? shared 'shared) (join chooser)))
 => (#f own)
 (let* ((shared (make-shared-channel)) (own (make-channel))
        (chooser (fork sync (wrap-evt (channel-put-evt shared 1) (lambda (event) 'put)) own)))
   (list (channel-get shared) (puts? own 2) (join chooser)))
 => (1 #f put)
 (let* ((c (make-shared-channel)) (getter (fork channel-get c)))
   (channel-put! c 1)
   (cancel getter)
   (list (outcome-of getter) (drained c)))
 => (1 ())
 (let* ((c (make-shared-channel)) (putter (fork (lambda () (channel-put! c 1) 'put))))
   (cancel putter)
   (list (outcome-of putter) (drained c)))
 => (cancelled ()))

;;; Among workers. Each side gives up often, and still every message arrives once, in order.

(define messages 150)

(define (produce channels name)
  (do ((n 0 (if (apply sync/timeout 0.0002 (map (lambda (c) (channel-put-evt c (cons name n))) channels))
                (+ n 1)
                n)))
      ((= n messages))))

(define (consume channels)
  (let* ((ticks (make-channel)) (ticker (fork (lambda () (do () (#f) (channel-put! ticks #f) (sleep 0.0001))))))
    (let next ((got '()))
      (let ((message (apply sync/timeout 0.0003 ticks channels)))
        (cond ((eof-object? message) (cancel ticker) (append (reverse got) (append-map drained channels)))
              (else (next (if message (cons message got) got))))))))

(define (exchange capacities)
  (let* ((channels (map make-shared-channel capacities))
         (consumers (list (spawn-worker consume channels) (fork consume channels))))
    (for-each join (list (spawn-worker produce channels 'a) (fork produce channels 'b)))
    (for-each channel-close! channels)
    (let ((all (append-map join consumers)))
      (map (lambda (name) (equal? (sort (map cdr (filter (lambda (m) (eq? (car m) name)) all)) <) (iota messages)))
           '(a b)))))

(check
 (exchange '(0 0)) => (#t #t)
 (exchange '(0 3)) => (#t #t)
 (let ((c (make-shared-channel)))
   (spawn-worker (lambda () (for-each (lambda (n) (channel-put! c n)) (iota 5)) (channel-close! c)))
   (generator->list (lambda () (channel-get c))))
 => (0 1 2 3 4))

;; Nobody is left who could put.
(check
 (channel-get (make-shared-channel)) => (error "deadlock: every thread of every worker is waiting for another")
 (let* ((c (make-shared-channel)) (worker (spawn-worker channel-get c)))
   (list (guard (e (#t (deadlock? e))) (join worker)) (begin (channel-put! c 'late) (join worker))))
 => (#t late))

(report)
