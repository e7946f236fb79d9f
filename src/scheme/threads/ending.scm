;;; The threads that remain when the program ends.
;;;
;;; Each such thread is stopped: it runs its cleanups but no exception handler, so it cannot carry
;;; on. A thread that is not tracked has no cleanup to run, and is stopped only if it
;;; gets a turn.

(define ending? #f)

(define (stop! thread)
  (seldom-called)
  (let ((badge (thread-badge thread)))
    (if (boolean? badge) (set-thread-badge! thread #t) (set-thread-signal! badge #f)))
  (signal! thread stop))

(define (run-while-ending thread)
  (seldom-called)
  (unless (thread-badge thread) (stop! thread))
  (run-signalled thread))

(define (stop-after-cleanup! thread)
  (if (and (thread? (thread-badge thread)) (in-cleanup? thread))
      (set-thread-signal! (thread-badge thread) stop)
      (stop! thread)))

(define (stop-this-thread signal)
  (define outcome (make-failure (cancellation) '()))
  (define (complain object)
    (unless (cancellation? object) (with-failure object (lambda (failure) (set! outcome failure)))))
  (unwind-for-good complain (lambda () (leave-thread outcome))))

;; In jiffies: how long the cleanups may wait, all told, and how often to look for a deadlock.
(define patience 3000000)
(define glance 5000)

(define (stop-threads)
  (seldom-called)
  (take-over! (cancellation))
  (resume-watching!)
  (set! ending? #t)
  (set! turn-hook run-while-ending)
  ;; Stop every thread that has an alarm, since `deadlocked?` is false while any alarm remains.
  (do ((sleeping (vector->list alarms 0 alarm-count) (cdr sleeping))) ((null? sleeping))
    (stop-after-cleanup! (alarm-thread (car sleeping))))
  (stop-all stop-after-cleanup! (+ (current-jiffy) patience)))

;; Applies `how` to each thread that is tracked, and waits for them all to end. After a deadlock
;; or the deadline, the threads are stopped again, which aborts the cleanup that each waits in and
;; begins its next. A cleanup can add new cleanups for ever, so this gives up `patience` after the
;; deadline.
(define (stop-all how deadline)
  (seldom-called)
  (for-each-member how common-group)
  (yield)
  (let wait ((now (current-jiffy)))
    (cond ((or (not (has-members? common-group)) (> now (+ deadline patience))))
          ((or (> now deadline) (deadlocked?)) (stop-all stop! deadline))
          (else (wait-with (+ now glance) (group-last-standing common-group) #f)
                (wait (current-jiffy))))))

(define (deadlocked?) (and (not (earliest-alarm)) (none-ready?)))

(define (none-ready?)
  (let ((front (queue-front ready)))
    (or (not front) (and (eq? front watcher) (eq? (thread-next watcher) ready)))))
