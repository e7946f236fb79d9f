;;; Pairs, lists and the procedures that walk them.
(include "../check.inc")

(check
 (cadadr '(1 (2 3))) => 3
 (cddddr '(1 2 3 4 5)) => (5)
 (cdaar '(((1 . 2)))) => 2
 (let ((pair (cons 1 2))) (set-car! pair 'a) (set-cdr! pair '(b)) pair) => (a b)
 (map list? (list '() '(1) '(1 . 2) 5 (ring 1 2 3))) => (#t #t #f #f #f)
 (make-list 2 'x) => (x x)
 (length '(a (b) (c d))) => 3
 (append) => ()
 (append '() 'a) => a
 (append '(1) '() '(2 3) '(4 . 5)) => (1 2 3 4 . 5)
 (let ((tail (list 2))) (eq? tail (cdr (append '(1) tail)))) => #t
 (reverse '(a (b c) d)) => (d (b c) a)
 (list-tail '(a b . c) 2) => c
 (list-ref (ring 'a 'b) 5) => b
 (let ((items (list 1 2 3))) (list-set! items 1 'x) items) => (1 x 3)
 (list-copy '(1 2 . 3)) => (1 2 . 3)
 (list-copy 7) => 7
 (let ((items (list 1))) (eq? items (list-copy items))) => #f)

(check
 (memq 'c '(a b c d)) => (c d)
 (memq (list 1) '((1))) => #f
 (memv 1.5 '(1 1.5 2)) => (1.5 2)
 (member "b" '("a" "b")) => ("b")
 (member (expt 2 70) (list 1 (expt 2 70))) => (1180591620717411303424)
 (member 2 '(1 2 3) <) => (3)
 (car (memq 'end (apply ring (append (make-list 100 'x) '(end))))) => end
 (assq 'b '((a 1) (b 2))) => (b 2)
 (assv 2/3 '((1 . a) (2/3 . b))) => (2/3 . b)
 (assoc '(a) '(((b)) ((a)))) => ((a))
 (assoc 2.0 '((1 . a) (2 . b))) => #f
 (assoc 2.0 '((1 . a) (2 . b)) =) => (2 . b))

(define (calls-made walk . lists)
  (let ((calls '()))
    (apply walk (lambda arguments (set! calls (cons arguments calls))) lists)
    (reverse calls)))

(check
 (map cadr '((a b) (c d))) => (b d)
 (map + '(1 2 3) '(10 20)) => (11 22)
 (map list '(1 2 3) (ring 'a 'b) (ring 0)) => ((1 a 0) (2 b 0) (3 a 0))
 (calls-made map '(1 2 3)) => ((1) (2) (3))
 (calls-made for-each '(1 2) '(a b c)) => ((1 a) (2 b))
 (calls-made for-each '(1 2) '(3 4) '(5 6)) => ((1 3 5) (2 4 6))
 (length (map - (make-list 10050 1))) => 10050
 (length (map + (ring 1) (make-list 10050 1))) => 10050
 (all-runs (map plus-or-minus '(1 2))) => ((1 2) (1 -2) (-1 2) (-1 -2))
 (all-runs (map either '(1 2) '(a b))) => ((1 2) (1 b) (a 2) (a b))
 (all-runs (member 0 '(1 2) (lambda (x y) (either #t #f)))) => ((1 2) (2) #f))

(check
 (sort '() <) => ()
 (sort '(3 1 4 1 5 9 2 6) <) => (1 1 2 3 4 5 6 9)
 (sort #(3 1 2) >) => #(3 2 1)
 (sort '((1 a) (0 b) (1 c) (0 d) (1 e)) (lambda (x y) (< (car x) (car y))))
 => ((0 b) (0 d) (1 a) (1 c) (1 e))
 (all-runs (sort '(a b c) (lambda (x y) (either #f #t))))
 => ((a b c) (b a c) (b c a) (a c b) (c a b) (c b a)))

(check
 (car '()) => (error "car: expected a pair, got ()")
 (cadr 5) => (error "cadr: expected a pair, got 5")
 (caddr '(1 2)) => (error "caddr: expected a pair whose cddr is a pair, got (1 2)")
 (set-cdr! 'a 1) => (error "set-cdr!: expected a pair, got a")
 (length '(1 . 2)) => (error "length: expected a list, got (1 . 2)")
 (length (ring 1)) => (error "length: expected a list, got #0=(1 . #0#)")
 (append '(1 2 . 3) '(4)) => (error "append: expected a list, got (1 2 . 3)")
 (map (lambda (count) (length (append (make-list count 0) '(1)))) '(11 12 13 14)) => (12 13 14 15)
 (append '(1) 2 '(3)) => (error "append: expected a list, got 2")
 (list-copy (ring 1)) => (error "list-copy: expected a list, got #0=(1 . #0#)")
 (reverse (ring 1 2)) => (error "reverse: expected a list, got #0=(1 2 . #0#)")
 (make-list -1) => (error "make-list: expected a length, got -1")
 (list-ref '(a b) 2) => (error "list-ref: expected a list of at least 3 elements, got (a b)")
 (list-tail '() 1) => (error "list-tail: expected a list of at least 1 element, got ()")
 (list-tail '(a) -1) => (error "list-tail: expected a non-negative exact integer, got -1")
 (memq 'x (ring 1 2)) => (error "memq: expected a list, got #0=(1 2 . #0#)")
 (member 3 '(1 . 2)) => (error "member: expected a list, got (1 . 2)")
 (assq 'x '((a) b)) => (error "assq: expected a list of pairs, got ((a) b)")
 (map - 5) => (error "map: expected a list, got 5")
 (map - (ring 1)) => (error "map: expected a list, got #0=(1 . #0#)")
 (map + '(1 2) '(1 . 2)) => (error "map: expected a list, got (1 . 2)")
 (for-each + '(1) '(2) 3) => (error "for-each: expected a list, got 3")
 (for-each + (ring 1) (ring 2))
 => (error "for-each: expected at least one finite list, got (#0=(1 . #0#) #1=(2 . #1#))")
 (sort 5 <) => (error "sort: expected a list or a vector, got 5"))

(report)
