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
;;; whether they end in `else`. While a handler runs, a newer handler mark with the payload #f
;;; cancels it, so that a `raise` inside the handler goes to the next handler out.

(define handler-tag (list 'handler))

(define (with-exception-handler handler thunk)
  (checked-procedure 'with-exception-handler handler)
  (checked-procedure 'with-exception-handler thunk)
  (with-mark handler-tag handler (thunk)))

(define (handler-mark)
  (let search ((mark (find-mark handler-tag)) (hidden 0))
    (cond ((not mark) #f)
          ((and (%mark-payload mark) (eq? hidden 0)) mark)
          (else (search (find-mark-from (%mark-previous mark) handler-tag #f)
                        (%fixnum+ hidden (if (%mark-payload mark) -1 1)))))))

(define (raise object) (call-handler object #f))
(define (raise-continuable object) (call-handler object #t))

(define (call-handler object continuable?)
  (let ((mark (handler-mark)))
    (if mark
        (with-mark handler-tag #f
          (let* ((handler (%mark-payload mark))
                 (packed (%pack (if (pair? handler) (enter-guard mark object) (handler object)))))
            (if continuable? (%unpack packed) (error "a handler returned from raise of" object))))
        (uncaught object))))

(define-syntax guard
  (syntax-rules (else)
    ((_ (variable clause ... (else last1 last ...)) body1 body ...)
     (with-mark handler-tag
                (cons (lambda (variable reraise) (cond clause ... (else last1 last ...))) #t)
       body1 body ...))
    ((_ (variable clause ...) body1 body ...)
     (with-mark handler-tag (cons (lambda (variable reraise) (cond clause ... (else (reraise)))) #f)
       body1 body ...))))

;; A guard with no `else` may match nothing, and must then raise again where the object was first
;; raised. So only such a guard captures the continuation before it unwinds. Even that guard does
;; not capture after exhaustion, when there is no room, or after an interrupt, which is never
;; resumed.
(define (enter-guard mark object)
  (let* ((clauses (car (%mark-payload mark)))
         (total? (cdr (%mark-payload mark)))
         (find-again (and (winder-above mark) (single-out-guard! mark))))
    (if (or total? (error-of-kind? 'exhaustion object) (error-of-kind? 'interrupt object))
        (unwind-to mark find-again (lambda (payload) (clauses object (lambda () (raise object)))))
        (capture-and-unwind-to
         mark find-again
         (lambda (slices)
           (clauses object (lambda () (reraise-within slices object))))))))

;; Gives a procedure that finds this guard's mark again after a cleanup has captured. A slice that
;; is extended inside itself puts the same payload on the stack twice, so the mark first gets a
;; fresh one.
(define (single-out-guard! mark)
  (let ((payload (cons (car (%mark-payload mark)) (cdr (%mark-payload mark)))))
    (%set-mark-payload! mark payload)
    (payload-finder payload "the guard that was being entered")))

(define spent-winder (make-winder do-nothing do-nothing #f))

;; Goes back to where the object was raised, and raises it again. The cleanup of each
;; `unwind-protect` on the way has already run, so its winder is replaced by `spent-winder`, which
;; does nothing.
(define (reraise-within slices object)
  (cond ((null? slices) (raise-continuable object))
        ((and (eq? (slice-tag (car slices)) winder-tag) (winder-once? (slice-payload (car slices))))
         (%call-marked winder-tag spent-winder (slice-frames (car slices))
                       (lambda () (reraise-within (cdr slices) object))))
        (else (reenter (list (car slices)) #t (lambda () (reraise-within (cdr slices) object))))))
