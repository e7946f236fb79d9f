;;; Compiled code moves along a port's buffer by itself, between the operations that Rust does.
(include "../check.inc")

(define (write-text port)
  (do ((i 0 (+ i 1))) ((= i 900))
    (write-char #\( port)
    (write i port)
    (string-for-each (lambda (c) (write-char c port)) " λé x)ab")
    (write-string "cd" port)
    (newline port)))

;; How many lines are as `write-text` wrote them, and what comes after.
(define (read-text port)
  (let next ((i 0))
    (if (eqv? (peek-char port) #\()
        (let* ((datum (read port)) (a (read-char port)) (b (read-string 1 port)) (c (read-char port)))
          (and (equal? (list datum a b c (read-line port)) `((,i λé x) #\a "b" #\c "d")) (next (+ i 1))))
        (list i (eof-object? (read-char port))))))

(define (write-bytes port)
  (do ((i 0 (+ i 1))) ((= i 5000))
    (write-u8 (modulo i 256) port)
    (write-bytevector (bytevector 1 2) port)))

(define (read-bytes port)
  (let next ((i 0))
    (if (eqv? (peek-u8 port) (modulo i 256))
        (and (read-u8 port) (equal? (read-bytevector 2 port) (bytevector 1 2)) (next (+ i 1)))
        (list i (eof-object? (read-u8 port))))))

(define (closed port) (close-port port) port)

(check
 (let ((port (open-output-string))) (write-text port) (read-text (open-input-string (get-output-string port))))
 => (900 #t)
 (begin (call-with-output-file "text" write-text) (call-with-input-file "text" read-text)) => (900 #t)
 (let ((port (open-output-bytevector)))
   (write-bytes port)
   (read-bytes (open-input-bytevector (get-output-bytevector port))))
 => (5000 #t)
 (begin (call-with-port (open-binary-output-file "bytes") write-bytes)
        (call-with-port (open-binary-input-file "bytes") read-bytes))
 => (5000 #t)
 (let* ((text (string #\a)) (port (open-input-string text))) (string-set! text 0 #\b) (read-char port)) => #\a
 (let ((port (open-output-string))) (write-char #\a port) (get-output-string (closed port))) => "a"
 (let ((port (open-input-file "text"))) (read-char port) (read-char (closed port)))
 => (error "read-char: expected an open textual input port, got #<closed input port>")
 (let ((port (open-output-file "text"))) (write-char #\a port) (write-char #\b (closed port)))
 => (error "write-char: expected an open textual output port, got #<closed output port>")
 (read-char (closed (open-input-string "a")))
 => (error "read-char: expected an open textual input port, got #<closed input port>")
 (read-u8 (open-input-string "a")) => (error "read-u8: expected an open binary input port, got #<input port>")
 (write-char #\a (open-input-string "a"))
 => (error "write-char: expected an open textual output port, got #<input port>")
 (write-char 97 (open-output-string)) => (error "write-char: expected a character, got 97")
 (write-u8 256 (open-output-bytevector)) => (error "write-u8: expected a byte from 0 to 255, got 256"))

(report)
