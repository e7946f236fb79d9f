;;; A turn may skip the test that begins its loop, but only if the answer cannot have changed.

(define (merge a b)
  (let loop ((a a) (b b) (merged '()))
    (cond ((null? a) (append (reverse merged) b))
          ((null? b) (append (reverse merged) a))
          ((< (car a) (car b)) (loop (cdr a) b (cons (car a) merged)))
          (else (loop a (cdr b) (cons (car b) merged))))))
(print ((dynamic merge) '(1 4 5) '(2 3 6 7)))

;; The other parameters change places.
(define (rotate limit)
  (let loop ((i 0) (x 1) (y 2.5) (z 'z) (turns 0))
    (cond ((>= i limit) (list x y z turns))
          ((= (remainder turns 3) 2) (loop (+ i 1) x y z (+ turns 1)))
          (else (loop i y z x (+ turns 1))))))
(print (map (dynamic rotate) '(1 2 2.5)))

(define (assigning last)
  (let ((line 0) (left 0))
    (let loop ((seen 0))
      (cond ((> line last) seen)
            ((= left 0) (set! line (+ line 1)) (set! left line) (loop seen))
            (else (set! left (- left 1)) (loop (+ seen 1)))))))
(print ((dynamic assigning) 4))

(define (mutating a b)
  (let loop ((turns 0))
    (if (equal? a b)
        turns
        (begin (set-car! a (+ (car a) 1)) (loop (+ turns 1))))))
(print ((dynamic mutating) (list 0) (list 3)))

;; The inner loop starts again with another operand.
(define (nested items)
  (let outer ((items items) (found '()))
    (if (null? items)
        (reverse found)
        (let ((item (car items)))
          (let inner ((n 0))
            (cond ((symbol? item) (outer (cdr items) (cons 'symbol found)))
                  ((< n item) (inner (+ n 1)))
                  (else (outer (cdr items) (cons n found)))))))))
(print ((dynamic nested) '(2 a 3 b c 0)))

;; The float lives in a register across the skipped test.
(define (halving x)
  (let loop ((done #f) (x (* x 1.0)))
    (cond ((eq? done #t) x)
          ((< x 1.0) (loop #t x))
          (else (loop done (/ x 2.0))))))
(print ((dynamic halving) 12))

;; A definition runs again while the loop is suspended.
(define define-again #f)
(define paused #f)
(define wanted (call/cc (lambda (k) (set! define-again k) 'first)))
(define (watch item pause)
  (let loop ((n 0))
    (cond ((eq? item wanted) n)
          ((< n 3) (pause) (loop (+ n 1)))
          (else 'missed))))
(unless paused
  (set! paused (reset ((dynamic watch) 'second (lambda () (unless paused (shift k k))))))
  (define-again 'second))
(print (paused #f))
