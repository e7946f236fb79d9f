;; Decode lines of JSON that arrive in packets on many connections. A lexer generates the tokens for a parser, and
;; both are suspended when the packet runs out.
(define-effect (next-packet))
(define-effect (deliver! document))

;; Tokens are numbers, strings and characters. A packet of #f ends the stream.
(define (lexer packet position)
  (define (peek)
    (when (and packet (= position (string-length packet))) (set! packet (next-packet)) (set! position 0))
    (and packet (string-ref packet position)))
  (define (advance!) (set! position (+ position 1)))
  (define (digit? c) (and c (char<=? #\0 c #\9)))
  (define (number value)
    (let ((c (peek))) (if (digit? c) (begin (advance!) (number (+ (* value 10) (- (char->integer c) 48)))) value)))
  (define (text chars)
    (let ((c (peek)))
      (when c (advance!))
      (if (and c (not (char=? c #\"))) (text (cons c chars)) (list->string (reverse chars)))))
  (make-coroutine-generator
   (lambda (yield)
     (do ((c (peek) (peek))) ((not c))
       (cond ((digit? c) (yield (number 0)))
             ((char=? c #\") (advance!) (yield (text '())))
             ((char=? c #\space) (advance!))
             (else (advance!) (yield c)))))))

;; An array becomes a list, and an object a list of pairs. A bad line is delivered as #f.
(define (decode tokens)
  (define token (tokens))
  (define (take!) (let ((taken token)) (set! token (tokens)) taken))
  (define (accept! c) (and (eqv? token c) (take!)))
  (define (expect! c) (unless (accept! c) (raise 'malformed)))
  (define (sequence item close)
    (let ((first (item)))
      (if (accept! #\,) (cons first (sequence item close)) (begin (expect! close) (list first)))))
  (define (field)
    (let ((key (if (string? token) (take!) (raise 'malformed)))) (expect! #\:) (cons key (value))))
  (define (value)
    (cond ((or (number? token) (string? token)) (take!))
          ((accept! #\[) (if (accept! #\]) '() (sequence value #\])))
          ((accept! #\{) (if (accept! #\}) '() (sequence field #\})))
          (else (raise 'malformed))))
  (define (skip-line!) (unless (or (eof-object? token) (eqv? (take!) #\newline)) (skip-line!)))
  (do () ((eof-object? token))
    (guard (e ((eq? e 'malformed) (skip-line!) (deliver! #f)))
      (let ((document (value))) (expect! #\newline) (deliver! document)))))

;; Returns a procedure that feeds a packet to a new decoder.
(define (connect)
  (let ((resume #f))
    (handle (decode (lexer "" 0)) ((next-packet) k (set! resume k)))
    (lambda (packet) (resume packet))))

(define (first-reading-over limit document)
  (call/cc (lambda (return)
             (let walk ((x document))
               (cond ((pair? x) (walk (car x)) (walk (cdr x)))
                     ((and (number? x) (> x limit)) (return x))))
             0)))

(define seed 1)
(define (random-below n) (set! seed (modulo (* seed 48271) 2147483647)) (remainder seed n))
(define (line)
  (let* ((reading (lambda () (number->string (random-below 1000))))
         (id (reading)) (a (reading)) (b (reading)) (c (reading)) (volts (reading)))
    (string-append "{\"id\": " id ", \"temps\": [" a ", " b (if (= 0 (random-below 12)) ",, " ", ") c
                   "], \"power\": {\"mode\": \"eco\", \"volts\": " volts "}, \"tags\": []}\n")))
(define (packets text from)
  (let ((to (min (string-length text) (+ from 8 (random-below 56)))))
    (if (= from to) '(#f) (cons (substring text from to) (packets text to)))))
(define (recording) (do ((i 0 (+ i 1)) (text "" (string-append text (line)))) ((= i 25) (packets text 0))))

;; Each of the connections, a pair of a decoder and its packets, gets a packet in turn.
(define (serve connections next)
  (cond ((pair? connections)
         (let ((feed (caar connections)) (packets (cdar connections)))
           (feed (car packets))
           (serve (cdr connections) (if (null? (cdr packets)) next (cons (cons feed (cdr packets)) next)))))
        ((pair? next) (serve (reverse next) '()))))

(define (run n)
  (let ((recordings (do ((i 0 (+ i 1)) (all '() (cons (recording) all))) ((= i 40) all))) (sum 0))
    (handle (do ((i 0 (+ i 1))) ((= i n)) (serve (map (lambda (packets) (cons (connect) packets)) recordings) '()))
      ((deliver! document) k
       (set! sum (modulo (+ (* sum 31) (if document (first-reading-over 700 document) 1)) 1000000007))
       (k #f)))
    sum))

(print (run (string->number (cadr (command-line)))))
