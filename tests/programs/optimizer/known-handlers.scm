;; Clauses that run with no hiding mark, and handlers that stay known under other marks, must still
;; see only what is outside their `handle`.
(include "../check.inc")

(define p (make-parameter 'outside))
(define-effect (ask key))
(define-effect (stop))

(define (noting proceed)
  (let* ((notes '()) (value (proceed (lambda (note) (set! notes (cons note notes))))))
    (reverse (cons value notes))))

;; Checks the form with its handlers known, and hidden from the optimiser.
(define-syntax both-ways
  (syntax-rules ()
    ((_ (sight) form)
     (let ((known (let-syntax ((sight (syntax-rules () ((_ body) body)))) form))
           (unknown (let-syntax ((sight (syntax-rules () ((_ body) ((dynamic (lambda () body))))))) form)))
       (if (equal? known unknown) known (list 'differ known unknown))))))

(define (seen-by-handler thunk) (let/ec e (with-exception-handler (lambda (failure) (e (p))) thunk)))

(define (inside key) (parameterize ((p 'inside)) (guard (failure (#t 'caught-inside)) (ask key))))
(define (depth n) (if (= n 0) (vector-ref (vector) 0) (+ 1 (depth (- n 1)))))

(define (skip k) (k 'skipped))
(define (choose k key) (if (eq? key 'a) (skip k) (k key)))
(define (choose-or-not k key) (if (eq? key 'a) (k key) 'not-resumed))
(define (twice k) (k (k 'first)))

;; Each level pushes a handler of `stop`, so the handler of `ask` lies at no known depth.
(define (levels n key)
  (cond ((= n 0) (parameterize ((p 'inside)) (ask key)))
        ((eq? key 'stop-here) (stop))
        (else (handle (list (ask n) (levels (- n 1) (if (eq? key 'stop-next) 'stop-here key)))
                ((stop) _ (list 'stopped n))))))

(check
 ;; An error in a primitive, in the library, and deep in the program's own code.
 (both-ways (sight) (seen-by-handler (lambda () (handle (sight (inside 1)) ((ask x) k (k (car x)))))))
 => outside
 (both-ways (sight) (seen-by-handler (lambda () (handle (sight (inside 1)) ((ask x) k (k (assq 1 x)))))))
 => outside
 (both-ways (sight) (seen-by-handler (lambda () (handle (sight (inside 9)) ((ask x) k (k (depth x)))))))
 => outside
 (both-ways (sight) (seen-by-handler (lambda () (handle (sight (inside 1)) ((ask x) k (k (raise x)))))))
 => outside

 ;; Nothing stays hidden once the clause has resumed.
 (both-ways (sight)
   (seen-by-handler
    (lambda ()
      (handle (sight (parameterize ((p 'inside)) (raise (ask '((1 . 2))))))
        ((ask x) k (k (assq 1 x)))))))
 => inside
 (both-ways (sight) (handle (sight (list (inside #t) (inside #f))) ((ask x) k (k (if (not x) (p) 'plain)))))
 => (plain outside)

 ;; An abort runs the winders on its way, but not those that a clause has out of sight.
 (both-ways (sight)
   (noting (lambda (note!) (handle (sight (unwind-protect (stop) (note! 'left))) ((stop) _ (p))))))
 => (left outside)
 (both-ways (sight)
   (noting
    (lambda (note!)
      (handle (unwind-protect
               (handle (sight (unwind-protect (ask 1) (note! 'hidden))) ((ask x) k (k (stop))))
               (note! 'visible))
        ((stop) _ 'stopped)))))
 => (visible stopped)
 (both-ways (sight)
   (noting (lambda (note!) (handle (sight (unwind-protect (ask 1) (note! 'left))) ((ask x) k x)))))
 => (1)

 ;; A capture takes the marks in between along.
 (both-ways (sight)
   (handle (sight (parameterize ((p 'inside)) (list (ask 1) (p)))) ((ask x) k (list (p) (k 1) (k 2)))))
 => (outside (1 inside) (2 inside))

 ;; Outer handlers stay known through a recursion that pushes handlers.
 (both-ways (sight) (handle (sight (levels 3 'x)) ((ask x) k (k (if (number? x) (- x) (p))))))
 => (-3 (-2 (-1 outside)))
 (both-ways (sight)
   (seen-by-handler (lambda () (handle (sight (levels 3 'x)) ((ask x) k (k (- x)))))))
 => outside
 (both-ways (sight) (handle (sight (levels 3 'stop-next)) ((ask x) k (k x)) ((stop) k (k 'outer))))
 => (stopped 3)
 (both-ways (sight)
   (handle (handle (sight (levels 3 'x)) ((ask x) k (if (eqv? x 1) (stop) (k x)))) ((stop) _ 'outer)))
 => outer

 ;; A `handle` may have no clause.
 (both-ways (sight) (handle (sight (handle (ask 1))) ((ask x) k (k (+ x 1))))) => 2

 ;; An operation may be a prompt's tag too.
 (handle (call-with-prompt ask
                           (lambda () (inside ((dynamic abort-to-prompt) ask ((dynamic inside) 1))))
                           (lambda (k x) (list 'prompt x)))
   ((ask x) k (k (list 'clause x))))
 => (prompt (clause 1))

 ;; Helpers that resume, and some that only seem to.
 (both-ways (sight) (handle (sight (list (ask 'a) (ask 'b))) ((ask key) k (choose k key))))
 => (skipped b)
 (both-ways (sight) (handle (sight (list (ask 'a) (ask 'b))) ((ask key) k (choose-or-not k key))))
 => not-resumed
 (both-ways (sight) (handle (sight (list (ask 'a))) ((ask key) k (twice k)))) => ((first))

 ;; A comparison of several operands checks them all.
 (map (lambda (x) (list (< 1 x 3) (<= 1 x 3 3) (char<? #\a (integer->char (+ 96 (exact x))) #\c)))
      (dynamic '(1 2.0 3 4)))
 => ((#f #t #f) (#t #t #t) (#f #t #f) (#f #f #f))
 (let ((x (dynamic 'a))) (< 2 1 x)) => (error "<: expected a number, got a"))

(report)
