;; Write orders as JSON, parse the text, and total some of the fields. Objects are association lists.
(define (order i)
  (list (cons "id" i)
        (cons "customer" (string-append "Client \"" (number->string (remainder i 97)) "\" & Sons"))
        (cons "lines"
              (list->vector
               (map (lambda (k) (list (cons "sku" (string-append "part-" (number->string (* i k))))
                                      (cons "count" (+ k (remainder i 5)))))
                    '(1 2 3))))))

(define (write-text text out)
  (write-char #\" out)
  (string-for-each (lambda (c) (when (char=? c #\") (write-char #\\ out)) (write-char c out)) text)
  (write-char #\" out))

(define (write-separated items write-one open close out)
  (write-char open out)
  (write-one (car items))
  (for-each (lambda (item) (write-string ", " out) (write-one item)) (cdr items))
  (write-char close out))

(define (write-json value out)
  (cond ((string? value) (write-text value out))
        ((number? value) (write-string (number->string value) out))
        ((vector? value)
         (write-separated (vector->list value) (lambda (item) (write-json item out)) #\[ #\] out))
        (else (write-separated value
                               (lambda (entry)
                                 (write-text (car entry) out)
                                 (write-string ": " out)
                                 (write-json (cdr entry) out))
                               #\{ #\} out))))

(define (next-token in)
  (let ((c (read-char in))) (if (char-whitespace? c) (next-token in) c)))

(define (read-text in)
  (let loop ((letters '()))
    (let ((c (read-char in)))
      (case c
        ((#\") (list->string (reverse letters)))
        ((#\\) (loop (cons (read-char in) letters)))
        (else (loop (cons c letters)))))))

(define (read-separated read-one in)
  (let ((item (read-one in)))
    (if (char=? (next-token in) #\,) (cons item (read-separated read-one in)) (list item))))

(define (read-entry in)
  (let ((key (read-json in))) (next-token in) (cons key (read-json in))))

(define (read-json in)
  (let ((c (next-token in)))
    (case c
      ((#\") (read-text in))
      ((#\[) (list->vector (read-separated read-json in)))
      ((#\{) (read-separated read-entry in))
      (else (let digits ((n (- (char->integer c) 48)))
              (if (char-numeric? (peek-char in))
                  (digits (+ (* n 10) (- (char->integer (read-char in)) 48)))
                  n))))))

(define (field name object) (cdr (assoc name object)))

(define (run n)
  (do ((i 0 (+ i 1))
       (total 0 (let ((out (open-output-string)))
                  (write-json (order i) out)
                  (let* ((parsed (read-json (open-input-string (get-output-string out))))
                         (line (vector-ref (field "lines" parsed) (remainder i 3))))
                    (+ total (field "id" parsed) (field "count" line) (string-length (field "sku" line)))))))
      ((= i n) total)))

(print (run (string->number (cadr (command-line)))))
