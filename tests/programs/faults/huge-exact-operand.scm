; An exact number beyond the range of doubles does not turn into an infinity before it is used.
(define big (expt 10 400))
(print (exact (round (* 1000 (atan big (* 2 big))))))
(print (exact (round (* 1000 (angle (make-rectangular big (* 2 big)))))))
(print (< 9e99 (* 1e-300 big) 2e100))
(print (* 0.0 big))
