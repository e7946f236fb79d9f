;;; Procedures with so many live values that some have fixed places in the frame.
(include "../check.inc")

(define count 300)
(define names (map (lambda (i) (string->symbol (string-append "x" (number->string i)))) (iota count)))
(define (each make) (map make names (iota count)))
(define (build . body) (eval `(lambda (call) ,@body) (interaction-environment)))
(define (rotated items) (append (cdr items) (list (car items))))

;; A jump assigns all of a loop's variables at once.
(define rotating
  (build `(let loop ((turn 0) ,@(each (lambda (name i) `(,name (list ,i)))))
            (if (= turn (call 2)) (append ,@names) (loop (+ turn 1) ,@(rotated names))))))

;; Each is used for the last time inside a loop, which must find it again.
(define summing
  (build `(let ,(each (lambda (name i) `(,name (call ,(+ i 0.5)))))
            (do ((turn 0 (+ turn 1)) (sum 0 (+ sum ,@names))) ((= turn 3) sum)))))

(define assigning
  (build `(let ,(each list)
            (do ((turn 0 (+ turn 1))) ((= turn 2)) ,@(each (lambda (name i) `(set! ,name (+ ,name turn)))))
            (call (list ,@names)))))

;; Running on from `call` uses up the values, and a second run must still have them.
(define resuming
  (build `(let* (,@(each (lambda (name i) `(,name (vector ,i)))) (sum (call 0)))
            ,@(each (lambda (name i) `(set! sum (+ sum (vector-ref ,name 0)))))
            sum)))

(check
 (equal? (rotating values) (rotated (rotated (iota count)))) => #t
 (summing values) => 135000.0
 (equal? (assigning values) (iota count 1)) => #t
 (all-runs (resuming (lambda (zero) (either 1 2)))) => (44851 44852))

(report)
