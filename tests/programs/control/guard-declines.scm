;; A guard whose clauses all decline goes back to the raise, and raises again from there.
(include "trail.inc")
(define (declining name thunk) (guard (c ((begin (note name) #f) 'never)) (thunk)))

;; dynamic-wind is re-entered by each guard, but unwind-protect runs once.
(show (guard (c (#t c))
        (declining 'far
                   (lambda ()
                     (unwind-protect
                      (declining 'near
                                 (lambda ()
                                   (room 1 (lambda () (unwind-protect (raise 'x) (note 'inner))))))
                      (note 'middle))))))
;; The outer handler's value goes to the raise, and the spent cleanup does not run on the way out.
(show (with-exception-handler
       (lambda (c) 10)
       (lambda ()
         (declining 'guard
                    (lambda () (unwind-protect (+ 1 (raise-continuable 'x)) (note 'cleanup)))))))
;; The guard is back in place afterwards.
(show (with-exception-handler
       (lambda (c) 'answered)
       (lambda ()
         (guard (c ((eq? c 'mine) 'caught))
           (note (raise-continuable 'theirs))
           (note (raise-continuable 'theirs))
           (raise 'mine)))))
;; rewind-protect sets up again.
(show (guard (c (#t c)) (declining 'guard (lambda () (rewind-protect (note 'setup) (raise 'x))))))
;; A handler that returns from a raise that came through a guard is an error.
(show (guard (c (#t (error-object? c)))
        (with-exception-handler (lambda (c) (note (error-object? c)))
                                (lambda () (declining 'guard (lambda () (raise 'x)))))))
;; A guard's escape is its own: no prompt, reset or handle between disturbs it.
(define-effect (ask))
(show (guard (c ((symbol? c) (list 'caught c)))
        (call-with-continuation-prompt
         (lambda ()
           (reset (handle (declining 'guard (lambda () (raise (ask)))) ((ask) k (k 'x))))))))
;; A test may capture, and then decline in one run and accept in another.
(show (reset (guard (c (#t (list 'outer c)))
               (guard (c ((shift k (list (k #t) (k #f))) (list 'inner c)))
                 (room 1 (lambda () (raise 'x)))))))
;; Clauses with =>, and a raise from a clause.
(show (guard (c ((assq 'a c) => cdr) ((assq 'b c))) (raise '((a . 1)))))
(show (guard (c ((assq 'a c) => cdr) ((assq 'b c))) (raise '((b . 2)))))
(show (guard (c (#t (list 'outer c)))
        (guard (c (#t (raise (list c)))) (room 1 (lambda () (raise 1))))))
;; A primitive's error is declined in the same way.
(show (guard (c ((error-object? c) 'error))
        (declining 'guard (lambda () (room 1 (lambda () (vector-ref (vector) 0)))))))
;; Twice on the stack, with a winder that captures: the copy that the lookup found is the one cut.
(define tests 0)
(show (let/ec e
        (guard (c ((begin (set! tests (+ tests 1)) (= tests 2)) (list 'caught c)))
          (let ((d (let/dc (d e) d)))
            (if d
                (list 'outer-body (d #f))
                (dynamic-wind (lambda () (note 'in))
                              (lambda () (raise 'x))
                              (lambda () (let/dc (unused e) (note 'out)))))))))
;; A run of guards with the same winder inside. Each test sees its own parameters, and the winder
;; sees those at the raise. In the second run the cleanup captures, so the marks move.
(define level (make-parameter 0))
(define (nest n bottom)
  (if (= n 4)
      (bottom)
      (guard (c ((begin (note (list 'test (level))) (eqv? c n)) (list 'caught (level))))
        (list (parameterize ((level (+ n 1))) (nest (+ n 1) bottom))))))
(define (raising object on-leaving)
  (lambda ()
    (dynamic-wind (lambda () (note (level))) (lambda () (raise-continuable object)) on-leaving)))
(show (nest 0 (raising 1 (lambda () (note 'out)))))
(show (let ((left 0))
        (nest 0 (raising 1 (lambda () (set! left (+ left 1)) (when (> left 1) (call/cc list)))))))
(show (with-exception-handler (lambda (c) (level)) (lambda () (nest 0 (raising 'x list)))))
