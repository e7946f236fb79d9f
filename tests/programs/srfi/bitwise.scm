;;; SRFI 151.
(include "../check.inc")

(define huge (expt 2 100))

(check
 (list (bitwise-and) (bitwise-ior) (bitwise-xor) (bitwise-eqv)) => (-1 0 0 -1)
 (map (lambda (combine) (bitwise-and #b1111 (combine #b1100 #b1010)))
      (list bitwise-and bitwise-ior bitwise-xor bitwise-eqv bitwise-nand bitwise-nor
            bitwise-andc1 bitwise-andc2 bitwise-orc1 bitwise-orc2))
 => (#b1000 #b1110 #b0110 #b1001 #b0111 #b0001 #b0010 #b0100 #b1011 #b1101)
 (bitwise-eqv #b1100 #b1010 #b0001) => #b0111
 (bitwise-if #b1100 #b1010 #b0101) => #b1001
 (+ huge (bitwise-not huge)) => -1
 (= huge (bitwise-and (- huge) (- (* 2 huge) 1))) => #t
 (map (lambda (count) (arithmetic-shift -5 count)) '(-200 -1 0 62)) => (-1 -3 -5 -23058430092136939520)
 (map bit-count (list 0 -1 13 -13 huge (- huge))) => (0 0 3 2 1 100)
 (map integer-length (list 0 -1 255 -256 256 huge (- huge))) => (0 0 8 8 9 101 100))

(check
 (list (bit-set? 100 huge) (bit-set? 99 huge) (bit-set? huge -1)) => (#t #f #t)
 (list (copy-bit 2 0 #t) (copy-bit 100 huge #f) (copy-bit 0 -1 #f)) => (4 0 -2)
 (bit-swap 100 1 huge) => 2
 (list (any-bit-set? 6 3) (every-bit-set? 6 3) (every-bit-set? 6 7)) => (#t #f #t)
 (map first-set-bit (list 0 1 -8 huge)) => (-1 0 3 100))

(check
 (list (bit-field #xabc 4 8) (bit-field -1 200 203) (bit-field 7 1 1)) => (#xb 7 0)
 (list (bit-field-any? #x10 4 8) (bit-field-every? #x10 4 8)) => (#t #f)
 (list (bit-field-clear #xabc 4 8) (bit-field-set #xabc 4 8)) => (#xa0c #xafc)
 (list (bit-field-replace #xabc #x12 4 8) (bit-field-replace-same #xabc #x12 4 8)) => (#xa2c #xa1c)
 (map (lambda (count) (bit-field-rotate #xabcd count 4 16)) '(4 -4 12)) => (#xbcad #xcabd #xabcd)
 (bit-field-rotate 5 1 2 2) => 5
 (list (bit-field-reverse #b100011 1 5) (bit-field-reverse huge 0 101)) => (#b110001 1))

(check
 (list (bits->list 6) (bits->list -2 3) (bits->vector 1 2)) => ((#f #t #t) (#f #t #t) #(#t #f))
 (list (list->bits '(#f #t #t)) (vector->bits #(#t #f #t)) (bits)) => (6 5 0)
 (bitwise-fold cons '() 6) => (#t #t #f)
 (let ((seen '())) (bitwise-for-each (lambda (bit) (set! seen (cons bit seen))) 4) seen) => (#t #f #f)
 (let ((next (make-bitwise-generator -2))) (list (next) (next) (next))) => (#f #t #t)
 (all-runs (bitwise-unfold zero? (lambda (n) (either #f #t)) (lambda (n) (- n 1)) 2)) => (0 2 1 3))

(check
 (bitwise-nand 1 1.0) => (error "bitwise-nand: expected an exact integer, got 1.0")
 (bit-field 'i 0 1) => (error "bit-field: expected an exact integer, got i")
 (bit-field-set 0 2 1) => (error "bit-field-set: expected an end no less than the start, got 1")
 (bit-swap 0 -1 0) => (error "bit-swap: expected a non-negative exact integer, got -1")
 (list->bits 5) => (error "list->bits: expected a list, got 5"))

;; A negative bignum is kept as its magnitude, whose low words may be zero.
(define (bits-by-shifting i) (map (lambda (index) (odd? (arithmetic-shift i (- index)))) (iota 270)))
(check
 (remove (lambda (i) (equal? (bits->list i 270) (bits-by-shifting i)))
         (append-map (lambda (i) (list i (- i) (- 1 i) (- -1 i)))
                     (list 5 (expt 2 63) (expt 2 64) (expt 2 128) (* 5 (expt 2 130)) (expt 3 100))))
 => ()
 (list (bit-set? huge -1) (bit-set? huge (- huge)) (bit-set? huge huge)) => (#t #t #f)
 (map (lambda (i) (list (odd? i) (negative? i) (zero? i))) (list huge (- 1 huge))) => ((#f #f #f) (#t #t #f)))

(report)
