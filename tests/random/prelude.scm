;;; What the random programs share. Each is a procedure of one number, which it passes to `check`.
;;; Their libraries and the code that they give to `eval` import (prelude) too.

(define-library (prelude)
  (import (segue) (segue cl-cont))
  (export b p t ask tell mix make-cell cell-first set-cell-first! cell-second fuel? note opaque whole
          total code churn descend with-delimiters counted balanced spawn channel next-of checkpoint
          end-of-definitions define-again forget-definitions run-afresh everything marks marks-of sliced
          set-on-note! is-alone?)
  (begin
    (define (everything) (environment '(segue) '(segue cl-cont) '(prelude)))

    (define fuel 0)
    (define notes '())
    (define b (vector 0 0))
    (define p (make-parameter 3))
    (define t (make-continuation-prompt-tag))

    (define-effect (ask))
    (define-effect (tell x))
    (define-effect (mix x y z))

    (define-record-type cell (make-cell first second) cell?
      (first cell-first set-cell-first!) (second cell-second))

    ;; Whatever could go on for ever asks this first.
    (define (fuel?) (and (> fuel 0) (begin (set! fuel (- fuel 1)) #t)))

    (define on-note #f)
    (define (set-on-note! procedure) (set! on-note procedure))

    (define (note x)
      (set! notes (cons x notes))
      (when on-note (on-note (length notes)))
      x)

    ;; A call that the optimiser cannot see into.
    (define opaque (dynamic (lambda (x) x)))

    (define (whole x) (if (exact-integer? x) x 7))

    ;; Depends on the order, so that it shows two values that have changed places.
    (define (total . numbers)
      (let add ((numbers numbers) (weight 1) (sum 0))
        (if (null? numbers) sum (add (cdr numbers) (+ weight 1) (+ sum (* weight (car numbers)))))))

    (define (code raised)
      (cond ((number? raised) raised) ((continuation-violation? raised) -100) (else -200)))

    ;; Under --gc-stress this collects.
    (define (churn) (opaque (make-vector 40 0)))

    (define (descend depth thunk) (if (= depth 0) (thunk) (+ 1 (descend (- depth 1) thunk))))

    (define (marks key) (apply total (continuation-mark-set->list (current-continuation-marks) key)))
    (define (marks-of k) (apply total (continuation-mark-set->list (continuation-marks k) 0)))

    (define (sliced thunk) (run-for +inf.0 thunk values sliced))

    (define (with-delimiters thunk)
      (with-exception-handler
       (lambda (raised) (if (number? raised) (+ raised 1) (raise raised)))
       (lambda ()
         (handle (call-with-prompt t (lambda () (with-call/cc (reset (thunk)))) (lambda (k x) (k x)))
           ((ask) k (k 5))
           ((tell x) k (+ 1 (k (note x))))
           ((mix x y z) k (k (total x y z)))))))

    ;; The interpreter shares the library's winders, so it is no oracle for them. Counting is.
    (define open-winders 0)

    (define (counted thunk)
      (define (add n) (lambda () (set! open-winders (+ open-winders n))))
      (dynamic-wind (add 1) thunk (add -1)))

    (define (balanced proc)
      (let* ((before open-winders)
             (value (guard (raised (#t raised))
                      (call-with-prompt t (lambda () (reset (let/ec e (proc e)))) (lambda (k x) x)))))
        (unless (= open-winders before)
          (write-string "a winder was skipped, or ran twice" (current-error-port))
          (exit 1))
        value))

    ;;; Threads. Each catches whatever it raises, and none outlives its program.

    (define threads '())

    (define (spawn thunk)
      (let ((thread (fork (lambda ()
                            (guard (raised (#t (code raised))) (call-with-continuation-prompt thunk))))))
        (set! threads (cons thread threads))
        thread))

    (define channels '())

    (define (channel capacity)
      (set! channels (cons (make-channel capacity) channels))
      (car channels))

    (define (is-alone?) (and (null? threads) (null? channels)))

    ;; A thread is not listed if its parent was cancelled inside `fork`. Closing ends its wait.
    (define (end-threads)
      (for-each cancel threads)
      (for-each channel-close! channels)
      (set! channels '())
      (guard (raised ((deadlock? raised) (end-threads)))
        (wait-for-threads)
        (set! threads '())))

    (define (next-of generator) (let ((value (generator))) (if (number? value) value 0)))

    ;;; Top-level definitions that run again, from `(checkpoint)` to `(end-of-definitions)`

    (define definitions #f)
    (define defining-again? #f)

    (define (checkpoint) (call/cc (lambda (k) (set! definitions k) 0)))

    (define (end-of-definitions)
      (when defining-again?
        (set! defining-again? #f)
        (abort-current-continuation (default-continuation-prompt-tag) (lambda () 0))))

    (define (define-again x)
      (when definitions
        (set! defining-again? #t)
        (call-with-continuation-prompt (lambda () (definitions x))))
      x)

    (define (forget-definitions) (set! definitions #f))

    ;;; One run of a program

    (define (run-afresh program)
      (set! fuel 12)
      (set! notes '())
      (vector-fill! b 2)
      (define-again 1)
      (let ((result (guard (raised (#t (list 'raised (code raised))))
                      (values (call-with-continuation-prompt (lambda () (program (opaque 4))))))))
        (end-threads)
        (cons result (reverse notes))))))

(import (segue) (segue cl-cont) (prelude))

;; Code elsewhere cannot assign these, so it binds its own.
(define v 0)
(define s #f)

(define (outcome program)
  (set! v 1)
  (set! s opaque)
  (let ((outcome (run-afresh program))) (append outcome (list v))))

;; With an argument, each program runs again at ever greater depths, until it is past the end of a
;; 16K segment, so that the boundary falls among its frames.
(define sweep? (pair? (cdr (command-line))))

(define (sweep program expected)
  (let deeper ((runs 0))
    (let ((again (outcome program)))
      (cond ((not (equal? again expected)) (write (list 'deeper runs again)) 0)
            ((= runs 64) 0)
            (else (descend 34 (lambda () (deeper (+ runs 1)))))))))

;; `journeys.scm` puts another in its place.
(define (check-further program) #f)

(define (check program)
  (let ((expected (outcome program)))
    (write expected)
    (when sweep? (sweep program expected))
    (check-further program)
    (forget-definitions)
    (newline)))
