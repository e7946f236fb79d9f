;;; Several values, or none.
;;;
;;; A variable holds one value. (%pack form) makes all the values of a form into one, a tuple if
;;; need be, and (%unpack packed) gives them back.

(define (call-with-values producer consumer) (%apply-values consumer (%pack (producer))))

;; A procedure of any number of values, which its body gets packed.
(define-syntax values-lambda
  (syntax-rules ()
    ((_ (packed) body)
     (case-lambda ((packed) body)
                  (several (let ((packed (%pack (apply values several)))) body))))))

;; Calls a procedure on packed values. A single value is passed by a plain call, which is faster.
(define-syntax call-unpacked
  (syntax-rules ()
    ((_ procedure packed) (if (%tuple? packed) (%apply-values procedure packed) (procedure packed)))))

(define (floor/ dividend divisor) (%unpack (%floor/ dividend divisor)))
(define (truncate/ dividend divisor) (%unpack (%truncate/ dividend divisor)))
(define (exact-integer-sqrt n) (%unpack (%exact-integer-sqrt n)))
