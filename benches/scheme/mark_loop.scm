;; Each turn of a loop replaces a continuation mark in tail position, and reads it.
(define (run n)
  (let loop ((i 0) (sum 0))
    (if (= i n)
        sum
        (with-continuation-mark 'turn i
          (loop (+ i 1) (+ sum (continuation-mark-set-first #f 'turn 0)))))))

(print (run (string->number (cadr (command-line)))))
