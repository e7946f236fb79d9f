;;; Stopping the threads of one group, while the others go on.
;;;
;;; Each runs its cleanups, as at the end of a program (see `ending.scm`). Nobody waits for that, so
;;; those cleanups go on in later turns, and what remains of them after `patience` is dropped.

;; A dummy for each stopped group that had members, oldest first. Its `value` is the group.
(define stopped-groups (make-queue))

(define (stop-group! group)
  (seldom-called)
  (unless (group-expiry group)
    (let ((leader (group-leader group)) (dummy (make-thread #t)))
      (set-group-expiry! group (+ (current-jiffy) patience))
      (when (held-if-any group) (release! (held-if-any group)))
      (when (and leader (not (thread-badge leader)) (not (symbol? (thread-resume leader))))
        (stop! leader))
      (when (has-members? group)
        (set-thread-value! dummy group)
        (enqueue! stopped-groups dummy)
        (for-each-member stop-after-cleanup! group)))))

;; The common group tracks only the threads that have cleanups. Those that wait for the outside world
;; are found here. Any other is stopped when it is next come upon: see `stop-if-cancelled!`.
(define (stop-common-group!)
  (seldom-called)
  (let ((group common-group))
    (set! common-group (make-group #f #f))
    (set-thread-group! first-thread common-group)
    (set-thread-group! watcher common-group)
    (stop-group! group)
    (for-each (lambda (thread)
                (when (and thread (eq? (thread-group thread) group) (not (thread-badge thread)))
                  (stop! thread)))
              (append (map (lambda (alarm) (alarm-thread alarm)) (vector->list alarms 0 alarm-count))
                      (vector->list awaiting)))))

(define (admit-stopped thread group)
  (seldom-called)
  (cond ((> (current-jiffy) (group-expiry group)) (drop-late-thread! thread) (run-next))
        (else (run-while-ending thread))))

;; Ends a thread that is not running, and runs none of its cleanups.
(define (drop-thread! thread)
  (unless (symbol? (thread-resume thread))
    (give-back! thread)
    (after-waiting thread)
    (end-thread! thread 'raised (make-failure (cancellation) #f))))

;; The host hears of a cleanup that is lost to `patience`.
(define (drop-late-thread! thread)
  (when (and (thread? (thread-badge thread)) (> (group-expiry (thread-group thread)) 0))
    (let ((error (make-error-object 'general "its cleanup did not end within three seconds" '())))
      (noted thread (make-failure error '()))))
  (drop-thread! thread))

(define (drop-group! group)
  (seldom-called)
  (set-group-expiry! group 0)
  (when (group-leader group) (drop-thread! (group-leader group)))
  (for-each-member drop-thread! group))

;; When the next group expires that still has members, or #f.
(define (next-expiry)
  (let ((dummy (queue-front stopped-groups)))
    (cond ((not dummy) #f)
          ((has-members? (thread-value dummy)) (group-expiry (thread-value dummy)))
          (else (unlink! dummy) (next-expiry)))))

(define (drop-expired!)
  (let ((expiry (next-expiry)))
    (when (and expiry (<= expiry (current-jiffy)))
      (let ((dummy (queue-front stopped-groups)))
        (for-each-member drop-late-thread! (thread-value dummy))
        (drop-group! (thread-value dummy))
        (unlink! dummy))
      (drop-expired!))))
