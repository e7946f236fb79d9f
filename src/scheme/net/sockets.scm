;;; TCP. `threads/outside.scm` parks a thread whose socket is not ready.

(define (addresses-of who host port)
  (wait-for-input-patiently!)
  (%tcp-addresses who (%tcp-lookup who host port)))

(define (binary-content? who content)
  (case content
    ((textual) #f)
    ((binary) #t)
    (else (expected who "the symbol textual or binary" content))))

;;; Listeners

(define (checked-listener who object)
  (if (tcp-listener? object) object (expected who "a listener" object)))

(define tcp-listen
  (case-lambda
    ((port) (tcp-listen port "127.0.0.1"))
    ((port host)
     (let ((bound (%tcp-listen (addresses-of 'tcp-listen host port))))
       (make-listener (car bound) (cdr bound))))))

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
                 (sleep seconds)
                 (accept-patiently socket binary? (min (* 2 seconds) 1))))
    (%unpack (%tcp-accept socket binary?))))

(define (tcp-close object) (%tcp-close (if (tcp-listener? object) (listener-socket object) object)))

;;; Connecting

(define tcp-connect
  (case-lambda
    ((host port) (tcp-connect host port 'textual))
    ((host port content)
     (let ((binary? (binary-content? 'tcp-connect content)))
       (let try ((addresses (addresses-of 'tcp-connect host port)))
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
