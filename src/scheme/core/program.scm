;;; How a program starts and ends, and how it runs more code.

(define program-tag (list 'program))

;; Runs a program or an entry of the REPL, and gives its values packed.
(define (run-entry thunk)
  (%set-error-hook! raise-for-runtime)
  (as-program thunk))

(define (as-program thunk)
  ;; The previous program or entry may have been terminated at any step.
  (set-lifted! '())
  (set! owed-hiding #f)
  (with-mark program-tag #f
    (let ((value (%pack (call-with-continuation-prompt thunk))))
      (if (and first-thread-hook (settle-threads)) (%fail) value))))

;; The scheduler sets these hooks once there are threads, so other programs never compile its code.
;; Each hook takes a thunk. `first-thread-hook` unwinds the running thread, unless that is the
;; first, and calls the thunk in the first thread. `recovery-hook` repairs whatever work of the
;; scheduler an interrupt has cut short, and then calls the thunk.
(define first-thread-hook #f)
(define recovery-hook #f)

(define (set-thread-hooks! in-first-thread recover)
  (needs interruptions-matter)
  (set! first-thread-hook in-first-thread)
  (set! recovery-hook recover))

;; Set when a thread fails, and for a host that wants to know what its threads wait for.
(define has-failures? #f)
(define settling-hook #f)
(define (note-failures!) (set! has-failures? #t))
(define (set-settling-hook! thunk) (set! settling-hook thunk))

;; Ends a program or a call from the host. Gives whether a thread of its own has failed unjoined.
(define (settle-threads)
  (out-of-line)
  (when settling-hook (settling-hook))
  (and has-failures? (let ((failed? (%settle-failures))) (set! has-failures? #f) failed?)))

(define (through-hook hook thunk) (out-of-line) (if hook (hook thunk) (thunk)))

;; Preemption sets this hook, to hear that a thread is about to run its last cleanups, and whether
;; the whole program is.
(define ending-hook #f)
(define (set-ending-hook! procedure) (set! ending-hook procedure))

(define-syntax begin-ending
  (syntax-rules () ((_ whole-program?) (when ending-hook (ending-hook whole-program?)))))

;; Runs the cleanups of the running thread and of the first thread. Then calls the thunk, or fails
;; the program if some thread has failed and was never joined.
(define (end-program thunk)
  (out-of-line)
  (begin-ending #t)
  (through-hook first-thread-hook
                (lambda ()
                  (begin-ending #t)
                  (unwind-to-tag program-tag find-mark
                                 (lambda (payload) (if (settle-threads) (%fail) (thunk)))))))

(define-syntax with-description
  (syntax-rules ()
    ((_ primitive object)
     (if (error-object? object)
         (primitive (error-object-kind object) (error-object-message object)
                    (error-object-irritants object) object)
         (primitive #f "uncaught exception:" (list object) object)))))

;; The error hook, which takes the arguments of `raise-error`. The kind `quit` is no error: it stands
;; for a signal, or for a standard output that nobody reads.
(define (raise-for-runtime . error)
  (lower-any (lambda (error)
               (cond (owed-hiding ((%if-reached pay-hiding) (lambda () (apply raise-for-runtime error))))
                     ((and interruption-hook (or (eq? (car error) 'interrupt) (eq? (car error) 'quit)))
                      (interruption-hook error))
                     ((eq? (car error) 'quit) (%exit 0))
                     (else (apply raise-error error))))
             error))

;; Evaluating the definition of `interruptions-matter` sets this hook. Only winders and threads say
;; `(needs interruptions-matter)`, so a program with neither never compiles `quit`.
(define interruption-hook #f)

(define interruptions-matter
  (set! interruption-hook
        (lambda (error)
          (through-hook recovery-hook
                        (lambda () (if (eq? (car error) 'quit) (quit) (apply raise-error error)))))))

;; The compiler lets a program be paused only if it reaches this definition.
(define pauses-matter #t)

;; An `exit` that no cleanup can call off.
(define (quit)
  (define failed? #f)
  (define (complain object) (set! failed? #t) (with-description %report object))
  (define (end) (%exit (if (or (%settle-failures) failed?) 70 0)))
  (begin-ending #t)
  (unwind-for-good complain
                   (lambda () (through-hook first-thread-hook (lambda () (unwind-for-good complain end))))))

;; An interrupt may come just before the program's mark is pushed, or after it has been cut.
(define (uncaught object)
  (with-description %report object)
  (let search ((mark (%top-mark)))
    (cond ((no-mark? mark) (%fail))
          ((eq? (%mark-tag mark) program-tag) (end-program (lambda () (%fail))))
          (else (search (%mark-previous mark))))))

(define exit
  (case-lambda
    (() (exit #t))
    ((status) (end-program (lambda () (%exit status))))))

;;; eval

;; The import sets are #f for the interactive one. A copy in another worker has no handle.
(define-record-type environment-specifier (make-environment import-sets handle) environment?
  (import-sets environment-import-sets) (handle environment-handle))

;; A worker has no compiler, so it sets this hook to one like `compile-form`, which asks its parent.
(define compiler-hook #f)

(define (environment-of import-sets)
  (make-environment import-sets (and (not compiler-hook) (%environment import-sets))))

(define (environment . import-sets) (environment-of import-sets))
(define (interaction-environment)
  (unless interactive (set! interactive (environment-of #f)))
  interactive)

(define interactive #f)

(define (report-environment who version import-set)
  (if (eqv? version 5) (environment import-set) (expected who "the version 5" version)))

(define (scheme-report-environment version)
  (report-environment 'scheme-report-environment version '(scheme r5rs)))

(define (null-environment version)
  (report-environment 'null-environment version
                      '(only (scheme r5rs)
                             and begin case cond define define-syntax delay do if lambda let let*
                             let-syntax letrec letrec-syntax or quasiquote quote set! syntax-rules
                             else => ... _ unquote unquote-splicing)))

(define eval
  (case-lambda
    ((form) (eval form (interaction-environment)))
    ((form environment)
     (if (environment? environment)
         (%unpack (((or compiler-hook compile-form) form environment)))
         (expected 'eval "an environment" environment)))))

;; Gives a thunk that evaluates the form, and returns its values packed.
(define (compile-form form environment)
  (let* ((handle (or (environment-handle environment) (%environment (environment-import-sets environment))))
         (body ((%eval form handle))))
    (%release-interrupts)
    body))

(define load
  (case-lambda
    ((path) (load path (interaction-environment)))
    ((path environment) (for-each (lambda (form) (eval form environment)) (%load path)))))
