;;; Waiting for a host's future. The host keeps the future under a number, and this keeps the thread.

;; The host's procedures. The first two take the future that an async function has just made.
;;
;;   (poll-future whose)    gives its values if it is ready, or else calls `wait-for-future`.
;;                          `whose` is #t in the task that has the turn, #f in any other thread, and
;;                          () in a call from the host, which cannot wait
;;   (keep-future)          gives its number
;;   (drop-future number)   does nothing if there is none
(define poll-future #f)
(define keep-future #f)
(define drop-future #f)

(define (connect-futures! poll keep drop)
  (set! poll-future poll)
  (set! keep-future keep)
  (set! drop-future drop))

;; The thread that waits for each future, or #f.
(define awaiting (make-vector 16 #f))
(define awaiters (make-queue))

;; An async function calls this in its tail position.
(define (await-host)
  (let ((group (thread-group current-thread)))
    (poll-future (if (eq? current-thread first-thread)
                     '()
                     (and (eq? group guest) (not (group-expiry group)))))))

;; The thread is woken with its outcome: a list of one value, or else a procedure that gives several or
;; raises.
(define (wait-for-future)
  (pause park-for-future #f)
  (let* ((thread current-thread) (outcome (thread-value thread)))
    (set-thread-value! thread (nothing))
    (if (pair? outcome) (car outcome) (outcome))))

(define (park-for-future resume unused)
  (if (thread-signal current-thread)
      (stand-in! ready resume #f)
      (let ((number (keep-future)))
        (when (>= number (vector-length awaiting)) (set! awaiting (doubled awaiting)))
        (vector-set! awaiting number current-thread)
        (stand-in! awaiters resume (lambda () (vector-set! awaiting number #f) (drop-future number)))))
  (run-next))

;; Each element of `outcomes` is a pair of a future's number and its outcome.
(define (deliver! outcomes)
  (do ((outcomes outcomes (cdr outcomes))) ((null? outcomes))
    (let ((thread (vector-ref awaiting (caar outcomes))))
      (when thread (wake! thread (cdar outcomes))))))

;; An interrupt can come between any two steps of keeping a future, or of dropping it.
(define (drop-unwanted-futures!)
  (seldom-called)
  (drop-future (vector-length awaiting))
  (do ((number 0 (+ number 1))) ((= number (vector-length awaiting)))
    (let ((thread (vector-ref awaiting number)))
      (unless (and thread (procedure? (thread-wait thread)))
        (vector-set! awaiting number #f)
        (drop-future number)))))
