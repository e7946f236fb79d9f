;; A ray tracer: spheres, shadows and reflections, with vectors as records of floats.
(define-record-type vec (vec x y z) vec? (x vx) (y vy) (z vz))
(define-record-type sphere (sphere centre radius colour shine) sphere?
  (centre centre) (radius radius) (colour colour) (shine shine))
(define-record-type hit (make-hit distance object) hit? (distance hit-distance) (object hit-object))

(define (add a b) (vec (+ (vx a) (vx b)) (+ (vy a) (vy b)) (+ (vz a) (vz b))))
(define (sub a b) (vec (- (vx a) (vx b)) (- (vy a) (vy b)) (- (vz a) (vz b))))
(define (scale s a) (vec (* s (vx a)) (* s (vy a)) (* s (vz a))))
(define (dot a b) (+ (* (vx a) (vx b)) (* (vy a) (vy b)) (* (vz a) (vz b))))
(define (unit a) (scale (/ 1.0 (sqrt (dot a a))) a))
(define (reflect d n) (sub d (scale (* 2.0 (dot d n)) n)))

(define scene
  (cons (sphere (vec 0.0 -1001.0 0.0) 1000.0 (vec 0.6 0.6 0.6) 0.2)
        (map (lambda (i)
               (let ((t (inexact i)))
                 (sphere (vec (- (* 1.1 t) 4.0) (* 0.3 (inexact (remainder i 3))) (+ 6.0 (inexact (remainder i 2))))
                         0.6 (vec (/ t 8.0) 0.5 (- 1.0 (/ t 8.0))) 0.5)))
             '(0 1 2 3 4 5 6 7))))
(define light (unit (vec -1.0 2.0 -1.0)))

(define (intersect s origin direction)
  (let* ((offset (sub (centre s) origin))
         (b (dot offset direction))
         (square (- (* b b) (- (dot offset offset) (* (radius s) (radius s))))))
    (and (> square 0.0)
         (let ((t (- b (sqrt square)))) (and (> t 1e-6) t)))))

(define (nearest origin direction)
  (let loop ((rest scene) (best #f))
    (if (null? rest)
        best
        (let ((t (intersect (car rest) origin direction)))
          (loop (cdr rest)
                (if (and t (or (not best) (< t (hit-distance best)))) (make-hit t (car rest)) best))))))

(define (shadowed? point)
  (let loop ((rest scene)) (and (pair? rest) (or (intersect (car rest) point light) (loop (cdr rest))))))

(define (trace origin direction depth)
  (let ((h (nearest origin direction)))
    (if (not h)
        (vec 0.2 0.3 (+ 0.5 (* 0.3 (vy direction))))
        (let* ((s (hit-object h))
               (point (add origin (scale (hit-distance h) direction)))
               (normal (unit (sub point (centre s))))
               (lit (if (shadowed? point) 0.0 (max 0.0 (dot normal light))))
               (own (scale (+ 0.1 (* 0.9 lit)) (colour s))))
          (if (= depth 0)
              own
              (add (scale (- 1.0 (shine s)) own)
                   (scale (shine s) (trace point (reflect direction normal) (- depth 1)))))))))

(define (level c) (exact (floor (* 255.0 (min 1.0 c)))))

(define (run n)
  (do ((y 0 (+ y 1))
       (sum 0 (do ((x 0 (+ x 1))
                   (sum sum (let* ((d (unit (vec (- (/ (inexact x) n) 0.5) (- 0.5 (/ (inexact y) n)) 0.7)))
                                   (c (trace (vec 0.0 0.5 0.0) d 4)))
                              (+ sum (level (vx c)) (level (vy c)) (level (vz c))))))
                  ((= x n) sum))))
      ((= y n) sum)))

(print (run (string->number (cadr (command-line)))))
