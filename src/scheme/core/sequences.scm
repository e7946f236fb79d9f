;;; Mapping over vectors and strings.

(declare pausable)

(define (checked-vector-length who object)
  (if (vector? object) (vector-length object) (expected who "a vector" object)))

(define (checked-string-length who object)
  (if (string? object) (string-length object) (expected who "a string" object)))

(define (shortest-length who checked-length sequences)
  (let ((size (checked-length who (car sequences))))
    (if (null? (cdr sequences))
        size
        (min size (shortest-length who checked-length (cdr sequences))))))

(define (elements-at index element-of sequences)
  (if (null? sequences)
      '()
      (cons (element-of (car sequences) index) (elements-at index element-of (cdr sequences)))))

;; The procedure that takes one or more sequences in step. It evaluates
;; (loop (index size) call), where `call` applies the user's procedure to the elements at `index`.
(define-syntax sequence-walker
  (syntax-rules ()
    ((_ who checked-length element-of loop)
     (case-lambda
       ((procedure sequence)
        (check-procedures who procedure)
        (loop (index (checked-length who sequence))
          (procedure (element-of sequence index))))
       ((procedure xs ys)
        (check-procedures who procedure)
        (loop (index (min (checked-length who xs) (checked-length who ys)))
          (procedure (element-of xs index) (element-of ys index))))
       ((procedure first . others)
        (check-procedures who procedure)
        (let ((sequences (cons first others)))
          (loop (index (shortest-length who checked-length sequences))
            (apply procedure (elements-at index element-of sequences)))))))))

(define-syntax for-each-index
  (syntax-rules ()
    ((_ (index size) action)
     (let ((end size))
       (do ((index 0 (+ index 1))) ((= index end))
         action)))))

;; The elements are computed on the way down a recursion, and wait in its frames. The result is made
;; after the last element and filled on the way back, when none of the user's code runs. So if a
;; continuation makes an element return twice, each return gets a fresh result.
(define-syntax tabulate
  (syntax-rules ()
    ((_ make store! (index size) element)
     (let ((end size))
       (let loop ((index 0))
         (if (= index end)
             (make end)
             (let* ((value element) (result (loop (+ index 1))))
               (store! result index value)
               result)))))))

(define-syntax tabulate-vector
  (syntax-rules ()
    ((_ range element) (tabulate make-vector vector-set! range element))))

(define-syntax tabulate-string
  (syntax-rules ()
    ((_ range element)
     (tabulate make-string string-set! range
       (let ((value element))
         (if (char? value) value (expected 'string-map "a character as the result" value)))))))

(define vector-map (sequence-walker 'vector-map checked-vector-length vector-ref tabulate-vector))
(define string-map (sequence-walker 'string-map checked-string-length string-ref tabulate-string))

(define vector-for-each
  (sequence-walker 'vector-for-each checked-vector-length vector-ref for-each-index))

(define string-for-each
  (sequence-walker 'string-for-each checked-string-length string-ref for-each-index))
