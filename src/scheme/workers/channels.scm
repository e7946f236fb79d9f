;;; Shared channels. Each operation on one is a `sync`. `runtime/workers/channel.rs` is the other side.
;;;
;;; A thread that waits has one more proxy (see `threads/events.scm`), for a ticket that stands for all its
;;; shared options. Another worker may serve the ticket at any moment. So whatever else would end the wait
;;; first withdraws the ticket, and gives way if that comes too late.

(define shared-channel-type (%make-record-type 'shared-channel #f))
(define-fields shared-channel-type (0 channel-core))

(define make-shared-channel
  (case-lambda
    (() (make-shared-channel 0))
    ((capacity)
     (needs get-shared) (needs put-shared) (needs close-shared) (needs make-offer)
     (needs attempt-shared) (needs wait-with-ticket) (needs retract!) (needs give-back-parcel!)
     (%record shared-channel-type (%make-channel (checked-count 'make-shared-channel capacity))))))

(define (get-shared channel) (choose (list (list channel)) #f #f))

(define (put-shared channel value)
  (choose (list (list (make-offer 'channel-put! (make-put-event channel value)))) #f #f)
  (nothing))

(define (close-shared channel) (%close-channel (channel-core channel)))

;; A put event during one `sync`, with the copy of its value.
(define offer-type (%make-record-type 'offer #f))
(define-fields offer-type (0 offer-event) (1 offer-core) (2 offer-parcel))

(define (make-offer who event)
  (let ((core (channel-core (put-event-channel event))))
    (%record offer-type event core (parcel-of who (put-event-value event) core))))

(define-syntax shared-channel? (syntax-rules () ((_ object) (%record? object shared-channel-type))))
(define-syntax shared-event?
  (syntax-rules () ((_ event) (or (shared-channel? event) (%record? event offer-type)))))

;; As `attempt`.
(define (attempt-shared event)
  (if (shared-channel? event)
      (let ((parcel (%try-get (channel-core event))))
        (cond ((not parcel) not-ready) ((eof-object? parcel) parcel) (else (open-parcel parcel))))
      (let ((gone? (%try-put (offer-core event) (offer-parcel event))))
        (cond ((not gone?) not-ready)
              ((eof-object? gone?) (raise (closed-channel-error)))
              (else (offer-event event))))))

;; As `wait-for` in the queue `choice`, but if a shared option has happened, gives a thunk that finishes it.
;; Until then the ticket is the `origin` of the choice.
(define (wait-with-ticket deadline choice options others)
  (let* ((thread current-thread)
         (shared (shared-options options))
         (enlisted (%enlist (enlisted-forms shared)))
         (ticket (car enlisted))
         (proxies (add-proxy! (event-queue (cdr enlisted)) choice #f others)))
    (define (give-up)
      (withdraw! proxies)
      ;; A thread that is in no queue is not going to return from its wait.
      (if (and (%withdraw ticket #f) (not (eq? (thread-next thread) thread)))
          (set-thread-wait! thread enlisted)
          (%abandon ticket)))
    (set-thread-origin! choice ticket)
    (let* ((outcome (wait-for (or deadline never) choice give-up)) (served (%settle ticket)))
      (withdraw! proxies)
      (cond (served (set-thread-wait! thread #f)
                    (lambda () (finish-shared (list-ref shared (car served)) (cdr served))))
            (else outcome)))))

(define (shared-options options)
  (cond ((null? options) '())
        ((shared-event? (caar options)) (cons (car options) (shared-options (cdr options))))
        (else (shared-options (cdr options)))))

(define (enlisted-forms options)
  (if (null? options)
      '()
      (let ((event (caar options)))
        (cons (if (shared-channel? event) (channel-core event) (cons (offer-core event) (offer-parcel event)))
              (enlisted-forms (cdr options))))))

(define (finish-shared option parcel)
  (finish-option option (if parcel (open-parcel parcel) (offer-event (car option)))))

;; For a channel or a semaphore of this worker that may be about to serve the thread. Gives whether it can.
;; In case it then does not, the thread is woken to choose afresh.
(define (retract! ticket) (not (%withdraw ticket #t)))

;; For `give-back!`.
(define (give-back-parcel! thread)
  (%abandon (car (thread-wait thread)))
  (set-thread-wait! thread #f))
