;;; Waits that can end in more ways than one: by a deadline of their own, or by a limit around them.

;; Waits in a queue. `deadline` is #f for no alarm. `give-up` is #f, or a thunk to call if the wait ends
;; and the thread has not been served. Gives #f if the deadline came first.
(define (wait-with deadline queue give-up)
  (out-of-line)
  (let ((alarm (and deadline (make-alarm deadline give-up))))
    (pause (lambda (resume queue)
             (when turn-hook (shed-cancelled! queue))
             (cond ((thread-signal current-thread) (when give-up (give-up)))
                   (alarm (add-alarm! alarm current-thread)))
             (stand-in! queue resume (or alarm give-up #t))
             (when alarm (start-watching!))
             (run-next))
           queue)
    (cond ((not alarm) #t)
          ((thread-wait current-thread) (when (is-set? alarm) (remove-alarm! alarm)) #t)
          (else (and (thread-value current-thread) #t)))))

;; As `wait-with`, but a limit may end the wait too. That raises, or else pauses the computation and later
;; gives the symbol `paused`, upon which the caller must begin again.
(define (wait-for deadline queue give-up)
  (declare (inline))
  (if has-limits?
      ((%if-reached wait-within-limits) deadline queue give-up)
      (wait-with deadline queue give-up)))

;; For use when `has-limits?`. Waits with no deadline of its own, and then evaluates `woken` or `again`.
(define-syntax wait-or-retry
  (syntax-rules ()
    ((_ queue woken again)
     (if (eq? ((%if-reached wait-within-limits) #f queue #f) 'paused) again woken))))
