;;; The cases of `workers`. Given a name and a size, it prints the microseconds that one operation takes.

(import (segue) (segue workers))

(define (timed count operation)
  (operation 0)
  (let ((start (current-jiffy)))
    (do ((i 0 (+ i 1))) ((= i count)) (operation i))
    (/ (- (current-jiffy) start) (inexact count))))

(define (spawn count) (timed count (lambda (i) (join (spawn-worker (lambda () (+ i 1)))))))

;; Times sending (message i) to a worker, which answers with (reply message).
(define (exchange count message reply)
  (let ((there (make-shared-channel 1)) (back (make-shared-channel 1)))
    (spawn-worker (lambda () (do () (#f) (channel-put! back (reply (channel-get there))))))
    (timed count (lambda (i) (channel-put! there (message i)) (channel-get back)))))

(define (send value) (exchange 10 (lambda (i) value) (lambda (message) #t)))

(define-record-type node (make-node left right) node? (left node-left) (right node-right))

(define (tree size)
  (and (> size 0) (make-node (tree (quotient size 2)) (tree (quotient (- size 1) 2)))))

(define (frames depth) (if (= depth 0) (shift k k) (+ (frames (- depth 1)) depth)))

(define size (string->number (caddr (command-line))))

(print (case (string->symbol (cadr (command-line)))
         ((spawn) (spawn size))
         ((round-trip) (exchange size (lambda (i) (list 'ping i)) values))
         ((list) (send (iota size)))
         ((strings) (send (vector-map number->string (list->vector (iota size)))))
         ((tree) (send (tree size)))
         ((table) (send (alist->hash-table (map (lambda (i) (cons (list i) i)) (iota size)) eq?)))
         ((continuation) (send (reset (frames size))))))
