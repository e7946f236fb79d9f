;;; Waiting for a host's future. The host keeps the future under a number, and this keeps the thread.

;; The host's procedures:
;;
;;   (adopt-future number)   it has been polled for the task whose turn it is, but is not that task's
;;   (drop-future number)    does nothing if there is none
;;   (refuse-future number)  raises the error for a call from the host, which cannot wait
(define adopt-future #f)
(define drop-future #f)
(define refuse-future #f)

(define (connect-futures! adopt drop refuse)
  (set! refuse-future refuse)
  (set! adopt-future adopt)
  (set! drop-future drop))

;; The thread that waits for each future, or #f.
(define awaiting (make-vector 16 #f))
(define awaiters (make-queue))

(define (awaiter number) (and (< number (vector-length awaiting)) (vector-ref awaiting number)))

;; The number of a future whose thread has yet to wait for it, or was kept from that by an error.
(define unparked #f)

(define (drop-unparked!)
  (seldom-called)
  (let ((number unparked))
    (set! unparked #f)
    (drop-future number)))

;; An async function calls this in its tail position. The thread is woken with a list of one value, or
;; else with a procedure that gives several or raises.
(define (wait-for-future number)
  (when unparked (drop-unparked!))
  (set! unparked number)
  (when (eq? current-thread first-thread) (refuse-future number))
  (let ((deadline (and has-limits? ((%if-reached first-deadline) 'awaiting))))
    (if deadline
        (pause (lambda (resume number) (park-for-future resume number deadline)) number)
        (pause (lambda (resume number) (park-for-future resume number #f)) number)))
  (let* ((thread current-thread) (outcome (thread-value thread)))
    (set-thread-value! thread (nothing))
    (cond ((pair? outcome) (car outcome))
          (outcome (outcome))
          (else (time-out)))))

(define (park-for-future resume number deadline)
  (let* ((thread current-thread) (group (thread-group thread)))
    (define (give-up)
      (when (eq? (awaiter number) thread)
        (vector-set! awaiting number #f)
        (drop-future number)))
    (cond ((thread-signal thread) (drop-unparked!) (stand-in! ready resume #f))
          (else
           (when (and guest (or (not (eq? group guest)) (group-expiry group))) (adopt-future number))
           (let grow ()
             (when (>= number (vector-length awaiting))
               (set! awaiting (doubled awaiting))
               (grow)))
           (set! unparked #f)
           (vector-set! awaiting number thread)
           (let ((alarm (and deadline (make-alarm deadline give-up))))
             (when alarm (add-alarm! alarm thread))
             (stand-in! awaiters resume (or alarm give-up))
             (when alarm (start-watching!))))))
  (run-next))

;; Each element of `outcomes` is a pair of a future's number, which is free again, and its outcome.
(define (deliver! outcomes)
  (do ((outcomes outcomes (cdr outcomes))) ((null? outcomes))
    (let ((thread (awaiter (caar outcomes))))
      (when thread
        (vector-set! awaiting (caar outcomes) #f)
        (wake! thread (cdar outcomes))))))

;; An interrupt can come between any two steps of keeping a future, or of dropping it.
(define (drop-unwanted-futures! count)
  (seldom-called)
  (set! unparked #f)
  (do ((number 0 (+ number 1))) ((= number count))
    (let ((thread (awaiter number)))
      (unless (and thread (will-give-up? thread))
        (when thread (vector-set! awaiting number #f))
        (drop-future number)))))

(define (will-give-up? thread)
  (let ((wait (thread-wait thread))) (procedure? (if (%record? wait alarm-type) (alarm-give-up wait) wait))))
