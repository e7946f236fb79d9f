;;; SRFI 132: sorting.
;;;
;;; Every sort is the stable merge sort of `(segue core)`. Each procedure works on a copy, and one
;;; that changes a vector does so after its last comparison, so comparisons may return many times.

(declare pausable)

;;; Ranges. `bounds` is a list of the optional arguments, from the start index on.

(define (checked-index who what index least most)
  (if (and (exact-integer? index) (<= least index most))
      index
      (expected who
                (string-append what " from " (number->string least) " to " (number->string most))
                index)))

(define (range-start who items bounds)
  (let ((size (checked-vector-length who items)))
    (if (null? bounds) 0 (checked-index who "a start index" (car bounds) 0 size))))

(define (range-end who items bounds)
  (let ((start (range-start who items bounds)) (size (vector-length items)))
    (case (length bounds)
      ((0 1) size)
      ((2) (checked-index who "an end index" (cadr bounds) start size))
      (else (expected who "at most a start and an end index" bounds)))))

(define (range->list who items bounds)
  (vector->list items (range-start who items bounds) (range-end who items bounds)))

;; Stores the elements of a list from the start of a range on, and returns where they end.
(define (store-range! who items bounds elements)
  (do ((index (range-start who items bounds) (+ index 1))
       (rest elements (cdr rest)))
      ((null? rest) index)
    (vector-set! items index (car rest))))

