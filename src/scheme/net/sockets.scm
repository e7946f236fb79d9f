;;; TCP. The procedures on ports know nothing of threads: when a socket is not ready, the runtime
;;; calls `retry-when-ready` in place of the primitive.
;;;
;;; Waiting captures the thread's frames, although the optimiser assumes that no primitive captures.
;;; That is harmless: a thread's slices are resumed only once, so no frame ever runs twice.

(define (retry-when-ready event primitive arguments)
  (if (wait-until (current-deadline) (event-queue event)) (apply primitive arguments) (time-out)))

(define (time-out) (raise-error 'timeout "timed out while waiting for a socket" '()))

;; The payload is the deadline. Unlike a parameter, it is not passed on to new threads.
(define timeout-tag (list 'timeout))

(define (current-deadline)
  (let ((place (find-mark timeout-tag))) (if place (place-payload place) never)))

(define (call-with-timeout seconds thunk)
  (check-procedures 'call-with-timeout thunk)
  (let ((deadline (deadline-after 'call-with-timeout seconds)) (outer (find-mark timeout-tag)))
    (with-mark timeout-tag (if outer (min deadline (place-payload outer)) deadline) (thunk))))

(define (timeout? object) (error-of-kind? 'timeout object))

(define (binary-content? who content)
  (case content
    ((textual) #f)
    ((binary) #t)
    (else (expected who "the symbol textual or binary" content))))

;;; Listeners

(define listener-type (%make-record-type 'listener #f))
(define (make-listener socket port) (%record listener-type socket port))
(define (tcp-listener? object) (%record? object listener-type))
(define (listener-socket listener) (%record-ref listener listener-type 0 'listener-socket))
(define (listener-port listener) (%record-ref listener listener-type 1 'listener-port))

(define (checked-listener who object)
  (if (tcp-listener? object) object (expected who "a listener" object)))

(define tcp-listen
  (case-lambda
    ((port) (tcp-listen port "127.0.0.1"))
    ((port host)
     (%set-blocked-hook! retry-when-ready)
     (let ((bound (%tcp-listen host port))) (make-listener (car bound) (cdr bound))))))

(define (tcp-listener-port listener) (listener-port (checked-listener 'tcp-listener-port listener)))

(define tcp-accept
  (case-lambda
    ((listener) (tcp-accept listener 'textual))
    ((listener content)
     (accept-patiently (listener-socket (checked-listener 'tcp-accept listener))
                       (binary-content? 'tcp-accept content)
                       0.01))))

;; With no descriptor to spare, clients stay queued until another thread has let go of one. Each
;; attempt costs a collection, so the pause between them doubles, up to a second.
(define (accept-patiently socket binary? seconds)
  (guard (error ((and (file-error? error) (other-threads?) (%lacks-descriptors?))
                 (let ((deadline (current-deadline)) (next (deadline-after 'tcp-accept seconds)))
                   (wait-until (min deadline next) sleepers)
                   (when (<= deadline next) (time-out))
                   (accept-patiently socket binary? (min (* 2 seconds) 1)))))
    (%unpack (%tcp-accept socket binary?))))

(define (tcp-close object) (%tcp-close (if (tcp-listener? object) (listener-socket object) object)))

;;; Connecting

(define tcp-connect
  (case-lambda
    ((host port) (tcp-connect host port 'textual))
    ((host port content)
     (%set-blocked-hook! retry-when-ready)
     (let ((binary? (binary-content? 'tcp-connect content)))
       (let try ((addresses (%tcp-addresses host port)))
         (if (null? (cdr addresses))
             (connect-to (car addresses) binary?)
             (guard (error ((file-error? error) (try (cdr addresses))))
               (connect-to (car addresses) binary?))))))))

(define (connect-to address binary?)
  (let-values (((in out) (%unpack (%tcp-connect address binary?))))
    (let ((established? #f))
      (unwind-protect (begin (%tcp-established in) (set! established? #t))
        (unless established? (%tcp-close in))))
    (values in out)))
