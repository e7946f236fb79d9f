;;; A stable merge sort. It mutates nothing, so a comparison may return any number of times.

(declare pausable)

(define (sort sequence less?)
  (check-procedures 'sort less?)
  (cond ((list? sequence) (sort-to-list less? (list->vector sequence)))
        ((vector? sequence) (list->vector (sort-to-list less? (vector-copy sequence))))
        (else (expected 'sort "a list or a vector" sequence))))

;; The elements of a vector that nobody else can change, as a sorted list.
(define (sort-to-list less? elements)
  (let sort-range ((start 0) (end (vector-length elements)))
    (case (- end start)
      ((0) '())
      ((1) (list (vector-ref elements start)))
      ((2) (let ((x (vector-ref elements start)) (y (vector-ref elements (+ start 1))))
             (if (less? y x) (list y x) (list x y))))
      (else (let ((middle (quotient (+ start end) 2)))
              (merge-sorted less? (sort-range start middle) (sort-range middle end)))))))

;; Of two equal elements, that of `xs` comes first.
(define (merge-sorted less? xs ys)
  (cond ((null? xs) ys)
        ((null? ys) xs)
        ((less? (car ys) (car xs)) (cons (car ys) (merge-sorted less? xs (cdr ys))))
        (else (cons (car xs) (merge-sorted less? (cdr xs) ys)))))
