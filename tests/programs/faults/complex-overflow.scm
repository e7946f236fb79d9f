; Complex tan, asin, atan and log neither overflow nor cancel on the way to an ordinary answer.
(define (rough z) (map (lambda (x) (if (finite? x) (exact (round (* x 100))) x)) (list (real-part z) (imag-part z))))
(print (rough (tan 1.0+400.0i)))
(print (rough (asin +1e9i)))
(print (rough (atan (make-rectangular +inf.0 3.0))))
(print (rough (log 1.5e308+1.5e308i)))
(print (rough (* 1e25 (asin 1e-25+3e-25i))))
(print (rough (* 1e25 (atan 1e-25+3e-25i))))
