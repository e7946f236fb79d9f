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
     (call-outside-handlers hidden (lambda () (raise-error kind message irritants))))))
(define (error message . irritants) (raise-error 'general message irritants))
(define (violation message . irritants) (raise-error 'violation message irritants))

(define (expected who what object)
  (error (string-append (symbol->string who) ": expected " what ", got") object))

(define (checked-procedure who object)
  (if (procedure? object) object (expected who "a procedure" object)))

;;; A handler is a mark. Its payload is a procedure, or for a `guard` a pair of its clauses and
;;; whether they end in `else`. While a handler runs, a newer handler mark cancels it, so that a
;;; `raise` inside the handler goes to the next handler out. The payload of that mark is a number:
;;; how many handlers it cancels, counting the guards that did not match.

(define handler-tag (list 'handler))

(define (with-exception-handler handler thunk)
  (check-procedures 'with-exception-handler handler thunk)
  (with-passive-mark handler-tag handler (thunk)))

;; The place of the next handler in force, from the handler mark at `place` down, after passing
;; `count` of them. #f if there is none.
(define (handler-from place count)
  (let search ((place place) (count count))
    (and place
         (let* ((payload (place-payload place))
                (count (%fixnum+ count (if (or (pair? payload) (procedure? payload)) -1 payload))))
           (if (eq? count -1) place (search (find-mark-below place handler-tag) count))))))

(define (raise object)
  (cond (owed-hiding (%seldom) (pay-hiding (lambda () (raise object))))
        (else (offer-to-handlers object)
              (with-mark handler-tag 1 (error "a handler returned from raise of" object)))))

(define (raise-continuable object) (%unpack (offer-to-handlers object)))

;; Goes outward until a handler takes the object, and gives that handler's values, packed. `count`
;; numbers the handlers in force from 1, and `wound?` says that a winder lies above the place `from`.
(define (offer-to-handlers object)
  (out-of-line)
  (let offer ((place (handler-from (find-mark handler-tag) 0))
              (count 1)
              (from (top-place))
              (wound? #f))
    (let ((handler (and place (place-payload place))))
      (cond ((not handler) (uncaught object))
            ((not (pair? handler)) (%pack (with-mark handler-tag count (handler object))))
            (else
             (let ((wound? (or wound? (and (not (eq? from place)) (winder-between from place))))
                   (clock (%capture-clock)))
               (offer-to-guard place count wound? object)
               (let ((place (if (eq? clock (%capture-clock)) place (numbered-handler count))))
                 (offer (handler-from (find-mark-below place handler-tag) 0) (%fixnum+ count 1)
                        place wound?))))))))

(define (numbered-handler count)
  (seldom-called)
  (handler-from (find-mark handler-tag) (%fixnum+ count -1)))

;;; Guards. The clauses of a guard with `else` are a procedure of the object. Those of any other
;;; only run the tests, and give a thunk for the body that is chosen, or #f.

(define-syntax guard
  (syntax-rules (else)
    ((_ (variable clause ... (else last1 last ...)) body1 body ...)
     (with-passive-mark handler-tag
                        (cons (lambda (variable) (cond clause ... (else last1 last ...))) #t)
       body1 body ...))
    ((_ (variable clause ...) body1 body ...)
     (with-passive-mark handler-tag (cons (lambda (variable) (cond-later clause ...)) #f)
       body1 body ...))))

(define-syntax cond-later
  (syntax-rules (=>)
    ((_) #f)
    ((_ (test) clause ...)
     (let ((value test)) (if value (lambda () value) (cond-later clause ...))))
    ((_ (test => receiver) clause ...)
     (let ((value test)) (if value (lambda () (receiver value)) (cond-later clause ...))))
    ((_ (test form ...) clause ...)
     (cond (test (lambda () (cond (#t form ...)))) (else (cond-later clause ...))))
    ((_ malformed clause ...) (cond malformed))))

;; Returns only if no clause matches. The tests belong outside the guard, but if they all fail the
;; object is raised again where it was first raised. With no winder in between, a hiding mark lets
;; them run right here. After exhaustion there is no room for that, and an interrupt is never
;; resumed, so those two are raised again from the guard.
(define (offer-to-guard place count wound? object)
  (declare (inline))
  (let* ((payload (%known-pair (place-payload place))) (clauses (%known-procedure (car payload))))
    (cond ((cdr payload) (leave-guard place wound? clauses object))
          ((or (error-of-kind? 'exhaustion object) (error-of-kind? 'interrupt object))
           (leave-guard place wound?
                        (lambda (object) (let ((body (clauses object))) (if body (body) (raise object))))
                        object))
          (wound? (with-mark handler-tag count (test-outside-winders place clauses object)))
          (else
           (let* ((clock (%capture-clock)) (body (with-hidden place (clauses object))))
             (when body
               (cut-to (if (eq? clock (%capture-clock)) place (numbered-handler count))
                       (lambda (body) ((%known-procedure body)))
                       body)))))))

(define (leave-guard place wound? proceed x)
  (declare (inline))
  (if wound? (unwind-to-guard place (lambda () (proceed x))) (cut-to place proceed x)))

;; A slice that is extended inside itself puts the same payload on the stack twice. So the copies
;; above this guard are left first, and the innermost is then always the one to find again.
(define (unwind-to-guard place thunk)
  (out-of-line)
  (let* ((payload (place-payload place))
         (find (payload-finder payload "the guard that was being entered")))
    (let count ((above (top-place)) (copies 0))
      (if (same-place? above place)
          (let leave ((copies copies))
            (unwind-to (find) find (lambda (payload) (if (eq? copies 0) (thunk) (leave (- copies 1))))))
          (count (place-below above) (if (eq? (place-payload above) payload) (+ copies 1) copies))))))

(define (test-outside-winders place clauses object)
  (out-of-line)
  (capture-to place
              (lambda (slices)
                (unwind-to-guard (innermost-mark)
                                 (lambda ()
                                   (let ((body (clauses object)))
                                     (if body (body) (return-to-raise (unbundle-all slices)))))))))

(define spent-winder (make-winder do-nothing do-nothing #f))

;; The cleanup of each `unwind-protect` on the way back has already run, so its winder is replaced
;; by `spent-winder`, which does nothing.
(define (return-to-raise slices)
  (define (spent slice)
    (if (and (eq? (slice-tag slice) winder-tag) (winder-once? (slice-payload slice)))
        (%slice winder-tag spent-winder (slice-frames slice))
        slice))
  (rewind (let each ((slices slices))
            (if (null? slices) '() (cons (spent (car slices)) (each (cdr slices)))))
          do-nothing))
