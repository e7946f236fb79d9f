;;; The list procedures of R7RS that call a procedure, or are too small to be worth a primitive.

(declare pausable)

(define (reverse items) (reverse-onto 'reverse items '()))

(define (reverse-onto who items tail)
  (walk-list (who items) (next item (reversed tail))
    (next (cons item reversed))
    reversed))

;; Copying a few pairs takes less time than leaving compiled code does.
(define append
  (case-lambda
    ((front back) (append-two front back))
    (lists (apply %append lists))))

(define (append-two front back)
  (let measure ((rest front) (left 12))
    (cond ((null? rest)
           (let copy ((rest front))
             (if (pair? rest) (cons (car rest) (copy (cdr rest))) back)))
          ((and (pair? rest) (> left 0)) (measure (cdr rest) (- left 1)))
          (else (%append front back)))))

;;; Indexing

(define (too-short who items count)
  (expected who
            (string-append "a list of at least "
                           (number->string count)
                           (if (eqv? count 1) " element" " elements"))
            items))

(define (tail-after who items count)
  (let loop ((rest items) (left (checked-count who count)))
    (cond ((eq? left 0) rest)
          ((pair? rest) (loop (cdr rest) (- left 1)))
          (else (too-short who items count)))))

(define (pair-at who items index)
  (let loop ((rest items) (left (checked-count who index)))
    (cond ((not (pair? rest)) (too-short who items (+ index 1)))
          ((eq? left 0) rest)
          (else (loop (cdr rest) (- left 1))))))

(define (list-tail items count) (tail-after 'list-tail items count))
(define (list-ref items index) (car (pair-at 'list-ref items index)))
(define (list-set! items index value) (set-car! (pair-at 'list-set! items index) value))

;;; Searching

;; Whether `equal?` and `eq?` agree on this key, so that a search can stay out of the runtime.
(define (identity-key? key)
  (or (symbol? key)
      (char? key)
      (and (exact-integer? key) (< -1000000000 key 1000000000))))

(define-syntax search-members
  (syntax-rules ()
    ((_ who same? key items)
     (search-list (who items) (next pair)
       (if (same? key (car pair)) pair (next))
       #f))))

(define-syntax search-entries
  (syntax-rules ()
    ((_ who same? key entries)
     (search-list (who entries) (next pair)
       (let ((entry (car pair)))
         (cond ((not (pair? entry)) (expected who "a list of pairs" entries))
               ((same? key (car entry)) entry)
               (else (next))))
       #f))))

(define (memq key items) (search-members 'memq eq? key items))
(define (memv key items)
  (if (identity-key? key)
      (search-members 'memv eq? key items)
      (search-members 'memv eqv? key items)))

(define member
  (case-lambda
    ((key items)
     (if (identity-key? key)
         (search-members 'member eq? key items)
         (search-members 'member equal? key items)))
    ((key items same?)
     (check-procedures 'member same?)
     (search-members 'member same? key items))))

(define (assq key entries) (search-entries 'assq eq? key entries))
(define (assv key entries)
  (if (identity-key? key)
      (search-entries 'assv eq? key entries)
      (search-entries 'assv eqv? key entries)))

(define assoc
  (case-lambda
    ((key entries)
     (if (identity-key? key)
         (search-entries 'assoc eq? key entries)
         (search-entries 'assoc equal? key entries)))
    ((key entries same?)
     (check-procedures 'assoc same?)
     (search-entries 'assoc same? key entries))))

;;; Mapping. The results wait in frames and nothing is mutated, so if a continuation makes the
;;; mapped procedure return twice, each return conses a fresh list.

(define map
  (case-lambda
    ((procedure items)
     (check-procedures 'map procedure)
     (walk-list ('map items) (next item)
       (cons (procedure item) (next))
       '()))
    ((procedure xs ys)
     (check-procedures 'map procedure)
     (walk-two-lists ('map xs ys) (next x y)
       (cons (procedure x y) (next))
       '()))
    ((procedure first . others) (map-lists 'map procedure (cons first others)))))

(define (map-lists who procedure lists)
  (check-procedures who procedure)
  (walk-lists (who lists) (next tails)
    (cons (apply procedure (cars-onto tails '())) (next))
    '()))

(define for-each
  (case-lambda
    ((procedure items)
     (check-procedures 'for-each procedure)
     (walk-list ('for-each items) (next item)
       (begin (procedure item) (next))
       (if #f #f)))
    ((procedure xs ys)
     (check-procedures 'for-each procedure)
     (walk-two-lists ('for-each xs ys) (next x y)
       (begin (procedure x y) (next))
       (if #f #f)))
    ((procedure first . others)
     (check-procedures 'for-each procedure)
     (walk-lists ('for-each (cons first others)) (next tails)
       (begin (apply procedure (cars-onto tails '())) (next))
       (if #f #f)))))
