;; A change to a literal is seen everywhere, or is refused. It is never half seen.
(define table '#(1 2 3))
(define (get v i) (declare (inline)) (vector-ref v i))
(guard (e ((error-object? e) #f)) (vector-set! table 0 99))
(print (eqv? (vector-ref (dynamic table) 0) (get table 0)))

;; Textbook programs do this, and it goes on working.
(define items '(1 2))
(set-car! items 9)
(print items)

;; A program cannot spoil the library's own text.
(define (message) (guard (e (#t (error-object-message e))) (channel-get (make-channel))))
(guard (e (#t #f)) (string-fill! (message) #\x))
(print (message))

;; So for every way to change one, at any depth, and for code that is compiled later.
(define-syntax agrees
  (syntax-rules ()
    ((_ (x literal) read change)
     (let ((x 'literal))
       (define (staged x) (declare (inline)) read)
       (guard (e ((error-object? e) #f)) change)
       (equal? (staged x) ((dynamic (lambda (x) read)) x))))))

(print (list (agrees (x (1 2)) (car x) (set-car! x 9))
             (agrees (x (1 2)) (length x) (set-cdr! (cdr x) '(3)))
             (agrees (x (1 (2.5))) (caadr x) ((dynamic set-car!) (cadr x) 9))
             (agrees (x #(1 2)) (vector-ref x 1) (vector-fill! x 9))
             (agrees (x #(1 2)) (vector-ref x 0) (vector-copy! x 0 (vector 9)))
             (agrees (x ("ab")) (string-ref (car x) 0) (string-set! (car x) 0 #\z))
             (agrees (x "ab") (string-ref x 0) (string-copy! x 0 "z"))
             (agrees (x (1 #0=(2 #0#))) (car x) (list-set! x 0 9))))

(eval '(define-library (old) (export items) (import (segue)) (begin (define items '(1 2)) (set-car! items 9))))
(print (eval '(let () (define (head x) (declare (inline)) (car x)) (head items))
             (environment '(segue) '(old))))

;; A frozen literal keeps its numbers and its sharing through collections.
(define (head x) (declare (inline)) (car x))
(define mixed '(1 2.5 100000000000000000000 #1=("s") #1#))
(print (head mixed))
(do ((i 0 (+ i 1))) ((= i 100)) (dynamic (make-vector 40000 i)))
(print (let ((x (dynamic mixed))) (list x (eq? (list-ref x 3) (list-ref x 4)))))
