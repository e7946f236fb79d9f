;;; Deep effect handlers.
;;;
;;; A `handle` is one mark. Its payload lists each operation and then its clause, which is a
;;; procedure of that mark and the operation's arguments. `ir/core.rs` lists the definitions here
;;; that the compiler writes calls of.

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
         ;; The first clause of the innermost handler needs no loop.
         (let* ((top (%top-mark))
                (mark (if (eq? (%mark-tag top) (hiding-tag)) (%mark-previous (%mark-payload top)) top))
                (clauses (%mark-payload mark)))
           (if (and (eq? (%mark-tag mark) effects-tag) (pair? clauses) (eq? (car clauses) name))
               ((first-clause clauses) mark argument ...)
               (search-handlers mark name name-holder (argument ...)))))))))

(define-syntax first-clause
  (syntax-rules () ((_ clauses) (%known-procedure (car (%known-pair (cdr clauses)))))))

(define-syntax search-handlers
  (syntax-rules ()
    ((_ start name name-holder (argument ...))
     (let search ((mark start))
       (cond ((eq? (%mark-tag mark) effects-tag)
              (let try ((clauses (%mark-payload mark)))
                (cond ((not (pair? clauses)) (search (%mark-previous mark)))
                      ((eq? (car clauses) name) ((first-clause clauses) mark argument ...))
                      (else (try (cdr (%known-pair (cdr clauses))))))))
             ((eq? (%mark-tag mark) (hiding-tag))
              (%seldom)
              (search (%mark-previous (%mark-payload mark))))
             ((no-mark? (%mark-previous mark)) (unhandled name-holder))
             (else (search (%mark-previous mark))))))))

(define (unhandled name-holder)
  (violation "no handler in the continuation for the effect" (car name-holder)))

(define-syntax handle
  (syntax-rules (=>)
    ((_ body clause ... (=> finish))
     (handle (let ((packed (%pack body)))
               (%cut (innermost-mark) (lambda (packed) (%apply-values finish packed)) packed))
       clause ...))
    ((_ body clause ...) (handle-with () body clause ...))))

;; Checks each clause, and gives `%handle` its continuation's name in a list that may be empty.
(define-syntax handle-with
  (syntax-rules (_)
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

(define (abort-at mark proceed)
  (if (eq? mark (%top-mark))
      (%cut mark proceed #f)
      (unwind-to mark (payload-finder (%mark-payload mark) "the handler that was being left")
                 proceed)))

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
        (%cut (%mark-payload mark) (lambda (thunk) (thunk)) thunk)
        (%escape mark (make-departure thunk)))))

;; Evaluates `form` with `mark` bound to the `depth`th visible `handle` mark, counting from 1 at the
;; innermost. The optimiser has proved that there are so many, so the search has no test for the
;; end.
(define-syntax at-handler
  (syntax-rules ()
    ((_ (mark depth) form)
     (let search ((mark (%top-mark)) (depth depth))
       (cond ((not (eq? (%mark-tag mark) effects-tag)) (search (mark-below mark) depth))
             ((eq? depth 1) form)
             (else (search (%mark-previous mark) (%fixnum+ depth -1))))))))

(define (leave-handler depth thunk) (at-handler (mark depth) (%cut mark (lambda (thunk) (thunk)) thunk)))

(define (call-outside-handlers depth thunk)
  (out-of-line)
  (at-handler (mark depth) (with-hidden mark (thunk))))