(define (replace-range! who items bounds elements)
  (store-range! who items bounds elements)
  (if #f #f))

;;; Sorting

(define (in-order? less? items)
  (or (null? items)
      (null? (cdr items))
      (and (not (less? (cadr items) (car items))) (in-order? less? (cdr items)))))

(define (list-sorted? less? items)
  (check-procedures 'list-sorted? less?)
  (in-order? less? (checked-list 'list-sorted? items)))

(define (vector-sorted? less? items . bounds)
  (check-procedures 'vector-sorted? less?)
  (in-order? less? (range->list 'vector-sorted? items bounds)))

(define (sorted-list who less? items)
  (check-procedures who less?)
  (sort-to-list less? (list->vector (checked-list who items))))

(define (list-sort less? items) (sorted-list 'list-sort less? items))
(define (list-sort! less? items) (sorted-list 'list-sort! less? items))
(define (list-stable-sort less? items) (sorted-list 'list-stable-sort less? items))
(define (list-stable-sort! less? items) (sorted-list 'list-stable-sort! less? items))

(define (sorted-range who less? items bounds)
  (check-procedures who less?)
  (sort-to-list less?
                (vector-copy items (range-start who items bounds) (range-end who items bounds))))

(define (vector-sort less? items . bounds)
  (list->vector (sorted-range 'vector-sort less? items bounds)))

(define (vector-stable-sort less? items . bounds)
  (list->vector (sorted-range 'vector-stable-sort less? items bounds)))

(define (sort-range! who less? items bounds)
  (replace-range! who items bounds (sorted-range who less? items bounds)))

(define (vector-sort! less? items . bounds) (sort-range! 'vector-sort! less? items bounds))

(define (vector-stable-sort! less? items . bounds)
  (sort-range! 'vector-stable-sort! less? items bounds))

;;; Merging

(define (list-merge less? xs ys)
  (check-procedures 'list-merge less?)
  (merge-sorted less? (checked-list 'list-merge xs) (checked-list 'list-merge ys)))

(define (list-merge! less? xs ys)
  (check-procedures 'list-merge! less?)
  (merge-sorted less? (checked-list 'list-merge! xs) (checked-list 'list-merge! ys)))

(define (merged-ranges who less? xs ys bounds)
  (check-procedures who less?)
  (let ((both? (> (length bounds) 2)))
    (merge-sorted less?
                  (range->list who xs (if both? (list (car bounds) (cadr bounds)) bounds))
                  (range->list who ys (if both? (cddr bounds) '())))))

(define (vector-merge less? xs ys . bounds)
  (list->vector (merged-ranges 'vector-merge less? xs ys bounds)))

(define (vector-merge! less? target xs ys . bounds)
  (let* ((start (range-start 'vector-merge! target bounds))
         (merged (merged-ranges 'vector-merge! less? xs ys (if (null? bounds) '() (cdr bounds))))
         (needed (+ start (length merged))))
    (when (> needed (vector-length target))
      (expected 'vector-merge!
                (string-append "a vector of at least " (number->string needed) " elements")
                target))
    (replace-range! 'vector-merge! target bounds merged)))

;;; Deleting neighbours. The first of each run stays.

(define (without-repeats same? items)
  (if (null? items)
      '()
      (let loop ((kept (car items)) (rest (cdr items)))
        (cond ((null? rest) (list kept))
              ((same? kept (car rest)) (loop kept (cdr rest)))
              (else (cons kept (loop (car rest) (cdr rest))))))))

(define (list-delete-neighbor-dups same? items)
  (check-procedures 'list-delete-neighbor-dups same?)
  (without-repeats same? (checked-list 'list-delete-neighbor-dups items)))

(define (list-delete-neighbor-dups! same? items)
  (check-procedures 'list-delete-neighbor-dups! same?)
  (without-repeats same? (checked-list 'list-delete-neighbor-dups! items)))

(define (vector-delete-neighbor-dups same? items . bounds)
  (check-procedures 'vector-delete-neighbor-dups same?)
  (list->vector (without-repeats same? (range->list 'vector-delete-neighbor-dups items bounds))))

(define (vector-delete-neighbor-dups! same? items . bounds)
  (check-procedures 'vector-delete-neighbor-dups! same?)
  (let ((who 'vector-delete-neighbor-dups!))
    (store-range! who items bounds (without-repeats same? (range->list who items bounds)))))

;;; Selecting

;; Rearranges a list so that the element of this rank is in its sorted place, with none greater
;; before it and none less after. This is quickselect. Once bad pivots have used up a linear
;; allowance of comparisons it sorts what is left, so it is never quadratic.
(define (separated less? items rank)
  (let narrow ((items items) (rank rank) (allowance (* 6 (length items))))
    (let ((size (length items)))
      (if (or (< size 8) (< allowance size))
          (sort-to-list less? (list->vector items))
          (let ((pivot (list-ref items (quotient size 2))) (allowance (- allowance size)))
            (let split ((rest items) (below '()) (level '()) (above '()))
              (cond ((null? rest)
                     (let* ((low (length below)) (high (+ low (length level))))
                       (append (if (< rank low) (narrow below rank allowance) below)
                               level
                               (if (< rank high) above (narrow above (- rank high) allowance)))))
                    ((less? (car rest) pivot)
                     (split (cdr rest) (cons (car rest) below) level above))
                    ((less? pivot (car rest))
                     (split (cdr rest) below level (cons (car rest) above)))
                    (else (split (cdr rest) below (cons (car rest) level) above)))))))))

(define (ranked less? items rank) (list-ref (separated less? items rank) rank))

(define (vector-select! less? items rank . bounds)
  (check-procedures 'vector-select! less?)
  (let ((elements (range->list 'vector-select! items bounds)))
    (checked-index 'vector-select! "a rank" rank 0 (- (length elements) 1))
    (ranked less? elements rank)))

(define (vector-separate! less? items rank . bounds)
  (check-procedures 'vector-separate! less?)
  (let ((elements (range->list 'vector-separate! items bounds)))
    (checked-index 'vector-separate! "a count" rank 0 (length elements))
    (replace-range! 'vector-separate! items bounds (separated less? elements rank))))

(define (median size element-of-rank default mean)
  (let ((middle (quotient size 2)))
    (cond ((= size 0) default)
          ((odd? size) (element-of-rank middle))
          (else (mean (element-of-rank (- middle 1)) (element-of-rank middle))))))

(define (average x y) (/ (+ x y) 2))

(define vector-find-median
  (case-lambda
    ((less? items default) (vector-find-median less? items default average))
    ((less? items default mean)
     (check-procedures 'vector-find-median less? mean)
     (let ((elements (range->list 'vector-find-median items '())))
       (median (length elements) (lambda (rank) (ranked less? elements rank)) default mean)))))

(define vector-find-median!
  (case-lambda
    ((less? items default) (vector-find-median! less? items default average))
    ((less? items default mean)
     (check-procedures 'vector-find-median! less? mean)
     (sort-range! 'vector-find-median! less? items '())
     (median (vector-length items) (lambda (rank) (vector-ref items rank)) default mean))))
