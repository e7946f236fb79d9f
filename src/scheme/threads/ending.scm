;;; The threads that remain when the program ends.
;;;
;;; Each is stopped: it runs its cleanups and no handler, so it cannot carry on. Only those that have
;;; waited inside a winder are kept track of. Any other can be collected while it waits, and is
;;; stopped only if it comes to get a turn.

;; A thread stands in one queue at most, so in this one its badge stands for it.
(define with-cleanups (make-queue))

(define ending? #f)

(define (note-cleanups!)
  (out-of-line)
  (when (find-mark winder-tag)
    (let ((badge (make-thread #t)))
      (%set-final-hook! (lambda () (run-entry stop-threads)))
      (set-thread-value! badge current-thread)
      (enqueue! with-cleanups badge)
      (set-thread-badge! current-thread badge)
      (nothing))))

(define (stop! thread)
  (out-of-line)
  (unless (thread-badge thread) (set-thread-badge! thread #t))
  (signal! thread stop))

(define (stop-this-thread signal)
  (define outcome (make-failure (cancellation) '()))
  (define (complain object)
    (unless (cancellation? object) (with-failure object (lambda (failure) (set! outcome failure)))))
  (unwind-for-good complain (lambda () (leave-thread outcome))))

;; In jiffies: how long the cleanups may wait, all told, and how often to look for a deadlock.
(define patience 3000000)
(define glance 5000)

;; To stop a thread again ends the cleanup that it waits in, and begins the next. A cleanup can
;; make more of its kind for ever, so that too has a deadline.
(define (stop-threads)
  (define deadline (+ (current-jiffy) patience))
  (define (stop-all)
    (do ((badge (thread-next with-cleanups) (thread-next badge))) ((eq? badge with-cleanups))
      (stop! (thread-value badge)))
    (yield)
    (wait))
  (define (wait)
    (let ((now (current-jiffy)))
      (cond ((or (not (queue-front with-cleanups)) (> now (+ deadline patience))))
            ((or (> now deadline) (deadlocked?)) (stop-all))
            (else (wait-until (+ now glance) last-standing) (wait)))))
  (take-over! (cancellation))
  (resume-watching!)
  (set! ending? #t)
  ;; A sleeper would hide a deadlock.
  (do () ((not (earliest-alarm))) (stop! (alarm-thread (earliest-alarm))))
  (stop-all))

(define (deadlocked?)
  (and (not (earliest-alarm))
       (let ((front (queue-front ready)))
         (or (not front) (and (eq? front watcher) (eq? (thread-next watcher) ready))))))
