;;; The threads that remain when the program ends.
;;;
;;; Each is stopped: it runs its cleanups and no handler, so it cannot carry on. One that is not in
;;; `with-cleanups` is stopped only if it comes to get a turn.

(define ending? #f)

(define (stop! thread)
  (seldom-called)
  (let ((badge (thread-badge thread)))
    (if (boolean? badge) (set-thread-badge! thread #t) (set-thread-signal! badge #f)))
  (signal! thread stop))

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
  ;; A sleeper would hide a deadlock.
  (do ((sleeping (vector->list alarms 0 alarm-count) (cdr sleeping))) ((null? sleeping))
    (stop-after-cleanup! (alarm-thread (car sleeping))))
  (stop-all stop-after-cleanup! (+ (current-jiffy) patience)))

;; To stop a thread again ends the cleanup that it waits in, and begins the next. A cleanup can
;; make more of its kind for ever, so that too has a deadline.
(define (stop-all how deadline)
  (seldom-called)
  (do ((badge (thread-next with-cleanups) (thread-next badge))) ((eq? badge with-cleanups))
    (how (thread-value badge)))
  (yield)
  (let wait ((now (current-jiffy)))
    (cond ((or (not (queue-front with-cleanups)) (> now (+ deadline patience))))
          ((or (> now deadline) (deadlocked?)) (stop-all stop! deadline))
          (else (wait-until (+ now glance) last-standing) (wait (current-jiffy))))))

(define (deadlocked?)
  (and (not (earliest-alarm))
       (let ((front (queue-front ready)))
         (or (not front) (and (eq? front watcher) (eq? (thread-next watcher) ready))))))
