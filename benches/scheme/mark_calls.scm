;; Each call sets a continuation mark, and its callee reads it.
(define (weight) (continuation-mark-set-first #f 'weight 0))

(define (weigh i) (with-continuation-mark 'weight i (+ 1 (weight))))

(define (run n)
  (do ((i 0 (+ i 1)) (sum 0 (+ sum (weigh i)))) ((= i n) sum)))

(print (run (string->number (cadr (command-line)))))
