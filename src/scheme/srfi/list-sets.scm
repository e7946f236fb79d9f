;;; SRFI 1: lists as sets. The first argument of `same?` always comes from the earlier list.

(declare pausable)

(define (subset? same? xs ys)
  (and (every (lambda (x) (member x ys same?)) xs) #t))

(define (flipped same?) (lambda (y x) (same? x y)))

(define (lset<= same? . sets)
  (check-procedures 'lset<= same?)
  (lists-related? 'lset<= (lambda (xs ys) (subset? same? xs ys)) sets))

(define (lset= same? . sets)
  (check-procedures 'lset= same?)
  (lists-related? 'lset=
                  (lambda (xs ys) (and (subset? same? xs ys) (subset? (flipped same?) ys xs)))
                  sets))

(define (lset-adjoin same? set . items)
  (adjoin 'lset-adjoin same? (checked-list 'lset-adjoin set) items))

(define (union who same? sets)
  (check-procedures who same?)
  (check-lists who sets)
  (reduce (lambda (set result) (if (null? result) set (adjoin who same? result set))) '() sets))

(define (lset-union same? . sets) (union 'lset-union same? sets))
(define (lset-union! same? . sets) (union 'lset-union! same? sets))

;; The predicate of being in `any` or in `every` one of `others`.
(define (membership who quantify same? set others)
  (check-procedures who same?)
  (check-lists who (cons set others))
  (lambda (item) (quantify (lambda (other) (member item other same?)) others)))

(define (lset-intersection same? set . others)
  (filter (membership 'lset-intersection every same? set others) set))

(define (lset-intersection! same? set . others)
  (filter (membership 'lset-intersection! every same? set others) set))

(define (lset-difference same? set . others)
  (remove (membership 'lset-difference any same? set others) set))

(define (lset-difference! same? set . others)
  (remove (membership 'lset-difference! any same? set others) set))

(define (apart-and-shared who same? set others)
  (partition (negated who (membership who any same? set others)) set))

(define (lset-diff+intersection same? set . others)
  (apart-and-shared 'lset-diff+intersection same? set others))

(define (lset-diff+intersection! same? set . others)
  (apart-and-shared 'lset-diff+intersection! same? set others))

(define (exclusive-or who same? sets)
  (check-procedures who same?)
  (check-lists who sets)
  (reduce (lambda (ys xs)
            (append-reverse (lset-difference same? xs ys)
                            (lset-difference (flipped same?) ys xs)))
          '()
          sets))

(define (lset-xor same? . sets) (exclusive-or 'lset-xor same? sets))
(define (lset-xor! same? . sets) (exclusive-or 'lset-xor! same? sets))
