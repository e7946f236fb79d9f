;;; Channels. Getters wait only while the buffer is empty, and putters only while it is full.
;;;
;;; Once a put and a get have been matched, both return normally, even if one of their threads is
;;; cancelled before its next turn. If an interrupt or the end of the program keeps a getter from
;;; returning, `give-back!` puts the value back in the channel.

;; `room` is what is left of the capacity. It is negative only after `give-back!` has returned a
;; value to a full channel. `last` is the last pair of `buffer`.
(define channel-type (%make-record-type 'channel #f))

(define-fields channel-type
  (0 channel-room set-channel-room!)
  (1 channel-buffer set-channel-buffer!)
  (2 channel-last set-channel-last!)
  (3 channel-getters)
  (4 channel-putters)
  (5 channel-closed? set-channel-closed!))

(define make-channel
  (case-lambda
    (() (make-channel 0))
    ((capacity)
     (%record channel-type (checked-count 'make-channel capacity) '() #f
              (make-queue) (make-queue) #f))))

;; Evaluates the forms if the object is an ordinary channel, and `shared` if it is a shared one.
(define-syntax with-channel
  (syntax-rules ()
    ((_ (who object) shared form ...)
     (cond ((%record? object channel-type) form ...)
           (else (%seldom) (if (shared-channel? object) shared (expected who "a channel" object)))))))

(define (closed-channel-error) (make-error-object 'general "channel-put!: the channel is closed" '()))

;; Completes the put or get of a waiting thread, and makes the thread ready. `how` goes in the
;; thread's `wait` field (see `queues.scm`). If the wait had an alarm, the thread removes that itself.
(define-syntax serve!
  (syntax-rules ()
    ((_ thread how value)
     (begin (set-thread-wait! thread how)
            (set-thread-value! thread value)
            (bypass! thread)
            (enqueue! ready thread)
            (nothing)))))

(define-syntax buffer!
  (syntax-rules ()
    ((_ channel value)
     (let ((pair (cons value '())))
       (if (null? (channel-buffer channel))
           (set-channel-buffer! channel pair)
           (set-cdr! (channel-last channel) pair))
       (set-channel-last! channel pair)
       (set-channel-room! channel (- (channel-room channel) 1))
       (nothing)))))

(define-syntax take-offer!
  (syntax-rules ()
    ((_ putter) (let ((value (thread-value putter))) (serve! putter 'taken (nothing)) value))))

(define-syntax take-served!
  (syntax-rules ()
    ((_ thread)
     (let ((value (thread-value thread)))
       (set-thread-wait! thread #f)
       (set-thread-value! thread (nothing))
       value))))

(define (channel-put! channel value)
  (with-channel ('channel-put! channel) ((%if-reached put-shared) channel value)
    (cond ((first-waiter (channel-getters channel)) => (lambda (getter) (serve! getter channel value)))
          ((channel-closed? channel) (raise (closed-channel-error)))
          ((> (channel-room channel) 0) (buffer! channel value))
          (has-limits? (%seldom) (put-within-limits channel value))
          (else (pause park-offering (cons channel value))))))

(define (put-within-limits channel value)
  (out-of-line)
  (set-thread-value! current-thread value)
  (wait-or-retry (channel-putters channel) (nothing) (channel-put! channel value)))

;; Whether a put or a get would not wait.
(define (can-put? channel)
  (or (first-waiter (channel-getters channel)) (channel-closed? channel) (> (channel-room channel) 0)))

(define (can-get? channel)
  (or (pair? (channel-buffer channel)) (first-waiter (channel-putters channel)) (channel-closed? channel)))

(define (park-offering resume offer)
  (set-thread-value! current-thread (cdr offer))
  (park-in resume (channel-putters (car offer))))

;; This is inlined into its caller, so that it adds no frame for a switch of threads to copy.
(define (channel-get channel)
  (declare (inline))
  (let* ((value (get-or-wait channel)) (thread (as-thread current-thread)))
    (if (eq? (thread-wait thread) channel) (take-served! thread) value)))

(define (get-or-wait channel)
  (out-of-line)
  (with-channel ('channel-get channel) ((%if-reached get-shared) channel)
    (let ((putter (first-waiter (channel-putters channel))))
      (cond ((pair? (channel-buffer channel))
             (when (and putter (eq? (channel-room channel) 0)) (buffer! channel (take-offer! putter)))
             (unbuffer! channel))
            (putter (take-offer! putter))
            ((channel-closed? channel) (eof-object))
            (has-limits? (%seldom) (wait-or-retry (channel-getters channel) #f (get-or-wait channel)))
            (else (wait-in (channel-getters channel)))))))

;; For a thread whose get will never return. If a channel has already handed the thread a value, the
;; value goes back, and is the next to come out of that channel. A semaphore gets its count back.
(define (give-back! thread)
  (seldom-called)
  (let ((channel (thread-wait thread)))
    (when (semaphore? channel) (semaphore-post (take-served! thread)))
    (when (pair? channel) ((%if-reached give-back-parcel!) thread))
    (when (%record? channel channel-type)
      (let* ((getter (first-waiter (channel-getters channel)))
             (buffer (channel-buffer channel))
             (value (take-served! thread)))
        (cond (getter (serve! getter channel value))
              ((null? buffer) (buffer! channel value))
              (else (set-channel-buffer! channel (cons value buffer))
                    (set-channel-room! channel (- (channel-room channel) 1))
                    (nothing)))))))

;; Clears the pair that it removes. A dead pair in the old generation would otherwise keep every
;; later pair of the buffer alive through minor collections, and so have them all promoted.
(define (unbuffer! channel)
  (let* ((pair (channel-buffer channel)) (value (car pair)))
    (set-channel-buffer! channel (cdr pair))
    (set-channel-room! channel (+ (channel-room channel) 1))
    (set-car! pair #f)
    (set-cdr! pair '())
    value))

(define (channel-close! channel)
  (with-channel ('channel-close! channel) ((%if-reached close-shared) channel)
    (set-channel-closed! channel #t)
    (let dismiss ()
      (cond ((first-waiter (channel-getters channel))
             => (lambda (getter) (serve! getter channel (eof-object)) (dismiss)))
            ((first-waiter (channel-putters channel))
             => (lambda (putter) (signal! putter (closed-channel-error)) (dismiss)))))))
