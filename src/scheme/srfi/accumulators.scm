;;; SRFI 158: accumulators.

(declare pausable)

(define (make-accumulator kons state finalize)
  (check-procedures 'make-accumulator kons finalize)
  (lambda (value) (if (eof-object? value) (finalize state) (set! state (kons value state)))))

(define (count-accumulator) (make-accumulator (lambda (value count) (+ count 1)) 0 values))
(define (sum-accumulator) (make-accumulator + 0 values))
(define (product-accumulator) (make-accumulator * 1 values))

(define (reverse-list-accumulator) (make-accumulator cons '() values))
(define (reverse-vector-accumulator) (make-accumulator cons '() list->vector))

(define (accumulator-in-order convert)
  (make-accumulator cons '() (lambda (reversed) (convert (reverse reversed)))))

(define (list-accumulator) (accumulator-in-order values))
(define (vector-accumulator) (accumulator-in-order list->vector))
(define (string-accumulator) (accumulator-in-order list->string))
(define (bytevector-accumulator) (accumulator-in-order (lambda (bytes) (apply bytevector bytes))))

(define (accumulator-in-place who items start size store!)
  (check-range who start size size)
  (make-accumulator (lambda (value index) (store! items index value) (+ index 1))
                    start
                    (lambda (index) items)))

(define (vector-accumulator! items start)
  (accumulator-in-place 'vector-accumulator! items start
                        (checked-vector-length 'vector-accumulator! items) vector-set!))

(define (bytevector-accumulator! items start)
  (accumulator-in-place 'bytevector-accumulator! items start
                        (checked-bytevector-length 'bytevector-accumulator! items)
                        bytevector-u8-set!))
