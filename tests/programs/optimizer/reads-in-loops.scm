;;; A loop whose first turn is copied out does what it did before.
(include "../check.inc")

(define-record-type pen (pen ink nib) pen? (ink ink set-ink!) (nib nib set-nib!))
(define (hidden value) ((dynamic values) value))

(define (row-sum rows index count)
  (do ((i 0 (+ i 1)) (sum 0 (+ sum (vector-ref (vector-ref rows index) i)))) ((= i count) sum)))

;; What `read` gives on each of three turns, latest first.
(define-syntax turns
  (syntax-rules ()
    ((_ (i object alias make) read change)
     (let* ((object (hidden make)) (alias (hidden object)))
       (let next ((i 0) (seen '()))
         (if (= i 3) seen (let ((value read)) change (next (+ i 1) (cons value seen)))))))))

(check
 (row-sum (hidden #(#(1 2) #(3 4 5))) (hidden 1) (hidden 3)) => 12
 (row-sum (hidden #(#(1 2))) (hidden 0) (hidden 1)) => 1
 (row-sum (hidden 'none) (hidden 0) (hidden 0)) => 0
 (row-sum (hidden 'none) (hidden 0) (hidden 'few)) => (error "=: expected a number, got few")
 (row-sum (hidden #(#(1 2))) (hidden 0) (hidden 3)) => (error "vector-ref: expected an index below 2, got 2")
 (turns (i v w (vector 7 8 9)) (vector-ref v 1) (vector-set! w 1 i)) => (1 0 8)
 (turns (i v w (vector 7 8 9)) (vector-ref v 1) (vector-fill! w i)) => (1 0 8)
 (turns (i v w (vector 7 8 9)) (vector-ref v i) #f) => (9 8 7)
 (turns (i p q (pen 7 8)) (ink p) (if (= i 1) (set-ink! q i))) => (1 7 7)
 (turns (i p q (pen 7 8)) (+ (ink p) (nib p)) (set-nib! q i)) => (8 7 15)
 (turns (i p q (pen (list 7) 8)) (car (ink p)) (set-car! (ink q) i)) => (1 0 7)
 (turns (i p q (pen 7 8)) (ink p) ((hidden set-ink!) q i)) => (1 0 7)
 (turns (i p q (pen 7 8)) (ink p) (set! p (pen i i))) => (1 0 7)
 (turns (i p q (pen 7 8)) (let ((x (ink p))) (set! x (+ x i)) x) #f) => (9 8 7)
 ;; One that calls itself in two places, and one that waits for its own result.
 (let ((p (hidden (pen 2 3))))
   (let next ((i 0) (sum 0))
     (let ((step (ink p)))
       (cond ((> i 6) sum) ((eq? i 2) (next (+ i 1) sum)) (else (next (+ i step) (+ sum i)))))))
 => 8
 (let* ((p (hidden (pen 2 3))) (q (hidden p)))
   (let next ((i 0))
     (let ((before (ink p)))
       (if (= i 2) (begin (set-nib! q 9) '()) (let* ((old (nib p)) (rest (next (+ i 1)))) (list before old (nib p) rest))))))
 => (2 3 9 (2 3 9 ()))
 ;; What enters a loop may change what it reads.
 (let* ((p (hidden (pen 2 3))) (before (ink p)))
   (define (next i sum) (if (= i 2) sum (next (+ i 1) (+ sum (ink p)))))
   (set-ink! p (hidden 10))
   (next 0 before))
 => 22)

(report)
