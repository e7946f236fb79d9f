;;; Time limits on waiting.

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
