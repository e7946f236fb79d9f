;;; A field is read again whenever anything may have changed it.
(include "../check.inc")

(define-record-type pen (pen ink nib) pen? (ink ink set-ink!) (nib nib set-nib!))
(define-record-type cup (cup tea) cup? (tea tea))
(define (hidden value) ((dynamic values) value))

(define-syntax before-and-after
  (syntax-rules ()
    ((_ (object alias make) read change)
     (let* ((object make) (alias (hidden object)) (before read)) change (list before read)))))

(check
 (before-and-after (p q (cons 1 2)) (car p) (set-car! q 3)) => (1 3)
 (before-and-after (p q (list 1 2)) (cadr p) (set-cdr! q '(3))) => (2 3)
 (before-and-after (p q (list 1 2)) (cadr p) (list-set! q 1 3)) => (2 3)
 (before-and-after (v w (vector 1 2)) (vector-ref v 1) (vector-set! w (hidden 1) 3)) => (2 3)
 (before-and-after (v w (vector 1 2)) (vector-ref v 1) (vector-fill! w 3)) => (2 3)
 (before-and-after (v w (vector 1 2)) (vector-ref v 1) (vector-copy! w 0 '#(4 3))) => (2 3)
 (before-and-after (p q (pen 1 2)) (nib p) (set-nib! q 3)) => (2 3)
 (before-and-after (p q (pen 1 2)) (nib p) (set-ink! q 3)) => (2 2)
 (before-and-after (p q (pen 1 2)) (ink p) (if (pen? q) (set-ink! q 3) (car q))) => (1 3)
 (before-and-after (p q (pen 1 2)) (ink p) (if (cup? q) #f (set-ink! q 3))) => (1 3)
 (before-and-after (p q (pen 1 2)) (ink p) (let/ec e (set-ink! q 3) (hidden e))) => (1 3)
 (let* ((p (cons 1 2)) (later (hidden (lambda () (car p))))) (set-car! p 3) (later)) => 3
 (let* ((p (cons 0 2)) (first (car p)))
   (do ((i 0 (+ i 1)) (seen '() (cons (car p) seen))) ((= i 2) (cons first seen)) (set-car! p (+ i 5))))
 => (0 6 5)
 (let* ((x (hidden 1)) (p (cons x 2))) (set! x 5) (list x (car p))) => (5 1)
 (all-runs (let* ((p (cons 0 0)) (step (either 1 10))) (set-car! p (+ (car p) step)) (car p))) => (1 11)
 (let ((p (pen 1 2))) (tea p)) => (error "tea: expected a record of type cup, got #<pen 1 2>")
 (let ((v (vector 1 2))) (vector-ref v 2)) => (error "vector-ref: expected an index below 2, got 2"))

(report)
