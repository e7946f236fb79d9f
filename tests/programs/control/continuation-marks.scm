;; Continuation marks: tail position, prompts, and every kind of continuation.
(include "../check.inc")
(import (only (srfi 157) continuation-marks? continuation-mark-set->list*))

(define-syntax wcm (syntax-rules () ((_ key value body) (with-continuation-mark key value body))))
(define (of set) (continuation-mark-set->list set 'a))
(define (seen) (of (current-continuation-marks)))
(define (immediate) (call-with-immediate-continuation-mark 'a values 'none))
(define (inner) (wcm 'a 2 (seen)))
(define unknown (dynamic inner))
(define p (make-parameter 0))
(define tag (make-continuation-prompt-tag))
(define-effect (ask))
(define (down n thunk) (if (= n 0) (thunk) (car (list (down (- n 1) thunk)))))

;; What is in tail position, and what is not.
(check
 (wcm 'a 1 (unknown)) => (2)
 (wcm 'a 1 (wcm 'b 0 (unknown))) => (2)
 (wcm 'a 1 (parameterize ((p 1)) (unknown))) => (2)
 (wcm 'a 1 (call/cc (lambda (k) (unknown)))) => (2)
 (wcm 'a 1 (apply unknown '())) => (2)
 (wcm 'a 1 (call-with-values values unknown)) => (2)
 (wcm 'a 1 (let/ec e (abort e (unknown)))) => (2)
 (wcm 'a 1 (guard (e (#t (unknown))) (raise 1))) => (2)
 (wcm 'a 1 (handle (ask) ((ask) k (unknown)))) => (2)
 (wcm 'a 1 (let ((x (unknown))) x)) => (2 1)
 (wcm 'a 1 (values (unknown))) => (2 1)
 (wcm 'a 1 (call-with-values unknown values)) => (2 1)
 (wcm 'a 1 (let/ec e (unknown))) => (2 1)
 (wcm 'a 1 (let/ec e (inner))) => (2 1)
 (wcm 'a 1 (let/ec e (escape e (unknown)))) => (2 1)
 (wcm 'a 1 (let/ec e (let loop ((i 0)) (if (< i 3) (loop (+ i 1)) (unknown))))) => (2 1)
 (wcm 'a 1 (reset (unknown))) => (2 1)
 (wcm 'a 1 (handle (ask) ((ask) k (k (unknown))))) => (2 1)
 (wcm 'a 1 (dynamic-wind list unknown list)) => (2 1)
 (wcm 'a 1 (immediate)) => 1
 (wcm 'a 1 (wcm 'b 2 (parameterize ((p 1)) (immediate)))) => 1
 (wcm 'a 1 (list (immediate))) => (none)
 (wcm 'a 1 (values 1 2)) => (values 1 2))

;; The same, wherever a segment ends.
(check
 (let deeper ((n 3000))
   (or (= n 0)
       (and (equal? (wcm 'a 1 (wcm 'b 0 ((dynamic (lambda () (down 3 list) (unknown)))))) '(2))
            (values (deeper (- n 1))))))
 => #t)

;; Any object is a key, even one that is also a tag or an operation.
(check
 (map (lambda (key) (wcm key 'v (down 1 (lambda () (continuation-mark-set-first #f key)))))
      (list #f #t '() 7 tag ask p))
 => (v v v v v v v)
 (wcm tag 1 (continuation-prompt-available? tag)) => #f
 (handle (wcm ask 1 (let under ((n 20))
                      (if (= n 0) (list (continuation-mark-set-first #f ask) (ask)) (reset (car (list (under (- n 1))))))))
   ((ask) k (k 2)))
 => (1 2))

;; Prompts end a search, and a handler's clause does not see what it has suspended.
(check
 (continuation-mark-set-first #f 'a) => #f
 (wcm 'a 1 (call-with-continuation-prompt (lambda () (list (seen) (continuation-mark-set-first #f 'a 0))))) => (() 0)
 (wcm 'a 1 (call-with-continuation-prompt
            (lambda () (list (seen) (of (current-continuation-marks tag)) (continuation-mark-set-first #f 'a 0 tag)))
            tag))
 => ((1) () 0)
 (current-continuation-marks tag) => (error "no prompt in the continuation has the tag #<prompt-tag #f>")
 (wcm 'a 1 (handle (wcm 'a 2 (ask)) ((ask) k (k (list (seen) (continuation-mark-set-first #f 'a)))))) => ((1) 1)
 (wcm 'a 1 (guard (e ((seen) => values)) (wcm 'a 2 (raise 0)))) => (1)
 (wcm 'a 1 (join (fork seen))) => ()
 (of 5) => (error "continuation-mark-set->list: expected a continuation mark set, got 5"))

;; Continuations carry their marks.
(define (composable)
  (call-with-continuation-prompt
   (lambda () (wcm 'a 'in (call-with-composable-continuation (lambda (k) (abort-current-continuation tag k)) tag)))
   tag values))

(check
 (wcm 'a 0 (let ((k (reset (wcm 'a 1 ((shift k k)))))) (list (of (continuation-marks k)) (k seen)))) => ((1) (1 0))
 (let ((k (handle (wcm 'a 1 ((ask))) ((ask) k k)))) (list (k seen) (wcm 'a 2 (k unknown)))) => ((1) (2 2))
 (wcm 'a 1 (let/ec e (wcm 'a 2 (of (continuation-marks e))))) => (1)
 (of (continuation-marks (wcm 'a 1 (car (list (wcm 'a 2 (call/cc values))))))) => (2 1)
 (of (continuation-marks #f)) => ()
 (let ((k (composable))) (wcm 'a 'out (call-in-continuation k seen))) => (in)
 (let ((k (composable))) (wcm 'a 'out (car (list (call-in-continuation k seen))))) => (in out)
 (let ((k (composable))) (call-in-continuation k immediate)) => in
 (let ((g (make-coroutine-generator (lambda (yield) (wcm 'a 1 (begin (yield (seen)) (yield (seen))))))))
   (let ((first (g))) (list first (wcm 'a 2 (g)))))
 => ((1) (1 2)))

;; SRFI 157.
(check
 (continuation-marks? (current-continuation-marks)) => #t
 (wcm 'a 1 (wcm 'b 2 (car (list (wcm 'c 0 (car (list (wcm 'b 3 (continuation-mark-set->list* (current-continuation-marks) '(a b)))))))))) 
 => (#(#f 3) #(1 2)))

(report)
