;; One thread takes n numbers from whichever of two rendezvous channels has one.
(define (produce channel n)
  (do ((i 0 (+ i 1))) ((= i n)) (channel-put! channel i)))

(define (run n)
  (let ((left (make-channel)) (right (make-channel)))
    (fork produce left (quotient n 2))
    (fork produce right (quotient n 2))
    (do ((i 0 (+ i 1)) (sum 0 (+ sum (sync left right)))) ((= i n) sum))))

(print (run (string->number (cadr (command-line)))))
