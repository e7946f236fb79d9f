;;; Workers. `runtime/workers` is the other side.
;;;
;;; What a program holds is a green thread, the worker's *keeper*. It waits for the worker's news, and ends
;;; as the worker does. It passes a cancellation on, and its cleanup stops the worker. So `join`, `sync`, the
;;; end of the program and a host's tasks need know nothing of workers.

(define (spawn-worker procedure . arguments)
  (check-procedures 'spawn-worker procedure)
  (start-keeper (car (start-workers 'spawn-worker 1 procedure arguments)) (lambda (finish) (finish))))

;; Gives the handles of at most `count` workers, which each apply a copy of the procedure.
(define (start-workers who count procedure arguments)
  (needs crossing-rules)
  (wait-for-input-patiently!)
  (%start-workers who count
                  (append (list run-worker (habits) procedure (length arguments)) arguments)
                  (do ((bindings (current-bindings) (cdr bindings))
                       (flat '() (cons (caar bindings) (cons (cdar bindings) flat))))
                      ((null? bindings) flat))))

;;; The worker's side

;; The arguments are followed by the tag and the value of each binding.
(define (run-worker habits procedure count . values)
  (define (paired flat) (if (null? flat) '() (cons (cons (car flat) (cadr flat)) (paired (cddr flat)))))
  (define (first count flat) (if (= count 0) '() (cons (car flat) (first (- count 1) (cdr flat)))))
  (define (work) (call-with-continuation-prompt (lambda () (apply procedure (first count values)))))
  (set! is-worker? #t)
  (set-compiler-hook! compile-in-parent)
  (run-entry (lambda ()
               (adopt-habits! habits)
               (%release-interrupts)
               (let ((packed (%pack (rebind (paired (list-tail values count)) work))))
                 (%set-result! (parcel-of 'join packed #f))))))

;; The answer is a procedure that gives the thunk, or raises.
(define (compile-in-parent form environment)
  (let ((answer (make-shared-channel 1)))
    (%ask-parent (parcel-of 'eval (list form environment answer) #t))
    ((get-shared answer))))

;;; The keeper

;; The thread ends with (conclude finish), where the thunk `finish` gives the worker's values or raises.
(define (start-keeper handle conclude)
  (define last #f)
  (define (read-news!)
    (let ((news (%worker-news handle)))
      (case (car news)
        ((request) (apply answer-request (open-parcel (cadr news))))
        ((unjoined) (fork (finisher news)))
        (else (set! last news)))))
  (define (keep)
    (guard (object ((cancellation? object) (%cancel-worker handle))) (read-news!))
    (unless last (keep)))
  (define (stop)
    (%stop-worker handle)
    (do () (last) (read-news!))
    (when (eq? (car last) 'raised) (conclude (finisher last))))
  (fork (lambda ()
          (unwind-protect (keep) (unless last (stop)))
          (conclude (finisher last)))))

(define (finisher news)
  (lambda ()
    (case (car news)
      ((returned) (%unpack (open-parcel (cadr news))))
      ((raised unjoined) (apply raise-for-worker (cdr news)))
      ((exited) (if (caddr news) (emergency-exit (cadr news)) (exit (cadr news))))
      (else (raise (cancellation))))))

;; If the object could not cross, an error object says what it was.
(define (raise-for-worker parcel kind message trace)
  (raise (%recall-backtrace trace (if parcel (open-parcel parcel) (make-error-object kind message '())))))

;; Libraries are run here, where the compiler can see that they have been. Their variables then go to the
;; worker like any others.
(define (answer-request form environment answer)
  (define (compiled)
    (let ((compile (or compiler-hook (%if-reached compile-form))))
      (cond (compiler-hook (compile form environment))
            ((and (pair? form) (memq (car form) '(import define-library)))
             (let ((packed ((compile form environment)))) (lambda () packed)))
            (else ((compile #f environment)) (compile form environment)))))
  (guard (object ((not (cancellation? object)) (put-shared answer (lambda () (raise object)))))
    (let ((thunk (compiled))) (put-shared answer (lambda () thunk)))))
