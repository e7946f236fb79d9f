;;; Error objects, exception handlers and `guard`.

;; The kinds that primitives raise are in `runtime/failure.rs`.
(define-record-type error-object (make-error-object kind message irritants) error-object?
  (kind error-object-kind) (message error-object-message) (irritants error-object-irritants))

(define (error-of-kind? kind object)
  (and (error-object? object) (eq? (error-object-kind object) kind)))
(define (file-error? object) (error-of-kind? 'file object))
(define (read-error? object) (error-of-kind? 'read object))
(define (continuation-violation? object) (error-of-kind? 'violation object))

;; The optimiser may inline a clause of `handle` at its operation, where that `handle` and any
;; inside it are still on the stack. When a primitive fails in such a clause, the runtime passes
;; `hidden`: the number of innermost `handle` marks to hide while the error is raised.
(define raise-error
  (case-lambda
    ((kind message irritants) (raise (make-error-object kind message irritants)))
    ((kind message irritants hidden)
     (owe-hiding! (- hidden))
     (raise-error kind message irritants))))
(define (error message . irritants) (raise-error 'general message irritants))
(define (violation message . irritants) (raise-error 'violation message irritants))

(define (expected who what object)
  (error (string-append (symbol->string who) ": expected " what ", got") object))

(define (checked-procedure who object)
  (if (procedure? object) object (expected who "a procedure" object)))

;;; A handler is a mark. Its payload is a procedure, or for a `guard` a pair (see `guards.scm`).
;;; While a handler runs, a newer handler mark cancels it, so that a `raise` inside the handler goes
;;; to the next handler out. The payload of that mark is a number: how many handlers it cancels,
;;; counting the guards that did not match.

(define handler-tag (list 'handler))

(define (with-exception-handler handler thunk)
  (check-procedures 'with-exception-handler handler thunk)
  (with-passive-mark handler-tag handler (thunk)))

;; The place of the next handler in force, from the handler mark at `place` down, after passing
;; `count` of them. #f if there is none.
(define (handler-from place count)
  (let search ((place place) (count count))
    (define (below count) (search (find-mark-below place handler-tag) count))
    (and place
         (let ((payload (place-payload place)))
           (if (or (pair? payload) (procedure? payload))
               (if (eq? count 0) place (below (%fixnum+ count -1)))
               (recall (known (if (pair? place) '() (%mark-cache place)) past-key)
                 (search (finding-place known) count)
                 (below (%fixnum+ count payload))))))))

;; A mark that cancels handlers remembers the next one in force, or else handlers that each raise
;; again would take quadratic time.
(define past-key (list 'past))

(define (first-handler)
  (out-of-line)
  (let* ((newest (find-mark handler-tag)) (place (handler-from newest 0)))
    (unless (or (eq? place newest) (pair? newest))
      (recall (known (%mark-cache newest) past-key) known (remember! newest past-key place #f)))
    place))

(define (raise object)
  (cond (owed-hiding (%seldom) ((%if-reached pay-hiding) (lambda () (raise object))))
        (else (offer-to-handlers object)
              (with-mark handler-tag 1 (error "a handler returned from raise of" object)))))

(define (raise-continuable object) (%unpack (offer-to-handlers object)))

;; These give the values of the handler that takes the object, packed. `count` is the number of the
;; handler at `place`, from 1 at the innermost that is in force.
(define (offer-to-handlers object)
  (declare (inline))
  (let ((top (%top-mark)))
    (if (and (eq? (%mark-tag top) handler-tag) (pair? (%mark-payload top)))
        ((%known-procedure (cdr (%known-pair (%mark-payload top)))) object top 1)
        (offer object (first-handler) 1))))

(define (offer object place count)
  (out-of-line)
  (let ((handler (and place (place-payload place))))
    (cond ((not handler) (uncaught object))
          ((pair? handler) ((%known-procedure (cdr handler)) object place count))
          (else (%pack (with-mark handler-tag count (handler object)))))))
