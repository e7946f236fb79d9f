;;; SRFI 69.
(include "../check.inc")

(define (contents table) (sort (hash-table->alist table) (lambda (x y) (< (car x) (car y)))))
(define (sample) (alist->hash-table '((1 . 10) (2 . 20) (1 . 99))))
(define (changed change!) (let ((table (sample))) (change! table) (contents table)))

(check
 (map hash-table? (list (sample) '())) => (#t #f)
 (hash-table-size (sample)) => 2
 (hash-table-ref (sample) 1) => 10
 (hash-table-ref (sample) 3 (lambda () 'absent)) => absent
 (hash-table-ref/default (sample) 3 'absent) => absent
 (list (hash-table-exists? (sample) 2) (hash-table-exists? (sample) 2.0)) => (#t #f)
 (sort (hash-table-keys (sample)) <) => (1 2)
 (sort (hash-table-values (sample)) <) => (10 20)
 (hash-table-fold (sample) (lambda (key value sum) (+ sum (* key value))) 0) => 50
 (eq? (hash-table-equivalence-function (sample)) equal?) => #t
 (eq? (hash-table-hash-function (make-hash-table eq? hash)) hash) => #t
 (changed (lambda (t) (hash-table-set! t 1 'a) (hash-table-set! t 3 'c)))
 => ((1 . a) (2 . 20) (3 . c))
 (changed (lambda (t) (hash-table-delete! t 1) (hash-table-delete! t 7))) => ((2 . 20))
 (changed (lambda (t) (hash-table-update! t 1 -) (hash-table-update! t 3 - (lambda () 5))))
 => ((1 . -10) (2 . 20) (3 . -5))
 (changed (lambda (t) (hash-table-update!/default t 0 list 'new))) => ((0 new) (1 . 10) (2 . 20))
 (changed (lambda (t) (hash-table-set! (hash-table-copy t) 1 'a))) => ((1 . 10) (2 . 20))
 (contents (hash-table-merge! (sample) (alist->hash-table '((3 . 30)))))
 => ((1 . 10) (2 . 20) (3 . 30)))

(define (finds? key probe . options)
  (hash-table-exists? (apply alist->hash-table (list (cons key 0)) options) probe))

(check
 (finds? (list "a" (vector 1.5 #u8(1))) '("a" #(1.5 #u8(1)))) => #t
 (finds? (ring 1 2) (ring 1 2 1 2)) => #t
 (finds? (list 1) (list 1) eq?) => #f
 (finds? (expt 3 50) (* 3 (expt 3 49)) eqv?) => #t
 (finds? "key" (string-copy "key") string=?) => #t
 (finds? "Straße" "STRASSE" string-ci=?) => #t
 (list (finds? 1 1.0 =) (finds? 0 -0.0 =)) => (#t #t)
 (finds? 3 -3 (lambda (x y) (= (abs x) (abs y))) (lambda (key bound) (modulo (abs key) bound)))
 => #t
 (= (string-ci-hash "Ab" 1000) (string-ci-hash "aB" 1000)) => #t)

;; Adds the keys, deletes every other one, and counts those that are then where they should be.
(define (survivors keys . options)
  (let ((table (apply make-hash-table options)) (numbers (iota (length keys))))
    (for-each (lambda (key n) (hash-table-set! table key n)) keys numbers)
    (for-each (lambda (key n) (when (odd? n) (hash-table-delete! table key))) keys numbers)
    (list (hash-table-size table)
          (count (lambda (key n) (eqv? (hash-table-ref/default table key #f) (and (even? n) n)))
                 keys
                 numbers))))

;; A random function would reach about 162 of 256 values with 256 keys.
(define (spreads? make-key)
  (> (length (delete-duplicates (list-tabulate 256 (lambda (n) (hash (make-key n) 256))))) 128))

(check
 (survivors (list-tabulate 600 list) eq?) => (300 600)
 (survivors (list-tabulate 600 number->string)) => (300 600)
 (survivors (iota 40) = (lambda (key bound) 0)) => (20 40)
 (map spreads?
      (list values
            inexact
            number->string
            (lambda (n) (* n 65536))
            (lambda (n) (cons (quotient n 16) (remainder n 16)))
            (lambda (n) (append (make-list 30 0) (list n)))))
 => (#t #t #t #t #t #t))

;; Procedures that change the table under way, or return twice.
(check
 (changed (lambda (t) (hash-table-update! t 1 (lambda (old) (hash-table-delete! t 1) 'back))))
 => ((1 . back) (2 . 20))
 (changed (lambda (t)
            (hash-table-walk t (lambda (key value)
                                 (hash-table-delete! t key)
                                 (hash-table-set! t value key)))))
 => ((10 . 1) (20 . 2))
 (let ((table (sample)))
   (all-runs (begin (hash-table-update!/default table 3 plus-or-minus 1) (contents table))))
 => (((1 . 10) (2 . 20) (3 . 1)) ((1 . 10) (2 . 20) (3 . -1)))
 (sort (all-runs (hash-table-fold (sample) (lambda (key value sum) (+ sum (either value 0))) 0)) <)
 => (0 10 20 30))

(check
 (hash-table-ref (sample) 3) => (error "hash-table-ref: expected a key that is in the table, got 3")
 (hash-table-update! (sample) 3 -)
 => (error "hash-table-update!: expected a key that is in the table, got 3")
 (hash-table-set! '() 1 2) => (error "hash-table-set!: expected a hash table, got ()")
 (make-hash-table 100) => (error "make-hash-table: expected a procedure, got 100")
 (hash-table-set! (make-hash-table string=?) 'a 1)
 => (error "hash-table-set!: expected a string, got a")
 (hash 'a 0) => (error "hash: expected a positive exact integer, got 0"))

(define (table-of same? keys) (alist->hash-table (map (lambda (key) (cons key key)) keys) same?))

(check
 (let ((hash (hash-table-hash-function (make-hash-table =))))
   (map (lambda (keys) (length (delete-duplicates (map hash keys))))
        (list (iota 50 (expt 2 100)) (iota 50 1 (expt 2 -100)) (iota 50 1 +i) (list (expt 2 100) (expt 2.0 100)))))
 => (50 50 50 1)
 ;; It shrinks several times on the way.
 (let ((table (table-of eqv? (iota 1000))))
   (for-each (lambda (key) (hash-table-delete! table key)) (iota 997 2))
   (list (hash-table-size table) (fold + 0 (hash-table-keys table)) (hash-table-ref table 999)))
 => (3 1000 999)
 (let ((table (table-of eqv? '(1))))
   (hash-table-update! table 1 (lambda (old) (hash-table-delete! table 1) (+ old 1)))
   (hash-table->alist table))
 => ((1 . 2)))

(report)
