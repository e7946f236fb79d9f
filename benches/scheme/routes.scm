;; Dijkstra's shortest paths among named towns, with a leftist heap and a hash table of the names.
(define-record-type town (make-town roads distance) town?
  (roads roads set-roads!) (distance distance set-distance!))
(define-record-type heap (make-heap rank key item left right) heap?
  (rank heap-rank) (key key) (item item) (left left) (right right))

(define seed 1)
(define (random-below n) (set! seed (modulo (* seed 48271) 2147483647)) (remainder seed n))

(define (rank h) (if h (heap-rank h) 0))
(define (meld a b)
  (cond ((not a) b)
        ((not b) a)
        ((> (key a) (key b)) (meld b a))
        (else (let ((l (left a)) (r (meld (right a) b)))
                (if (>= (rank l) (rank r))
                    (make-heap (+ (rank r) 1) (key a) (item a) l r)
                    (make-heap (+ (rank l) 1) (key a) (item a) r l))))))

(define towns (make-hash-table string=? string-hash))
(define (town-named number)
  (let ((found #f))
    (hash-table-update!/default towns
                                (string-append "town " (number->string number))
                                (lambda (old) (set! found (or old (make-town '() #f))) found)
                                #f)
    found))

(define (total-distance start)
  (hash-table-fold towns (lambda (name town seed) (set-distance! town #f)) #f)
  (let visit ((queue (make-heap 1 0 start #f #f)) (sum 0))
    (cond ((not queue) sum)
          ((distance (item queue)) (visit (meld (left queue) (right queue)) sum))
          (else
           (set-distance! (item queue) (key queue))
           (do ((rest (roads (item queue)) (cdr rest))
                (next (meld (left queue) (right queue))
                      (if (distance (caar rest))
                          next
                          (meld next (make-heap 1 (+ (key queue) (cdar rest)) (caar rest) #f #f)))))
               ((null? rest) (visit next (+ sum (key queue)))))))))

(define (run n)
  (do ((i 0 (+ i 1))) ((= i 200000))
    (let* ((from (town-named (random-below 40000))) (to (town-named (random-below 40000))))
      (set-roads! from (cons (cons to (+ 1 (random-below 100))) (roads from)))))
  (do ((i 0 (+ i 1)) (sum 0 (+ sum (total-distance (town-named i))))) ((= i n) sum)))

(print (run (string->number (cadr (command-line)))))
