;; Follow probes round two suns with the Runge-Kutta method. The field is a procedure that the
;; integrator is given, and states are records of floats.
(define-record-type state (state x y u v) state? (x x) (y y) (u u) (v v))
(define-record-type probe (make-probe state closest) probe?
  (state probe-state set-probe-state!) (closest closest set-closest!))

(define (gravity suns)
  (lambda (s)
    (let loop ((rest suns) (ax 0.0) (ay 0.0))
      (if (null? rest)
          (state (u s) (v s) ax ay)
          (let* ((dx (- (caar rest) (x s)))
                 (dy (- (y s)))
                 (r2 (+ (* dx dx) (* dy dy) 0.01))
                 (pull (/ (cdar rest) (* r2 (sqrt r2)))))
            (loop (cdr rest) (+ ax (* pull dx)) (+ ay (* pull dy))))))))

(define (with-drag field drag)
  (lambda (s)
    (let ((d (field s))) (state (x d) (y d) (- (u d) (* drag (u s))) (- (v d) (* drag (v s)))))))

(define (nudge s d h)
  (state (+ (x s) (* h (x d))) (+ (y s) (* h (y d))) (+ (u s) (* h (u d))) (+ (v s) (* h (v d)))))

(define (step field s h)
  (let* ((a (field s))
         (b (field (nudge s a (/ h 2.0))))
         (c (field (nudge s b (/ h 2.0))))
         (d (field (nudge s c h))))
    (nudge (nudge (nudge (nudge s a (/ h 6.0)) b (/ h 3.0)) c (/ h 3.0)) d (/ h 6.0))))

(define (run n)
  (let* ((plain (gravity (list (cons -0.5 1.0) (cons 0.5 0.7))))
         (fields (vector plain (with-drag plain 0.001)))
         (probes (make-vector 500)))
    (do ((i 0 (+ i 1))) ((= i 500))
      (let ((r (+ 3.0 (* 0.01 (inexact i)))))
        (vector-set! probes i (make-probe (state r 0.0 0.0 (sqrt (/ 1.7 r))) r))))
    (do ((t 0 (+ t 1))) ((= t n))
      (do ((i 0 (+ i 1))) ((= i 500))
        (let* ((p (vector-ref probes i))
               (s (step (vector-ref fields (remainder i 2)) (probe-state p) 0.01))
               (r (sqrt (+ (* (x s) (x s)) (* (y s) (y s))))))
          (set-probe-state! p s)
          (when (< r (closest p)) (set-closest! p r)))))
    (do ((i 0 (+ i 1)) (sum 0.0 (+ sum (closest (vector-ref probes i)))))
        ((= i 500) (exact (floor (* 1000.0 sum)))))))

(print (run (string->number (cadr (command-line)))))
