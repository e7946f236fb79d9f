;; Write a dictionary to a file, read it a character at a time, and find the nearest entries to some
;; misspelt words by edit distance.
(define seed 1)
(define (random-below n) (set! seed (modulo (* seed 48271) 2147483647)) (remainder seed n))

(define (random-word)
  (let ((word (make-string (+ 4 (random-below 7)))))
    (do ((i 0 (+ i 1))) ((= i (string-length word)) word)
      (string-set! word i (string-ref "EtaoinShrdlu" (random-below 12))))))

(define (read-words in)
  (let loop ((letters '()) (words '()))
    (let ((c (read-char in)))
      (cond ((eof-object? c) (reverse words))
            ((char-alphabetic? c) (loop (cons (char-downcase c) letters) words))
            (else (loop '() (cons (list->string (reverse letters)) words)))))))

(define (edit-distance a b)
  (let* ((width (string-length b)) (row (make-vector (+ width 1))))
    (do ((j 0 (+ j 1))) ((> j width)) (vector-set! row j j))
    (do ((i 0 (+ i 1))) ((= i (string-length a)) (vector-ref row width))
      (let across ((j 0) (diagonal i) (before (+ i 1)))
        (when (< j width)
          (let* ((above (vector-ref row (+ j 1)))
                 (cost (if (char=? (string-ref a i) (string-ref b j)) 0 1))
                 (here (min (+ diagonal cost) (+ above 1) (+ before 1))))
            (vector-set! row (+ j 1) here)
            (across (+ j 1) above here)))))))

(define (run n)
  (let ((path (string-append "/tmp/spelling-" (number->string (current-jiffy)) ".txt")))
    (call-with-output-file path
      (lambda (out) (do ((i 0 (+ i 1))) ((= i 100000)) (write-string (random-word) out) (newline out))))
    (let ((words (call-with-input-file path read-words)))
      (delete-file path)
      (do ((i 0 (+ i 1))
           (sum 0 (let ((word (string-downcase (random-word))))
                    (do ((rest words (cdr rest))
                         (sum sum (if (<= (edit-distance word (car rest)) 3) (+ sum 1) sum)))
                        ((null? rest) sum)))))
          ((= i n) sum)))))

(print (run (string->number (cadr (command-line)))))
