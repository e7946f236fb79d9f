;;; One continuation on several cores, and what each worker has of the program's variables.
(import (segue) (segue workers))
(include "../check.inc")

(define (elsewhere procedure . arguments) (join (apply spawn-worker procedure arguments)))

(define k (reset (+ 10 (shift k k))))
(print (parallel-map k '(1 2 3)))
(define count 1)
(define worker (spawn-worker (lambda () (set! count 100) count)))
(define result (join worker))
(print (list 'parent count))
(print (list 'worker result))

(check
 (elsewhere + 1 2) => 3
 (elsewhere values 1 "two") => (values 1 "two")
 (elsewhere values) => (values)
 (join worker) => 100
 (eq? (sync worker) worker) => #t
 (elsewhere (lambda () (elsewhere (lambda () (list count))))) => (1)
 (elsewhere (lambda () (join (fork (lambda () (yield) count))))) => 1
 (equal? (elsewhere command-line) (command-line)) => #t
 (positive? (processor-count)) => #t
 (spawn-worker 5) => (error "spawn-worker: expected a procedure, got 5"))

;; The copy is of things as they stand at the call.
(check (let* ((box (list 1)) (worker (spawn-worker (lambda () (sleep 0.01) (list (car box) count)))))
         (set-car! box 2)
         (set! count 2)
         (join worker))
       => (1 1))

;;; A closure that comes later sees the worker's variables. One that the worker lacks comes along.

(define later 'first)
(define (server requests)
  (set! count 50)
  (let serve ()
    (let ((request (channel-get requests)))
      (unless (eof-object? request)
        (channel-put! (cdr request) ((car request)))
        (serve)))))

(define requests (make-shared-channel))
(define served (spawn-worker server requests))
(define (ask thunk)
  (let ((answer (make-shared-channel)))
    (channel-put! requests (cons thunk answer))
    (channel-get answer)))

(define large (make-vector 1000 'old))
(check
 (ask (lambda () count)) => 50
 (begin (set! later 'second) (ask (lambda () later))) => second
 (begin (set! later 'third) (ask (lambda () later))) => second
 ((ask (lambda () (lambda () (list count later))))) => (2 third)
 (ask (lambda () (vector-set! large 0 'theirs) (vector-ref large 1))) => old
 (ask (lambda () (vector-ref large 0))) => theirs
 (vector-ref large 0) => old)

;; Every worker has `large`, so this message goes without it. A worker that starts later may get it.
(check (let ((waiting (make-shared-channel 1)))
         (channel-put! waiting (lambda () (vector-length large)))
         (elsewhere (lambda () ((channel-get waiting)))))
       => 1000)

;;; eval

(define (run form) (eval form (interaction-environment)))
(run '(define made 5))
(check
 (elsewhere (run '(lambda () (set! made (+ made 1)) made))) => 6
 (run 'made) => 5
 (ask (run '(lambda () (generator->list (gmap - (make-iota-generator 3)))))) => (0 -1 -2)
 (ask (run '(lambda () (reset0 (+ 1 (shift0 k (k (k made)))))))) => 7
 (elsewhere (lambda () (run '(define theirs (+ made 1))) (run '(* theirs 2)))) => 12
 (run 'theirs) => (error "unbound variable: theirs")
 (elsewhere (lambda () (elsewhere eval '(let-values (((a) (values 1))) a) (environment '(scheme base))))) => 1
 (elsewhere eval '(values 1 2) (environment '(scheme base))) => (values 1 2)
 (elsewhere (lambda () (let ((n 0)) (run (list (lambda () (set! n 1)))) n))) => 1
 (elsewhere (lambda ()
              (run '(define-library (counter) (import (scheme base)) (export start) (begin (define start 3))))
              (eval 'start (environment '(counter)))))
 => 3
 (elsewhere (lambda () (guard (e (#t 'caught)) (run '(if))))) => caught
 (begin (with-output-to-file "part.scm" (lambda () (write '(define loaded '(a "b")))))
        (elsewhere (lambda () (load "part.scm") (run 'loaded))))
 => (a "b")
 (begin (with-output-to-file "part.scm"
          (lambda () (for-each print '((define rest (call/cc values)) 5 (if (number? rest) (set! made rest))))))
        (call-with-continuation-prompt (lambda () (load "part.scm")))
        (elsewhere (lambda (rest) (call-with-continuation-prompt (lambda () (rest 8))) (run 'made)) (run 'rest)))
 => 8)

(channel-close! requests)
(join served)

;;; Parameters

(define level (make-parameter 0))
(check
 (parameterize ((level 1)) (elsewhere level)) => 1
 (parameterize ((level 2)) (parallel-map (lambda (x) (+ x (level))) '(1 2))) => (3 4))

;;; Errors and cancellation

(define (spin) (spin))
(define (started procedure)
  (let* ((ready (make-shared-channel)) (worker (spawn-worker procedure (lambda () (channel-put! ready #t)))))
    (channel-get ready)
    worker))
(define (cancelled worker)
  (cancel worker)
  (guard (e ((cancellation? e) 'cancelled)) (join worker)))

(check
 (elsewhere car 1) => (error "car: expected a pair, got 1")
 (guard (e (#t e)) (elsewhere raise '(a b))) => (a b)
 (guard (e (#t (file-error? e))) (elsewhere open-input-file "missing")) => #t
 (elsewhere (lambda () (error "bad" (open-input-string "")))) => (error "bad #<input port>")
 (guard (e (#t (deadlock? e))) (elsewhere (lambda () (channel-get (make-channel))))) => #t
 (cancelled (spawn-worker spin)) => cancelled
 (cancelled (started (lambda (ready) (ready) (sleep 1000)))) => cancelled
 (cancelled (started (lambda (ready) (guard (e ((cancellation? e) 'caught)) (ready) (spin))))) => caught
 (let ((log (make-shared-channel 1)))
   (cancelled (started (lambda (ready) (unwind-protect (begin (ready) (spin)) (channel-put! log 'cleaned)))))
   (sync/timeout 0 log))
 => cleaned
 (let ((worker (spawn-worker spin)))
   (list (sync/timeout 0.01 worker) (join (fork (lambda () 'others-run))) (cancelled worker)))
 => (#f others-run cancelled))

;;; parallel-map

(check
 (parallel-map - '()) => ()
 (equal? (parallel-map square (iota 500)) (map square (iota 500))) => #t
 (parallel-map (lambda (row) (parallel-map - row)) '((1 2) () (3))) => ((-1 -2) () (-3))
 (let ((key (list 1))) (parallel-map (lambda (x) (eq? x key)) (list key (list 1)))) => (#t #f)
 (parallel-map (lambda (x) (if (= x 0) (error "stop at" x) (spin))) (iota 40)) => (error "stop at 0")
 (parallel-map (lambda (x) (error "all fail")) (iota 40)) => (error "all fail")
 (guard (e ((timeout? e) 'late)) (call-with-timeout 0.01 (lambda () (parallel-map (lambda (x) (spin)) '(1 2)))))
 => late
 (parallel-map - 5) => (error "parallel-map: expected a list, got 5"))

(report)
