;;; Deep effect handlers.
;;;
;;; A `handle` is one mark. Its payload, which is never empty, lists each operation and then its
;;; clause: a procedure of that mark's place and the operation's arguments. `ir/core.rs` lists the
;;; definitions here that the compiler writes calls of.

(define effects-tag (list 'effects))

;; An operation is identified by its procedure, with `eq?`. The procedure captures the fresh list
;; `name-holder`, so each run of an internal `define-effect` makes a distinct closure and operation.
(define-syntax define-effect
  (syntax-rules ()
    ((_ (name argument ...))
     (begin
       (define name-holder (list 'name))
       (define (name argument ...)
         (%declare-operation)
         (perform name name-holder argument ...))))))

(define-syntax perform
  (syntax-rules ()
    ((_ operation name-holder argument ...)
     (let* ((top (%top-mark)) (tag (%mark-tag top)) (payload (%mark-payload top)))
       (define (in-cache mark)
         (let ((finding (recall (known (%mark-cache mark) operation)
                          known
                          (find-clause mark operation name-holder))))
           ((%known-procedure (finding-value finding)) (finding-place finding) argument ...)))
       (define (in-others mark clauses)
         (let ((others (other-clauses (%known-pair clauses))))
           (if (null? others) (in-cache mark) (try-clause mark others in-others operation argument ...))))
       ;; The innermost handler is often new, and so has nothing in its cache.
       (cond ((eq? tag effects-tag) (try-clause top payload in-others operation argument ...))
             ((and (eq? tag (hiding-tag)) (not (pair? payload)))
              (let ((mark (%mark-previous payload)))
                (if (eq? (%mark-tag mark) effects-tag)
                    (try-clause mark (%mark-payload mark) in-others operation argument ...)
                    (in-cache mark))))
             (else (in-cache top)))))))

;; Runs the first of the clauses if it is the operation's, and otherwise calls (next mark clauses).
(define-syntax try-clause
  (syntax-rules ()
    ((_ mark form next operation argument ...)
     (let ((clauses (%known-pair form)))
       (if (eq? (car clauses) operation)
           ((first-clause clauses) mark argument ...)
           (next mark clauses))))))

(define-syntax first-clause
  (syntax-rules () ((_ clauses) (%known-procedure (car (%known-pair (cdr clauses)))))))

(define-syntax other-clauses (syntax-rules () ((_ clauses) (cdr (%known-pair (cdr clauses))))))

;; Calls (yes clause) with the operation's clause, or else (no).
(define-syntax select-clause
  (syntax-rules ()
    ((_ form operation yes no)
     (let try ((clauses form))
       (cond ((not (pair? clauses)) (no))
             ((eq? (car clauses) operation) (yes (first-clause clauses)))
             (else (try (other-clauses clauses))))))))

(define (clause-for tag clauses operation) (select-clause clauses operation values (lambda () #f)))

;; Gives a finding, which the mark's cache lacks. Operations often come in loops, so even a short
;; search leaves it there.
(define (find-clause mark operation name-holder)
  (out-of-line)
  (define-syntax select
    (syntax-rules () ((_ clauses yes no) (select-clause clauses operation yes no))))
  (search-near (mark operation effects-tag select)
    ((place clause) (remember! mark operation place clause))
    (find-far-clause mark operation name-holder)))

(define (find-far-clause mark operation name-holder)
  (out-of-line)
  (or (search-marks mark operation effects-tag clause-for operation) (unhandled name-holder)))

(define (unhandled name-holder)
  (violation "no handler in the continuation for the effect" (car name-holder)))

(define-syntax handle
  (syntax-rules (=>)
    ((_ body clause ... (=> finish))
     (handle (let ((packed (%pack body)))
               (cut-innermost (lambda (packed) (%apply-values finish packed)) packed))
       clause ...))
    ((_ body clause ...) (handle-with () body clause ...))))

;; Checks each clause, and gives `%handle` its continuation's name in a list that may be empty.
(define-syntax handle-with
  (syntax-rules (_)
    ((handle-with () body) (with-mark effects-tag (list #f #f) body))
    ((handle-with (done ...) body) (%handle body done ...))
    ((handle-with (done ...) body ((operation argument ...) _ form1 form ...) clause ...)
     (handle-with (done ... ((operation argument ...) () form1 form ...)) body clause ...))
    ((handle-with (done ...) body ((operation argument ...) k form1 form ...) clause ...)
     (handle-with (done ... ((operation argument ...) (k) form1 form ...)) body clause ...))
    ((handle-with done body other clause ...)
     (syntax-error "expected a clause such as ((operation argument ...) k form ...), got" other))))

(define (call-with-handler clauses thunk)
  (%call-marked effects-tag clauses (no-frames) thunk))

;;; Clauses

(define-syntax clause-lambda
  (syntax-rules ()
    ((_ name formals body)
     (case-lambda (formals body) ((mark . arguments) (clause-mismatch name arguments))))))

(define-syntax clause-of-many
  (syntax-rules ()
    ((_ name count (mark arguments) body)
     (lambda (mark . arguments)
       (if (= (length arguments) count) body (clause-mismatch name arguments))))))

(define (clause-mismatch name arguments)
  (error (string-append "handle: the clause for " (symbol->string name)
                        " does not take these arguments:")
         arguments))

(define (suspending-clause name count run)
  (declare (inline))
  (case count
    ((0) (clause-lambda name (mark) (suspend-at mark run #f)))
    ((1) (clause-lambda name (mark x) (suspend-at mark run x)))
    (else (clause-of-many name count (mark arguments)
            (suspend-at mark (lambda (k arguments) (apply run k arguments)) arguments)))))

;; Makes a clause of `count` arguments whose body is (act mark form). `act` is a macro, and `form`
;; calls `run`, the user's code for the clause.
(define-syntax clause-by-count
  (syntax-rules ()
    ((_ name count run act)
     (case count
       ((0) (clause-lambda name (mark) (act mark (run))))
       ((1) (clause-lambda name (mark x) (act mark (run x))))
       ((2) (clause-lambda name (mark x y) (act mark (run x y))))
       (else (clause-of-many name count (mark arguments) (act mark (apply run arguments))))))))

(define (aborting-clause name count run)
  (declare (inline))
  (clause-by-count name count run after-abort))

(define-syntax after-abort
  (syntax-rules () ((_ mark form) (abort-at mark (lambda (payload) form)))))

(define (abort-at place proceed)
  (if (and (eq? place (%top-mark)) (eq? (%mark-tag place) effects-tag))
      (%cut place proceed #f)
      (unwind-to-handler place proceed)))

(define (unwind-to-handler place proceed)
  (out-of-line)
  (if (winder-above place)
      (unwind-to place (payload-finder (place-payload place) "the handler that was being left") proceed)
      (cut-to place proceed #f)))

;;; Direct clauses. The optimiser makes a clause direct if it uses its continuation only in tail
;;; calls. Such a clause captures nothing: it runs on top of its operation, above a hiding mark that
;;; hides the handler and every newer mark, and it resumes the operation by returning.

(define (direct-clause name count run)
  (declare (inline))
  (clause-by-count name count run as-if-suspended))

;; For a direct clause that may resume with several values, or none. A hiding mark accepts only one
;; value, so the values are packed above the mark and unpacked below it.
(define (direct-clause-of-values name count run)
  (declare (inline))
  (clause-by-count name count run as-if-suspended-for-values))

(define-syntax as-if-suspended-for-values
  (syntax-rules () ((_ mark form) (%unpack (as-if-suspended mark (%pack form))))))

(define-syntax as-if-suspended
  (syntax-rules ()
    ((_ mark form)
     (begin (when crossing-hook (%seldom) (crossing-hook mark #f))
            (with-hidden mark form)))))

;; Ends a direct clause that does not resume: cuts the handler, and calls the thunk. If a capture
;; has passed through the clause, `reveal` has cut the handler already and replaced the hiding mark,
;; so the thunk is returned to `reveal`.
(define (leave-clause thunk)
  (let ((mark (innermost-mark)))
    (if (eq? (%mark-tag mark) (hiding-tag))
        (cut-to (%mark-payload mark) (lambda (thunk) (thunk)) thunk)
        (cut-to (place-at mark) make-departure thunk))))
