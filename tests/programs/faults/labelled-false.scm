;; A labelled #f in a literal is still false.
(define (first x) (declare (inline)) (if (car x) 'true 'false))
(print (first '(#0=#f #0#)))

(define (second x) (declare (inline)) (list (not (cadr x)) (null? (cadr x))))
(print (list (second '(#1=#f #1#)) (second '(#2=() #2#))))
