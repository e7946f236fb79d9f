;; Actors with mailboxes and selective receive. Auctioneers call bidders, who call an appraiser.
(define-effect (self))
(define-effect (sleep))

(define-record-type actor (make-actor mailbox wake) actor?
  (mailbox actor-mailbox set-actor-mailbox!) (wake actor-wake set-actor-wake!))
(define-record-type request (make-request sender verb lot price) request?
  (sender request-sender) (verb request-verb) (lot request-lot) (price request-price))
(define-record-type reply (make-reply value) reply? (value reply-value))

(define ready '())
(define (schedule! thunk) (set! ready (cons thunk ready)))
(define (run-actors)
  (unless (null? ready)
    (let ((batch (reverse ready))) (set! ready '()) (for-each (lambda (thunk) (thunk)) batch))
    (run-actors)))

(define (spawn behaviour)
  (let ((actor (make-actor '() #f)))
    (schedule! (lambda ()
                 (handle (behaviour)
                   ((self) k (k actor))
                   ((sleep) k (set-actor-wake! actor (lambda () (k #f)))))))
    actor))

(define (send! actor message)
  (set-actor-mailbox! actor (append (actor-mailbox actor) (list message)))
  (when (actor-wake actor) (schedule! (actor-wake actor)) (set-actor-wake! actor #f)))

(define (receive-if wanted?)
  (let ((me (self)))
    (let scan ((skipped '()) (rest (actor-mailbox me)))
      (cond ((null? rest) (sleep) (scan '() (actor-mailbox me)))
            ((wanted? (car rest)) (set-actor-mailbox! me (append (reverse skipped) (cdr rest))) (car rest))
            (else (scan (cons (car rest) skipped) (cdr rest)))))))

(define (call server verb lot price)
  (send! server (make-request (self) verb lot price))
  (or (reply-value (receive-if reply?)) (raise 'server-crashed)))

;; `start` makes the procedure that answers requests. If that raises, so does the call, and the server starts afresh.
(define (spawn-server start)
  (spawn (lambda ()
           (let serve ((answer (start)))
             (let* ((request (receive-if request?))
                    (value (guard (e ((symbol? e) #f))
                             (answer (request-verb request) (request-lot request) (request-price request)))))
               (send! (request-sender request) (make-reply value))
               (serve (if value answer (start))))))))

(define seed 1)
(define (random-below n) (set! seed (modulo (* seed 48271) 2147483647)) (remainder seed n))
(define (tabulate n f) (do ((i 0 (+ i 1)) (items '() (cons (f i) items))) ((= i n) (reverse items))))

(define (appraise verb lot price)
  (if (= 0 (random-below 200)) (raise 'no-opinion) (+ 50 (remainder (* lot 37) 100) (random-below 40))))

(define (bidder appraiser)
  (let ((funds 1000) (limits (make-vector 16 '(-1 . 0))))
    (define (limit lot)
      (let ((slot (remainder lot 16)))
        (unless (= lot (car (vector-ref limits slot)))
          (vector-set! limits slot (cons lot (call appraiser 'appraise lot 0))))
        (cdr (vector-ref limits slot))))
    (lambda (verb lot price)
      (case verb
        ((offer) (if (<= price (limit lot)) 1 0))
        ((pay) (when (> price funds) (raise 'bankrupt)) (set! funds (- funds price)) price)))))

;; The price rises until nobody will meet it. Returns what the first of the last bidders pays.
(define (auction lot bidders)
  (define (bids? bidder price) (guard (e ((eq? e 'server-crashed) #f)) (= 1 (call bidder 'offer lot price))))
  (let ask ((price 40) (bidders bidders) (rest bidders) (keen '()))
    (cond ((pair? rest) (ask price bidders (cdr rest) (if (bids? (car rest) (+ price 15)) (cons (car rest) keen) keen)))
          ((pair? keen) (ask (+ price 15) keen keen '()))
          (else (call (car bidders) 'pay lot price)))))

(define (run n)
  (let* ((appraiser (spawn-server (lambda () appraise))) (takings 0) (unsold 0)
         (bidders (tabulate 6 (lambda (i) (spawn-server (lambda () (bidder appraiser)))))))
    (define (auctioneer first)
      (do ((lot first (+ lot 8))) ((>= lot n))
        (guard (e ((eq? e 'server-crashed) (set! unsold (+ unsold 1))))
          (let ((paid (auction lot bidders))) (set! takings (+ takings paid))))))
    (tabulate 8 (lambda (first) (spawn (lambda () (auctioneer first)))))
    (run-actors)
    (+ (* takings 1000) unsold)))

(print (run (string->number (cadr (command-line)))))
