;; Options: --max-memory 16M
;; Under 8M is ever live, so no error is due.
(define form `(cons (vector-length ',(make-vector 400000 0)) (string-upcase "a")))
(define junk (make-vector 1400000 0))
(set! junk #f)
(print (eval form))
