;;; Whose a thread is. A new thread joins its parent's group.
;;;
;;; A program has only the common group. A host's task has a group of its own, which runs only when
;;; the host gives it a turn (see `tasks.scm`).

;; count          how many of its threads have not ended, apart from its leader
;; leader         the thread that a task began with, or #f
;; limit          the host's time limit for each of its turns, in microseconds, or #f
;; slice          how long one of its turns may compute before it is paused, likewise
;; expiry         #f, or once its threads have been told to stop, when those that remain are dropped
;; members        a queue of the badges of the threads that it keeps track of. See `cleanups.scm`
;; last-standing  a queue of the threads that wait for `count` to reach zero
;; held           a queue of the threads that are ready, and wait for the task's turn
;;
;; Most tasks need none of those queues, so each is #f until it is asked for.
(define group-type (%make-record-type 'group #f))

(define-fields group-type
  (0 group-count set-group-count!)
  (1 group-leader set-group-leader!)
  (2 group-expiry set-group-expiry!)
  (3 members-if-any set-members!)
  (4 last-standing-if-any set-last-standing!)
  (5 held-if-any set-held!)
  (6 group-limit)
  (7 group-slice))

(define (make-group limit slice) (%record group-type 0 #f #f #f #f #f limit slice))

(define common-group (make-group #f #f))

(define-syntax define-queue-field
  (syntax-rules ()
    ((_ name getter setter)
     (define (name group)
       (out-of-line)
       (unless (getter group) (setter group (make-queue)))
       (getter group)))))

(define-queue-field group-members members-if-any set-members!)
(define-queue-field group-last-standing last-standing-if-any set-last-standing!)
(define-queue-field group-held held-if-any set-held!)

(define (has-members? group) (and (members-if-any group) (queue-front (members-if-any group)) #t))

(define (for-each-member visit group)
  (let ((members (group-members group)))
    (let next ((badge (thread-next members)))
      (unless (eq? badge members)
        (let ((later (thread-next badge)))
          (visit (thread-value badge))
          (next later))))))

(define (wait-for-threads)
  (let ((group (thread-group current-thread)))
    (cond ((eq? (group-count group) 0) (nothing))
          (has-limits? (wait-or-retry (group-last-standing group) (nothing) (wait-for-threads)))
          (else (wait-in (group-last-standing group))))))

;; Whether anything could run if the current thread waited.
(define (other-threads?) (or turn-hook (> (group-count common-group) 0)))
