;; Failure, cancellation and deadlock.
(include "../check.inc")
(include "log.inc")

(define (fate thread)
  (guard (object ((cancellation? object) 'cancelled) ((symbol? object) object)) (join thread)))

(define (protected name wait) (fork (lambda () (unwind-protect (wait) (note name 'cleanup)))))
(define (stuck) (channel-get (make-channel)))

(check
 (join (fork car 1)) => (error "car: expected a pair, got 1")
 (let ((thread (fork raise 'boom))) (list (fate thread) (fate thread))) => (boom boom)
 (logged (note (fate (protected 'a (lambda () (yield) (raise 'boom)))))) => ((a cleanup) (boom))
 (fate (fork (lambda () (unwind-protect (raise 'first) (yield) (raise 'second))))) => second
 (fate (fork (lambda () (guard (object ((string? object) 'no)) (raise 'declined))))) => declined
 (fate (fork (lambda () (join (fork raise 'passed-on))))) => passed-on

 ;; `cancel` returns at once, whatever the thread waits for.
 (logged (let ((threads (list (protected 'getter stuck)
                              (protected 'putter (lambda () (channel-put! (make-channel) 1)))
                              (protected 'sleeper (lambda () (sleep 1000)))
                              (protected 'waiter wait-for-threads)
                              (protected 'runner (lambda () (do () (#f) (yield)))))))
           (for-each cancel threads)
           (note 'returned)
           (note (map fate threads))))
 => ((returned) (runner cleanup) (getter cleanup) (putter cleanup) (sleeper cleanup) (waiter cleanup)
     ((cancelled cancelled cancelled cancelled cancelled)))
 (let ((thread (fork values 'ended))) (cancel thread) (fate thread)) => ended
 (let ((thread (fork (lambda () (guard (object (#t (yield) 'survived)) (stuck))))))
   (cancel thread)
   (cancel thread)
   (fate thread))
 => survived
 (letrec ((thread (fork (lambda () (yield) (cancel thread) (note 'returned) (sleep 1000)))))
   (logged (note (fate thread))))
 => ((returned) (cancelled))
 ;; A cancelled waiter leaves its queue at once.
 (let* ((c (make-channel)) (a (fork channel-get c)) (b (fork channel-get c)))
   (cancel a)
   (channel-put! c 'item)
   (map fate (list a b)))
 => (cancelled item)
 (let* ((c (make-channel)) (a (fork channel-put! c 'a)) (b (fork channel-put! c 'b)))
   (cancel a)
   (channel-get c))
 => b
 ;; One that a channel has served already is cancelled at its next wait, so no value is lost or doubled.
 (logged (let* ((c (make-channel)) (getter (fork (lambda () (do () (#f) (note (channel-get c)))))))
           (channel-put! c 'first)
           (cancel getter)
           (fork channel-put! c 'next)
           (note (fate getter))))
 => ((first) (next) (cancelled))
 (logged (let* ((c (make-channel)) (putter (fork (lambda () (channel-put! c 1) (note 'put) (yield) (note 'wrong)))))
           (note (channel-get c))
           (cancel putter)
           (note (fate putter))))
 => ((1) (put) (cancelled))
 ;; Nobody joins this one, and the program still succeeds.
 (logged (cancel (protected 'unjoined stuck))) => ((unjoined cleanup))
 (map cancellation? (list 'cancelled (guard (e (#t e)) (error "cancelled")))) => (#f #f))

(define-syntax deadlocks? (syntax-rules () ((_ form) (guard (e (#t (deadlock? e))) form 'no))))

(check
 (stuck) => (error "deadlock: every thread is waiting for another")
 (deadlocks? (channel-put! (make-channel) 1)) => #t
 (deadlocks? (error "deadlock")) => #f
 (letrec ((a (fork (lambda () (yield) (yield) (join b)))) (b (fork (lambda () (yield) (join a)))))
   (let ((found? (deadlocks? (wait-for-threads))))
     (cancel a)
     (list found? (fate b))))
 => (#t cancelled)
 ;; A sleeper may yet help, but not once it is cancelled.
 (let ((c (make-channel))) (fork (lambda () (sleep 0.01) (channel-put! c 'help))) (channel-get c))
 => help
 (begin (cancel (fork sleep 1000)) (deadlocks? (stuck))) => #t
 ;; The first thread no longer waits on the channel, and the others go on waiting.
 (let* ((c (make-channel)) (d (make-channel)) (other (fork channel-get d)))
   (deadlocks? (channel-get c))
   (fork channel-put! c 'kept)
   (channel-put! d (channel-get c))
   (join other))
 => kept)

(report)
