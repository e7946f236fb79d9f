;;; The threads that have cleanups to run or to finish, so that the end of the program can find them.
;;;
;;; Only one that waits inside a winder or a cleanup is kept track of, until it has left them all.
;;; Any other can be collected while it waits.

;; A thread stands in one queue at most, so in this one its badge stands for it. The badge's value is
;; the thread, and its signal is `stop` if that is due once a cleanup has finished.
(define with-cleanups (make-queue))

;; Of the mark that a cleanup runs above, in any thread but the first.
(define cleanup-tag (list 'cleanup))

(define (note-cleanups!)
  (out-of-line)
  (when (or (find-mark winder-tag) (find-mark cleanup-tag))
    (let ((badge (make-thread #t)))
      (%set-final-hook! (lambda () (run-entry stop-threads)))
      (set-thread-value! badge current-thread)
      (enqueue! with-cleanups badge)
      (set-thread-badge! current-thread badge)
      (nothing))))

;; The `cleanup-hook`.
(define (run-cleanup thunk)
  (cond ((eq? current-thread first-thread) (thunk))
        (else (with-mark cleanup-tag #f (thunk))
              (let* ((thread current-thread) (badge (thread-badge thread)))
                (cond ((or (boolean? badge) (find-mark cleanup-tag)))
                      ((thread-signal badge) (stop! thread))
                      ((or ending? (find-mark winder-tag)))
                      (else (unlink! badge) (set-thread-badge! thread #f)))))))

;; For a thread that is not running.
(define (in-cleanup? thread)
  (let search ((slices (thread-resume thread)))
    (and (pair? slices) (or (eq? (slice-tag (car slices)) cleanup-tag) (search (cdr slices))))))

;; A signal that the thread already has in store is kept for a wait outside the cleanup.
(define (pause-in-cleanup base park x)
  (out-of-line)
  (let* ((thread current-thread) (signal (thread-signal thread)))
    (set-thread-signal! thread #f)
    (lift-to base park x)
    (unless (thread-signal thread) (set-thread-signal! thread signal))))
