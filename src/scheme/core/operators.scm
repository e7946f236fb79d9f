;;; The four operators, `abort` and `suspend`.
;;;
;;; The tag of a `let/ec` is a fresh record of its variable's name and source position. The error
;;; message for an escape whose mark has gone quotes both.

(define-syntax let/ec
  (syntax-rules ()
    ((_ e body1 body ...) (%let/ec e body1 body ...))))

(define-syntax escape (syntax-rules () ((_ e form) (escape-with e (%pack form)))))

(define-syntax let/dc
  (syntax-rules ()
    ((_ (d e) body1 body ...)
     (capture-to-escape e (lambda (slices) (let ((d (continuation-with-mark slices #t))) body1 body ...))))))

(define (capture-to-escape e proceed) (declare (inline)) (capture-composable (escape-mark e) proceed))

(define-syntax extend
  (syntax-rules ()
    ((_ d form)
     (let* ((operand d) (packed (%pack form)) (continuation (checked-extendable 'extend operand)))
       (call-unpacked continuation packed)))))

(define-syntax abort
  (syntax-rules () ((_ e body1 body ...) (abort-with e (lambda () body1 body ...)))))

(define-syntax suspend
  (syntax-rules ()
    ((_ (d e) body1 body ...)
     (suspend-to-escape e (lambda (d unused) body1 body ...)))))

(define (suspend-to-escape e proceed) (declare (inline)) (suspend-at (escape-mark e) proceed #f))

(define (call-with-escape-continuation procedure)
  (declare (inline))
  (check-procedures 'call-with-escape-continuation procedure)
  (let/ec |from call/ec| (procedure |from call/ec|)))

(define call/ec call-with-escape-continuation)

(define escape-type (%make-record-type 'escape '(name place)))

(define (call-with-escape name place body)
  (let ((tag (%record escape-type name place)))
    (with-mark tag #f (body (%wrap (values-lambda (packed) (escape-to tag packed)) 'escape tag)))))

(define (escape-with e packed) (escape-to (escape-tag e) packed))

(define (abort-with e thunk) (unwind-to-tag (escape-tag e) tagged-mark (lambda (payload) (thunk))))

(define (escape? object) (wrapper-of? 'escape object))

(define (escape-tag object)
  (if (escape? object) (wrapper-data object) (violation "expected an escape, got" object)))

(define (escape-live? object)
  (if (escape? object)
      (and (find-mark (wrapper-data object)) #t)
      (expected 'escape-live? "an escape" object)))

(define (escape-mark e) (tagged-mark (escape-tag e)))

(define (tagged-mark tag)
  (or (find-mark tag) (dead-escape (%record-ref tag escape-type 0 #f) (%record-ref tag escape-type 1 #f))))

(define (dead-escape name place)
  (violation (string-append "the escape " (symbol->string name)
                            (if (string=? place "") "" (string-append ", bound at " place ","))
                            " has no mark in the continuation")))

(define (escape-to tag packed)
  (let ((top (%top-mark)))
    (if (eq? (%mark-tag top) tag)
        (%escape top packed)
        (unwind-to-tag tag tagged-mark (lambda (payload) (%unpack packed))))))

;;; Where the optimiser sees every use of an escape, the tag is a number and there is no object.

(define escapes-numbered 0)

(define (next-escape-number)
  (set! escapes-numbered (%fixnum+ escapes-numbered 1))
  escapes-numbered)

(define (escape-to-number number name place packed)
  (let ((top (%top-mark)))
    (if (eq? (%mark-tag top) number)
        (%escape top packed)
        (abort-to-number number name place (lambda () (%unpack packed))))))

(define (abort-to-number number name place thunk)
  (unwind-to-tag number
                 (lambda (number) (or (find-mark number) (dead-escape name place)))
                 (lambda (payload) (thunk))))

;; Captures and cuts, running no winder now or later, and calls (proceed continuation x).
(define (suspend-at place proceed x)
  (if (and (eq? place (%top-mark)) (not crossing-hook))
      (%suspend proceed x)
      (suspend-across place proceed x)))

(define (suspend-across place proceed x)
  (out-of-line)
  (if (and (eq? place (%top-mark)) (not (%bundle-tag? (%mark-tag place))))
      (%suspend proceed x)
      (suspend-to place (lambda (slices) (proceed (continuation-with-mark slices #f) x)))))
