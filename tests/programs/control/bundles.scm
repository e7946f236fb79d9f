;; After a capture, several marks lie on the stack as one. Each must still act as itself.
(include "../check.inc")

(define p (make-parameter 'outside))
(define-effect (ask))
(define-effect (pause))

(define (noting proceed)
  (let* ((notes '()) (value (proceed (lambda (note) (set! notes (cons note notes))))))
    (reverse (cons value notes))))

(define-syntax winding
  (syntax-rules ()
    ((_ (note! name) form ...)
     (dynamic-wind (lambda () (note! '(in name))) (lambda () form ...) (lambda () (note! '(out name)))))))

;; Each `pause` captures every mark up to here, and resumes them.
(define-syntax resuming
  (syntax-rules () ((_ form) (handle ((dynamic (lambda () form))) ((pause) k ((dynamic k) #f))))))

(define (capture!) (call/cc (dynamic list)))

(check
 ;; Returning through the marks, one by one.
 (resuming (list (parameterize ((p 1)) (list (parameterize ((p 2)) (pause) (p)) (p))) (p)))
 => ((2 1) outside)
 (noting (lambda (note!) (resuming (winding (note! a) (winding (note! b) (pause)) (note! 'between) 1))))
 => ((in a) (in b) (out b) between (out a) 1)

 ;; No frame above the newest mark, with one value, several, and too many.
 (resuming (list 1 (parameterize ((p 1)) (pause)))) => (1 #f)
 (handle (call-with-values (lambda () (parameterize ((p 1)) (pause))) list)
   ((pause) k ((dynamic k) 1 2)))
 => (1 2)
 (handle (parameterize ((p 1))
           (let/ec e
             (with-exception-handler
              (lambda (failure) (e (p)))
              (lambda () (list (parameterize ((p 2)) (pause)))))))
   ((pause) k ((dynamic k) 1 2)))
 => 1

 ;; Cutting to the newest mark, to one in the middle, and to the oldest.
 (map (lambda (target)
        (noting
         (lambda (note!)
           (let/ec a
             (list 'a (winding (note! 1)
                        (let/ec b
                          (list 'b (winding (note! 2)
                                     (let/ec c
                                       (let/dc (d a) d)
                                       ((list-ref (list a b c) target) 'left)))))))))))
      '(0 1 2))
 => (((in 1) (in 2) (out 2) (out 1) left)
     ((in 1) (in 2) (out 2) (out 1) (a left))
     ((in 1) (in 2) (out 2) (out 1) (a (b left))))

 ;; Capturing to a mark in the middle leaves the older ones in force.
 (resuming
  (parameterize ((p 1))
    (reset (parameterize ((p 2)) (pause) (list (shift k (list (p) (k 'x) (k 'y))) (p))))))
 => (1 (x 2) (y 2))

 ;; A direct clause of a handler in the middle sees only the older marks, even after a capture.
 (resuming
  (parameterize ((p 1))
    (handle ((dynamic (lambda () (parameterize ((p 2)) (pause) (list (ask) (p))))))
      ((ask) k (k (let ((before (p))) (pause) (list before (p))))))))
 => ((1 1) 2)
 (noting
  (lambda (note!)
    (resuming
     (list (handle ((dynamic (lambda () (winding (note! a) (pause) (ask))))) ((ask) _ 'aborted))))))
 => ((in a) (out a) (aborted))
 (resuming (handle (parameterize ((p 1)) (pause) (p)) (=> (lambda (x) (list x (p))))))
 => (1 outside)

 ;; What a search found in one place says nothing about the next.
 (let ((k (handle (let/ec e (let/ec f (pause) (list (p) (ask) (dynamic e) (dynamic f))))
            ((pause) k k))))
   (map (lambda (n) (take (parameterize ((p n)) (handle (k #f) ((ask) r (r (- n))))) 2)) (list 1 2)))
 => ((1 -1) (2 -2))

 ;; A jump runs only the winders that the two sides do not share.
 (noting
  (lambda (note!)
    (let ((saved #f))
      (winding (note! shared)
        (capture!)
        (winding (note! first) (call/cc (lambda (k) (set! saved k))))
        (winding (note! second) (capture!) (let ((k saved)) (set! saved #f) (when k (k #f))))
        'done))))
 => ((in shared) (in first) (out first) (in second) (out second)
     (in first) (out first) (in second) (out second) (out shared) done)

 ;; A jump keeps the prompt that is there, with its handler, even in the middle of a bundle.
 (let* ((default (default-continuation-prompt-tag))
        (k (call-with-continuation-prompt
            (lambda ()
              (parameterize ((p 1))
                (let ((x (call/cc values))) (if (procedure? x) x (abort-current-continuation default (p))))))
            default (lambda (x) 'old))))
   (resuming
    (parameterize ((p 2))
      (call-with-continuation-prompt (lambda () (parameterize ((p 3)) (pause) (k 0)))
                                     default (lambda (x) (list 'new x (p)))))))
 => (new 1 2)

 ;; The tests of a guard see what is outside it, and may capture.
 (resuming
  (parameterize ((p 1))
    (guard (e ((begin (pause) (eqv? (p) 1)) (list 'outer e)))
      (guard (e ((begin (pause) (capture!) (eqv? (p) 2)) 'inner))
        (parameterize ((p 2)) (pause) (raise 'x))))))
 => (outer x)
 (with-exception-handler
  (lambda (e) (list e (p)))
  (lambda ()
    (resuming (guard (e (#f 0)) (guard (e ((pause) 0)) (parameterize ((p 2)) (pause) (raise-continuable 1)))))))
 => (1 2)
 (guard (e ((assq 'a e) => cdr) ((assq 'b e))) (raise '((b . 2)))) => (b . 2)
 (guard (outer (#t (list 'outer outer))) (guard (e ((raise 'from-test) 'inner)) (raise 1)))
 => (outer from-test)

 ;; A handler behind guards that decline is the one that is cancelled while it runs.
 (with-exception-handler
  (lambda (e) (list 'outer e))
  (lambda ()
    (with-exception-handler
     (lambda (e) (raise-continuable (list 'inner e)))
     (lambda () (guard (e ((pair? e) 'wrong)) (guard (e ((pair? e) 'wrong)) (raise-continuable 1)))))))
 => (outer (inner 1)))

(report)
