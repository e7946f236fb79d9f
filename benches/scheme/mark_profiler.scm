;; An evaluator marks each step with its form and each call with its procedure, as a profiler would. It
;; reads the second mark at every variable, and now and then takes a sample of the whole stack.
(define steps 0)
(define sum 0)

(define (sample!)
  (set! steps (+ steps 1))
  (set! sum (+ sum (continuation-mark-set-first #f 'procedure 0)))
  (when (= 0 (remainder steps 1000))
    (set! sum (+ sum (length (continuation-mark-set->list (current-continuation-marks) 'form))))))

(define procedures
  (vector '(if (< x 2) x (+ (call 0 (+ x -1)) (call 0 (+ x -2))))
          '(if (< x 1) (call 0 12) (call 1 (+ x -1)))))

(define (evaluate form x)
  (cond ((number? form) form)
        ((symbol? form) (sample!) x)
        (else
         (with-continuation-mark 'form form
           (case (car form)
             ((+) (+ (evaluate (cadr form) x) (evaluate (caddr form) x)))
             ((<) (< (evaluate (cadr form) x) (evaluate (caddr form) x)))
             ((if) (evaluate (if (evaluate (cadr form) x) (caddr form) (cadddr form)) x))
             (else (let ((argument (evaluate (caddr form) x)))
                     (with-continuation-mark 'procedure (+ 1 (cadr form))
                       (evaluate (vector-ref procedures (cadr form)) argument)))))))))

(define (run n)
  (do ((i 0 (+ i 1))) ((= i n) sum)
    (evaluate '(call 1 100) 0)))

(print (run (string->number (cadr (command-line)))))
