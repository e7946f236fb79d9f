;;; Waiting for input and sockets. The procedures on ports know nothing of threads: when a stream is
;;; not ready, the runtime calls `retry-when-ready` in place of the primitive.
;;;
;;; Waiting captures the thread's frames, although the optimiser assumes that no primitive captures.
;;; That is harmless: a thread's slices are resumed only once, so no frame ever runs twice.

;; Until this is called, a read of a pipe or a terminal holds up the process.
(define (wait-for-input-patiently!) (%set-blocked-hook! retry-when-ready))

(define (retry-when-ready event primitive arguments)
  (unless (and (pinned-by-host?) (%block-until event)) (wait-for never (event-queue event) #f))
  (apply primitive arguments))

;; Whether the running thread cannot be parked, because it holds the frame of a host function that is
;; not suspendable. The first thread always can, since it waits without leaving the stack.
(define (pinned-by-host?)
  (let ((base (and crossing-hook (thread-base)))) (and base (not (can-capture? base)))))

;;; Listeners

(define listener-type (%make-record-type 'listener #f))
(define (make-listener socket port) (%record listener-type socket port))
(define (tcp-listener? object) (%record? object listener-type))
(define (listener-socket listener) (%record-ref listener listener-type 0 'listener-socket))
(define (listener-port listener) (%record-ref listener listener-type 1 'listener-port))

;; Takes an input port or a listener. Gives #f if reading one byte or character, or accepting, would
;; not wait. Otherwise gives an event for `event-queue`, which says when to ask again.
(define (input-event object)
  (%input-event (if (tcp-listener? object) (listener-socket object) object)))
