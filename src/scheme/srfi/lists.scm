;;; SRFI 1: lists.
;;;
;;; A linear-update procedure (one whose name ends in `!`) is allowed to reuse its argument, but
;;; need not. Here those that call a procedure never do, so that they can be resumed many times.

(declare pausable)

;;; Constructors

(define (xcons tail head) (cons head tail))

(define (cons* head . others)
  (let loop ((head head) (others others))
    (if (null? others) head (cons head (loop (car others) (cdr others))))))

(define (list-tabulate size procedure)
  (check-procedures 'list-tabulate procedure)
  (checked-count 'list-tabulate size)
  (let loop ((index 0))
    (if (= index size) '() (cons (procedure index) (loop (+ index 1))))))

(define (circular-list . items)
  (let ((ring (list-copy items)))
    (append! ring ring)))

(define iota
  (case-lambda
    ((size) (iota size 0 1))
    ((size start) (iota size start 1))
    ((size start step)
     (unless (number? start) (expected 'iota "a number" start))
     (unless (number? step) (expected 'iota "a number" step))
     (do ((index (- (checked-count 'iota size) 1) (- index 1))
          (items '() (cons (if (eq? index 0) start (+ start (* index step))) items)))
         ((< index 0) items)))))

;;; Predicates

(define (proper-list? object) (list? object))
(define (dotted-list? object) (not (or (list? object) (circular-list? object))))
(define (not-pair? object) (not (pair? object)))

(define (null-list? items)
  (cond ((pair? items) #f)
        ((null? items) #t)
        (else (expected 'null-list? "a list" items))))

;; Whether each list stands in the relation to the next.
(define (lists-related? who related? lists)
  (check-lists who lists)
  (or (null? lists)
      (every (lambda (xs ys) (or (eq? xs ys) (related? xs ys))) lists (cdr lists))))

(define (check-lists who lists)
  (for-each (lambda (items) (checked-list who items)) lists))

(define (list= same? . lists)
  (check-procedures 'list= same?)
  (lists-related? 'list=
                  (lambda (xs ys) (and (= (length xs) (length ys)) (every same? xs ys) #t))
                  lists))

;;; Selectors

(define (first items) (if (pair? items) (car items) (too-short 'first items 1)))
(define (second items) (car (pair-at 'second items 1)))
(define (third items) (car (pair-at 'third items 2)))
(define (fourth items) (car (pair-at 'fourth items 3)))
(define (fifth items) (car (pair-at 'fifth items 4)))
(define (sixth items) (car (pair-at 'sixth items 5)))
(define (seventh items) (car (pair-at 'seventh items 6)))
(define (eighth items) (car (pair-at 'eighth items 7)))
(define (ninth items) (car (pair-at 'ninth items 8)))
(define (tenth items) (car (pair-at 'tenth items 9)))

(define (car+cdr pair) (values (car (checked-pair 'car+cdr pair)) (cdr pair)))

(define (prefix who items size)
  (let loop ((rest items) (left (checked-count who size)))
    (cond ((eq? left 0) '())
          ((pair? rest) (cons (car rest) (loop (cdr rest) (- left 1))))
          (else (too-short who items size)))))

(define (prefix! who items size)
  (cond ((eq? (checked-count who size) 0) '())
        (else (set-cdr! (pair-at who items (- size 1)) '())
              items)))

(define (take items size) (prefix 'take items size))
(define (take! items size) (prefix! 'take! items size))
(define (drop items size) (tail-after 'drop items size))
(define (split-at items size) (values (prefix 'split-at items size) (drop items size)))

(define (split-at! items size)
  (let ((tail (tail-after 'split-at! items size)))
    (values (take! items size) tail)))

(define (checked-finite who items)
  (if (circular-list? items) (expected who "a finite list" items) items))

;; How many pairs come before the last `size` of a list that may be dotted.
(define (count-before who items size)
  (do ((rest (tail-after who (checked-finite who items) size) (cdr rest))
       (total 0 (+ total 1)))
      ((not (pair? rest)) total)))

(define (take-right items size) (drop items (count-before 'take-right items size)))
(define (drop-right items size) (take items (count-before 'drop-right items size)))
(define (drop-right! items size) (take! items (count-before 'drop-right! items size)))

(define (final-pair who items)
  (do ((pair (checked-finite who (checked-pair who items)) (cdr pair)))
      ((not (pair? (cdr pair))) pair)))

(define (last-pair items) (final-pair 'last-pair items))
(define (last items) (car (final-pair 'last items)))

;;; Length, append, reverse, zip and count

(define (length+ items)
  (and (not (circular-list? items)) (length (checked-list 'length+ items))))

;; Joins from the right. The last may be anything, as with `append`.
(define (join-lists who join lists)
  (cond ((null? lists) '())
        ((null? (cdr lists)) (car lists))
        (else (join (checked-list who (car lists)) (join-lists who join (cdr lists))))))

(define (link! front back)
  (cond ((null? front) back)
        (else (set-cdr! (last-pair front) back)
              front)))

(define (append! . lists) (join-lists 'append! link! lists))

(define (concatenate lists)
  (join-lists 'concatenate append (checked-list 'concatenate lists)))

(define (concatenate! lists)
  (join-lists 'concatenate! link! (checked-list 'concatenate! lists)))

(define (reverse! items) (reverse-onto 'reverse! items '()))
(define (append-reverse items tail) (reverse-onto 'append-reverse items tail))
(define (append-reverse! items tail) (reverse-onto 'append-reverse! items tail))

(define (zip items . others) (map-lists 'zip list (cons items others)))

(define (unzip who rows width)
  (define (column index)
    (walk-list (who rows) (next row)
      (cons (car (pair-at who row index)) (next))
      '()))
  (apply values (list-tabulate width column)))

(define (unzip1 rows) (unzip 'unzip1 rows 1))
(define (unzip2 rows) (unzip 'unzip2 rows 2))
(define (unzip3 rows) (unzip 'unzip3 rows 3))
(define (unzip4 rows) (unzip 'unzip4 rows 4))
(define (unzip5 rows) (unzip 'unzip5 rows 5))

(define (apply-to-cars procedure pairs) (apply procedure (cars-onto pairs '())))

(define count
  (case-lambda
    ((counts? items)
     (check-procedures 'count counts?)
     (walk-list ('count items) (next item (total 0))
       (next (if (counts? item) (+ total 1) total))
       total))
    ((counts? items . others)
     (check-procedures 'count counts?)
     (walk-lists ('count (cons items others)) (next tails (total 0))
       (next (if (apply-to-cars counts? tails) (+ total 1) total))
       total))))

;;; Fold, unfold and map

(define fold
  (case-lambda
    ((combine seed items)
     (check-procedures 'fold combine)
     (walk-list ('fold items) (next item (result seed))
       (next (combine item result))
       result))
    ((combine seed xs ys)
     (check-procedures 'fold combine)
     (walk-two-lists ('fold xs ys) (next x y (result seed))
       (next (combine x y result))
       result))
    ((combine seed items . others)
     (check-procedures 'fold combine)
     (walk-lists ('fold (cons items others)) (next tails (result seed))
       (next (apply combine (cars-onto tails (list result))))
       result))))

(define fold-right
  (case-lambda
    ((combine seed items)
     (check-procedures 'fold-right combine)
     (walk-list ('fold-right items) (next item)
       (combine item (next))
       seed))
    ((combine seed items . others)
     (check-procedures 'fold-right combine)
     (walk-lists ('fold-right (cons items others)) (next tails)
       (apply combine (cars-onto tails (list (next))))
       seed))))

;; `walk-lists` takes the cdrs before it evaluates the updates, so the procedure may set them.
(define (pair-fold combine seed items . others)
  (check-procedures 'pair-fold combine)
  (walk-lists ('pair-fold (cons items others)) (next tails (result seed))
    (next (apply combine (append tails (list result))))
    result))

(define (pair-for-each procedure items . others)
  (check-procedures 'pair-for-each procedure)
  (walk-lists ('pair-for-each (cons items others)) (next tails (ignored #f))
    (next (begin (apply procedure tails) #f))
    (if #f #f)))

(define (pair-fold-right combine seed items . others)
  (check-procedures 'pair-fold-right combine)
  (walk-lists ('pair-fold-right (cons items others)) (next tails)
    (apply combine (append tails (list (next))))
    seed))

(define (reduce combine identity items)
  (check-procedures 'reduce combine)
  (if (null? (checked-list 'reduce items))
      identity
      (fold combine (car items) (cdr items))))

(define (reduce-right combine identity items)
  (check-procedures 'reduce-right combine)
  (if (null? (checked-list 'reduce-right items))
      identity
      (let loop ((rest items))
        (if (null? (cdr rest)) (car rest) (combine (car rest) (loop (cdr rest)))))))

(define unfold
  (case-lambda
    ((stop? element successor seed) (unfold stop? element successor seed (lambda (seed) '())))
    ((stop? element successor seed make-tail)
     (check-procedures 'unfold stop? element successor make-tail)
     (let loop ((seed seed))
       (if (stop? seed) (make-tail seed) (cons (element seed) (loop (successor seed))))))))

(define unfold-right
  (case-lambda
    ((stop? element successor seed) (unfold-right stop? element successor seed '()))
    ((stop? element successor seed tail)
     (check-procedures 'unfold-right stop? element successor)
     (let loop ((tail tail) (seed seed))
       (if (stop? seed) tail (loop (cons (element seed) tail) (successor seed)))))))

(define (map-as who procedure items others)
  (check-procedures who procedure)
  (if (null? others)
      (map procedure (checked-list who items))
      (map-lists who procedure (cons items others))))

(define (map-in-order procedure items . others) (map-as 'map-in-order procedure items others))
(define (map! procedure items . others) (map-as 'map! procedure items others))

(define (append-map procedure items . others)
  (join-lists 'append-map append (map-as 'append-map procedure items others)))

(define (append-map! procedure items . others)
  (join-lists 'append-map! append (map-as 'append-map! procedure items others)))

(define filter-map
  (case-lambda
    ((procedure items)
     (check-procedures 'filter-map procedure)
     (walk-list ('filter-map items) (next item)
       (let ((result (procedure item)))
         (if result (cons result (next)) (next)))
       '()))
    ((procedure items . others)
     (filter (lambda (result) result) (map-as 'filter-map procedure items others)))))

;;; Filtering

(define-syntax select
  (syntax-rules ()
    ((_ (who items) item keep)
     (walk-list (who items) (next item)
       (if keep (cons item (next)) (next))
       '()))))

(define (filter keep? items)
  (check-procedures 'filter keep?)
  (select ('filter items) item (keep? item)))
(define (filter! keep? items)
  (check-procedures 'filter! keep?)
  (select ('filter! items) item (keep? item)))
(define (remove drop? items)
  (check-procedures 'remove drop?)
  (select ('remove items) item (not (drop? item))))
(define (remove! drop? items)
  (check-procedures 'remove! drop?)
  (select ('remove! items) item (not (drop? item))))

(define (partition in? items)
  (check-procedures 'partition in?)
  (walk-list ('partition items) (next item (ins '()) (outs '()))
    (if (in? item) (next (cons item ins) outs) (next ins (cons item outs)))
    (values (reverse ins) (reverse outs))))

(define (partition! in? items)
  (check-procedures 'partition! in?)
  (partition in? (checked-list 'partition! items)))

;;; Searching

(define (first-pair who wanted? items)
  (check-procedures who wanted?)
  (search-list (who items) (next pair)
    (if (wanted? (car pair)) pair (next))
    #f))

(define (find-tail wanted? items) (first-pair 'find-tail wanted? items))

(define (find wanted? items)
  (let ((pair (first-pair 'find wanted? items)))
    (and pair (car pair))))

;; `any` and `every`, which differ as `or` and `and` do, and end in a tail call as those do.
(define-syntax quantifier
  (syntax-rules ()
    ((_ who connective)
     (case-lambda
       ((test items)
        (check-procedures who test)
        (search-list (who items) (next pair)
          (if (null? (cdr pair)) (test (car pair)) (connective (test (car pair)) (next)))
          (connective)))
       ((test items . others)
        (check-procedures who test)
        (walk-lists (who (cons items others)) (next tails)
          (if (memq '() (cdrs-of tails))
              (apply-to-cars test tails)
              (connective (apply-to-cars test tails) (next)))
          (connective)))))))

(define any (quantifier 'any or))
(define every (quantifier 'every and))

(define list-index
  (case-lambda
    ((wanted? items)
     (check-procedures 'list-index wanted?)
     (search-list ('list-index items) (next pair (index 0))
       (if (wanted? (car pair)) index (next (+ index 1)))
       #f))
    ((wanted? items . others)
     (check-procedures 'list-index wanted?)
     (walk-lists ('list-index (cons items others)) (next tails (index 0))
       (if (apply-to-cars wanted? tails) index (next (+ index 1)))
       #f))))

(define (leading who keep? items)
  (check-procedures who keep?)
  (search-list (who items) (next pair)
    (if (keep? (car pair)) (cons (car pair) (next)) '())
    '()))

(define (take-while keep? items) (leading 'take-while keep? items))
(define (take-while! keep? items) (leading 'take-while! keep? items))

(define (negated who test)
  (check-procedures who test)
  (lambda (item) (not (test item))))

(define (drop-while drop? items)
  (or (first-pair 'drop-while (negated 'drop-while drop?) items) '()))

(define (split-while who keep? items)
  (let ((front (leading who keep? items)))
    (values front (drop items (length front)))))

(define (span keep? items) (split-while 'span keep? items))
(define (span! keep? items) (split-while 'span! keep? items))
(define (break stop? items) (split-while 'break (negated 'break stop?) items))
(define (break! stop? items) (split-while 'break! (negated 'break! stop?) items))

;;; Deleting, and association lists

;; A procedure whose last argument, an equivalence, is `equal?` unless it is given.
(define-syntax with-equivalence
  (syntax-rules ()
    ((_ procedure who argument ...)
     (case-lambda
       ((argument ...) (procedure who argument ... equal?))
       ((argument ... same?) (procedure who argument ... same?))))))

(define (without who unwanted items same?)
  (check-procedures who same?)
  (select (who items) item (not (same? unwanted item))))

(define delete (with-equivalence without 'delete unwanted items))
(define delete! (with-equivalence without 'delete! unwanted items))

;; Puts each of `items` on the front of `known`, unless something there is the same.
(define (adjoin who same? known items)
  (check-procedures who same?)
  (walk-list (who items) (next item (known known))
    (next (if (any (lambda (old) (same? old item)) known) known (cons item known)))
    known))

(define (distinct who items same?) (reverse (adjoin who same? '() items)))

(define delete-duplicates (with-equivalence distinct 'delete-duplicates items))
(define delete-duplicates! (with-equivalence distinct 'delete-duplicates! items))

(define (alist-cons key value entries) (cons (cons key value) entries))

(define (alist-copy entries)
  (walk-list ('alist-copy entries) (next entry)
    (cons (if (pair? entry) (cons (car entry) (cdr entry)) entry) (next))
    '()))

(define (without-key who key entries same?)
  (check-procedures who same?)
  (select (who entries) entry (not (same? key (car (checked-pair who entry))))))

(define alist-delete (with-equivalence without-key 'alist-delete key entries))
(define alist-delete! (with-equivalence without-key 'alist-delete! key entries))
