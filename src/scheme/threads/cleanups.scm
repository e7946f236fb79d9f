;;; The threads that have cleanups to run or to finish, so that the end of the program can find them.
;;;
;;; A thread is tracked only from when it waits inside a winder or a cleanup until it has left them
;;; all. Any other thread can be collected while it waits. A task tracks all of its threads, so that
;;; stopping them needs no search.

;; A thread can be in only one queue, so a group's members are a dummy thread for each, called its
;; badge. The badge's `value` is the real thread. The badge's `signal` is `stop` if the thread must
;; be stopped as soon as its current cleanup finishes.
(define (track! thread)
  (out-of-line)
  (let ((badge (make-thread #t)) (members (group-members (thread-group thread))))
    (set-thread-value! badge thread)
    (enqueue! members badge)
    (set-thread-badge! thread badge)
    (nothing)))

;; In any thread but the first, a cleanup runs above a mark with this tag.
(define cleanup-tag (list 'cleanup))

(define (note-cleanups!)
  (out-of-line)
  (when (or (find-mark winder-tag) (find-mark cleanup-tag))
    (%set-final-hook! (lambda () (run-entry stop-threads)))
    (track! current-thread)))

;; The `cleanup-hook`.
(define (run-cleanup thunk)
  (cond ((eq? current-thread first-thread) (call-winder-thunk thunk))
        (else (with-mark cleanup-tag #f (call-winder-thunk thunk))
              (let* ((thread current-thread) (badge (thread-badge thread)))
                (cond ((or (boolean? badge) (find-mark cleanup-tag)))
                      ((thread-signal badge) (stop! thread))
                      ((or ending? (not (eq? (thread-group thread) common-group)) (find-mark winder-tag)))
                      (else (unlink! badge) (set-thread-badge! thread #f)))))))

;; Whether a thread, which must not be the running one, is paused in the middle of a cleanup.
(define (in-cleanup? thread)
  (let search ((slices (and (pair? (thread-resume thread)) (unbundle-all (thread-resume thread)))))
    (and (pair? slices) (or (eq? (slice-tag (car slices)) cleanup-tag) (search (cdr slices))))))

;; Pauses a thread that has a pending signal and is inside a cleanup. The signal is set aside
;; meanwhile, so that it does not cut the cleanup short, and is raised at a wait outside the
;; cleanup.
(define (pause-in-cleanup base park x)
  (out-of-line)
  (let* ((thread current-thread) (signal (thread-signal thread)))
    (set-thread-signal! thread #f)
    (lift-to base park x)
    (unless (thread-signal thread) (set-thread-signal! thread signal))))
