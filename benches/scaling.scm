;; One case of `benches/scaling`, at one size. The name of the case comes first.
(import (segue) (srfi 69) (srfi 151))

(define-effect (yield x))
(define level (make-parameter 0))
(define other (make-parameter 0))
(define turns 10000000)

;; The optimiser cannot see through this, so the frames are real.
(define (down depth bottom)
  (if (= depth 0) (bottom) ((dynamic values) (down (- depth 1) bottom))))

(define (count-up n) (if (= n 0) '() (cons n (count-up (- n 1)))))

;; Calls the thunk under `n` marks of every kind that a program pushes in passing.
(define (under n thunk)
  (define (inside) (dynamic (under (- n 1) thunk)))
  (cond ((= n 0) (thunk))
        ((= (remainder n 3) 0) (parameterize ((other n)) (inside)))
        ((= (remainder n 3) 1) (guard (e ((string? e) 0)) (inside)))
        (else (dynamic-wind list inside list))))

(define (drain k) (if (procedure? k) (drain (k #f)) k))

;; Pushes `n` marks with `push`, and makes a `call/cc` and its jump under each.
(define (jump-at-every-mark n push)
  (call/cc (dynamic (lambda (k) (k 0))))
  (if (= n 0) 0 (push (lambda () (+ 1 (jump-at-every-mark (- n 1) push))))))

(define-syntax repeat
  (syntax-rules () ((_ (i n) form ...) (do ((i 0 (+ i 1))) ((= i n) 0) form ...))))

;; Fills `n` megabytes with trees of 16K, and replaces them twice over in a scattered order. Prints the
;; longest wait between two trees, in microseconds.
(define (replace-trees n)
  (define (tree depth) (if (= depth 0) '() (cons (tree (- depth 1)) (tree (- depth 1)))))
  (let* ((count (* n 64)) (trees (make-vector count #f)))
    (let next ((i 0) (before (current-jiffy)) (longest 0))
      (vector-set! trees (modulo (* i 7919) count) (tree 10))
      (let ((now (current-jiffy)))
        (if (< i (* 3 count))
            (next (+ i 1) now (max longest (- now before)))
            (display (quotient (* longest 1000000) (jiffies-per-second))))))))

(define (run name n)
  (case name
    ((allocating-recursion) (length (count-up n)))
    ((capture-at-every-depth)
     (let/ec e (let deeper ((n n)) (if (= n 0) 0 (+ (let/dc (d e) 1) (deeper (- n 1)))))))
    ((live-heap)
     (let grow ((i 0) (kept '()))
       (if (= i n) (length kept) (grow (+ i 1) (cons (vector i (count-up 4)) kept)))))
    ((mutated-vector)
     (let ((cells (make-vector n #f)))
       (repeat (round 5) (repeat (i n) (vector-set! cells i (cons i round))))))
    ((hash-table)
     (let ((table (make-hash-table eq?)) (keys (map list (count-up n))))
       (for-each (lambda (key) (hash-table-set! table key (car key))) keys)
       (for-each (lambda (key) (hash-table-ref table key)) keys)))
    ((replaced-heap) (replace-trees n))
    ((endless-heap) (guard (e (#t 0)) (let grow ((all '())) (if all (grow (cons 1 all)) all))))
    ((bits-of-a-bignum) (list->bits (bits->list (- (expt 2 n)))))
    ((nearby-bignum-keys)
     (let ((table (make-hash-table =))) (repeat (i n) (hash-table-set! table (+ i (expt 2 100)) i))))
    ((emptied-table)
     (let ((table (make-hash-table eqv?)))
       (repeat (i n) (hash-table-set! table i i))
       (repeat (i n) (hash-table-delete! table i))
       (repeat (i n) (hash-table-keys table))))
    ((yield) (drain (handle (down n (lambda () (repeat (i turns) (yield i)))) ((yield x) k k))))
    ((yield-across-marks)
     (drain (handle (under (- n 1) (dynamic (lambda () (repeat (i turns) (yield i)))))
              ((yield x) k k))))
    ((operation-across-marks)
     (handle (under n (dynamic (lambda () (repeat (i (* 10 turns)) (yield i))))) ((yield x) k (k x))))
    ((call/cc-in-bindings)
     (jump-at-every-mark n (lambda (thunk) (parameterize ((other 0)) (thunk)))))
    ((call/cc-in-winders) (jump-at-every-mark n (lambda (thunk) (dynamic-wind list thunk list))))
    ((raise-through-guards)
     (guard (e (#t e))
       (let nest ((n n)) (if (= n 0) (raise 0) (guard (e ((string? e) 0)) (nest (- n 1)))))))
    ((let/dc) (let/ec e (down n (lambda () (repeat (i turns) (let/dc (d e) d))))))
    ((parameter)
     (parameterize ((level 1))
       (let nest ((n n))
         (if (= n 0) (repeat (i turns) (level)) (+ 1 (parameterize ((other n)) (nest (- n 1))))))))
    ((suspended)
     (let ((parked (make-vector n)))
       (repeat (i n) (vector-set! parked i (handle (+ i (yield 0)) ((yield x) k k))))
       (repeat (i n) ((vector-ref parked i) 1))))))

(run (string->symbol (cadr (command-line))) (string->number (caddr (command-line))))
