;;; What is expanded in line gives what the primitive's own definition gives.
(include "../check.inc")

;; The first operands on which the two ways of calling `operation` differ.
(define-syntax differences
  (syntax-rules ()
    ((_ ((variable values) ...) operation ...)
     (let ((cases (combinations values ...)))
       (filter-map (lambda (name inline general)
                     (find-tail (lambda (operands)
                                  (not (equal? (outcome (lambda () (apply inline operands)))
                                               (outcome (lambda () (apply general operands))))))
                                cases))
                   '(operation ...)
                   (inline-calls (variable ...) operation ...)
                   (list operation ...))))))

(define-syntax inline-calls
  (syntax-rules () ((_ variables operation ...) (list (lambda variables (operation . variables)) ...))))

(define (combinations . lists)
  (fold-right (lambda (items rests) (append-map (lambda (x) (map (lambda (rest) (cons x rest)) rests)) items))
              '(())
              lists))

(define (both-signs . numbers) (append numbers (map - numbers)))

;; Those on both sides of each end of the range that needs no box.
(define floats
  (both-signs 0.0 5e-324 1e-300 (expt 2.0 -63) (* 0.999 (expt 2.0 -63)) 0.49999999999999994 0.5 1.0 1.5 2.5
              4503599627370495.5 (expt 2.0 52) (expt 2.0 60) (* 0.999 (expt 2.0 65)) (expt 2.0 65) 1e300
              +inf.0 +nan.0))
(define others (list 0 -7 1152921504606846975 (expt 2 70) 5/2 1+2i 1.5+1e100i "a" #\a 'a '(1) '#(1) car))
(define anything (append floats others))
(define few (append (both-signs 0.0 1.5 1e-300 1e300) (list +nan.0 0 3 "a")))

(check
 (differences ((x anything))
              floor ceiling round truncate exact inexact exact->inexact inexact->exact - abs sqrt square
              real-part imag-part number? complex? real? rational? integer? zero? port? bitwise-not)
 => ()
 (differences ((x few) (y few)) + - * / min max < = eqv? equal?) => ()
 (differences ((x (both-signs 0 1 5 (expt 2 40) 1152921504606846975))
               (y (both-signs 0 1 20 59 60 61 63 64 200)))
              arithmetic-shift floor-remainder truncate-quotient truncate-remainder)
 => ()
 (differences ((c (append (map integer->char (iota 130)) '(#\xa0 #\é #\É #\ß #\x660 65))))
              char-alphabetic? char-numeric? char-whitespace? char-upper-case? char-lower-case?
              char-upcase char-downcase char-foldcase)
 => ()
 (map (lambda (x) (number->string (* 1.0 x))) '(1e-300 1.0842021724855044e-19 36893488147419103000.0 -0.0))
 => ("1.0e-300" "1.0842021724855044e-19" "36893488147419103000.0" "-0.0")
 (equal? (list +nan.0 1) (list (- +nan.0) 2)) => #f
 (equal? (list +nan.0 1) (list (- +nan.0) 1)) => #t)

;; The compiler takes these fields for floats, since it sees no other number go into them.
(define-record-type point (point x y) point? (x x) (y y))
(define origin (point 0.5 1e-30))
(define (norm p) (+ (* (x p) (x p)) (if (< (y p) (x p)) (y p) (- (x p) (y p)))))
(define (norm-of parts) ((dynamic norm) (point (car parts) (cadr parts))))

(check
 (norm origin) => 0.25
 (map norm-of '((3 2) (3 4) (1/2 1) (3 2.0) (2.0 3) (1e100 1e-100) (4294967296 0)))
 => (11 8 -1/4 11.0 3.0 1e200 18446744073709551616)
 (norm-of '(a 1)) => (error "*: expected a number, got a"))

(report)
