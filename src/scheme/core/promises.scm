;;; Promises. The state says what the content is:
;;;
;;;   forced    the values, packed
;;;   delayed   a thunk that gives the value
;;;   chained   a thunk that gives another promise
;;;   merged    the promise that has taken over this one's work
;;;
;;; When a chained promise is forced, it takes over the state and content of the promise that its
;;; thunk gives. So a chain of any length is forced in constant space.

(define-record-type promise
  (new-promise state content)
  promise?
  (state promise-state set-promise-state!)
  (content promise-content set-promise-content!))

(define-syntax delay
  (syntax-rules ()
    ((_ expression) (new-promise 'delayed (lambda () expression)))))

(define-syntax delay-force
  (syntax-rules ()
    ((_ expression) (new-promise 'chained (lambda () expression)))))

(define (make-promise object)
  (if (promise? object) object (new-promise 'forced object)))

(define (change-promise! target state content)
  (set-promise-state! target state)
  (set-promise-content! target content))

(define (promise-in-charge start)
  (if (eq? (promise-state start) 'merged) (promise-in-charge (promise-content start)) start))

(define (merge-promise! owner successor)
  (unless (promise? successor) (expected 'delay-force "a promise" successor))
  (let ((successor (promise-in-charge successor)))
    (unless (eq? successor owner)
      (change-promise! owner (promise-state successor) (promise-content successor))
      (unless (eq? (promise-state successor) 'forced)
        (change-promise! successor 'merged owner)))))

(define (force object)
  (if (promise? object)
      (let ((state (promise-state object)) (content (promise-content object)))
        (case state
          ((forced) (%unpack content))
          ((merged) (force content))
          (else
           ;; The thunk may force this promise itself, or return twice. The first value stands.
           (let* ((result (%pack (content))) (owner (promise-in-charge object)))
             (cond ((eq? (promise-state owner) 'forced))
                   ((eq? state 'delayed) (change-promise! owner 'forced result))
                   (else (merge-promise! owner result) (poll-if-due)))
             (force owner)))))
      object))
