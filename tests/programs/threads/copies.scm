;;; What a value is after it has crossed to a worker, and back.
(import (segue) (segue workers))
(include "../check.inc")

(define (elsewhere procedure . arguments) (join (apply spawn-worker procedure arguments)))
(define (round-trip value) (elsewhere values value))
(define (stays? value) (eq? value (round-trip value)))

;; This worker starts before anything below has been made or used, and so gets it only in messages.
(define requests (make-shared-channel))
(define answers (make-shared-channel))
(define early
  (spawn-worker (lambda () (do () (#f) (channel-put! answers (outcome (channel-get requests)))))))
(define (in-early thunk) (channel-put! requests thunk) (channel-get answers))

(check
 (round-trip (list 1 -2.5 1e300 1/3 (expt 7 30) +2i #\λ "téxt" 'name (bytevector 1 2) (vector) '(a . b)))
 => (1 -2.5 1e300 1/3 22539340290692258087863249 +2i #\λ "téxt" name #u8(1 2) #() (a . b))
 (stays? (string->symbol "made at run time")) => #t
 (stays? (list 1)) => #f
 (let* ((part (list 1)) (copy (round-trip (vector part part)))) (eq? (vector-ref copy 0) (vector-ref copy 1)))
 => #t
 (let ((copy (round-trip (ring 1 2 3)))) (list (eq? copy (cdddr copy)) (cadr copy))) => (#t 2)
 (let ((copy (round-trip (fold (lambda (n inner) (list inner)) '() (iota 20000)))))
   (do ((rest copy (car rest)) (depth 0 (+ depth 1))) ((null? rest) depth)))
 => 20000
 (vector-ref (round-trip (make-vector 40000 "large")) 39999) => "large"
 (force (round-trip (delay (+ 1 2)))) => 3
 (let* ((n 0) (pair (round-trip (cons (lambda () (set! n (+ n 1))) (lambda () n)))))
   ((car pair))
   (list ((cdr pair)) n))
 => (1 0))

;;; What is the same object on both sides

(define-record-type point (make-point x y) point? (x point-x) (y point-y))
(define level (make-parameter 0))
(define-effect (ask))
(define tag (make-prompt-tag))
(define (local-effect) (define-effect (own)) own)

(check
 (map stays? (list point level ask tag (local-effect) car map round-trip requests)) => (#t #t #t #t #t #t #t #t #t)
 (map stays? (list current-output-port (current-output-port) (default-continuation-prompt-tag))) => (#t #t #t)
 (let/ec e (stays? e)) => #t
 (let/ec e (+ 1 ((round-trip e) 5))) => 5
 (eq? (round-trip (local-effect)) (local-effect)) => #f
 (point-y (elsewhere make-point 1 2)) => 2
 (let ((p (make-point 1 2))) (in-early (lambda () (point-x p)))) => 1
 (error-object-message (round-trip (guard (e (#t e)) (error "kept")))) => "kept"
 (parameterize (((in-early (lambda () level)) 4)) (level)) => 4
 (handle ((elsewhere (lambda () (lambda () (ask))))) ((ask) k (k 6))) => 6
 (let ((theirs (in-early (lambda () (define-record-type t (make) t?) (cons (make) t?)))))
   (in-early (lambda () ((cdr theirs) (car theirs)))))
 => #t)

;;; Hash tables

(define (table-of same? keys)
  (alist->hash-table (map cons keys (iota (length keys))) same?))
(define (finds-all? table keys)
  (equal? (map (lambda (key) (hash-table-ref/default table key #f)) keys) (iota (length keys))))
(define (constant-keys) (list 'a 2.5 point level car ask tag vector-map (default-continuation-prompt-tag)))
(define (fresh-keys) (append (list "s" (make-point 1 2) (lambda () level)) (map list (iota 40))))

(check
 (map (lambda (same?)
        (let* ((keys (append (constant-keys) (fresh-keys))) (table (table-of same? keys)))
          (in-early (lambda () (finds-all? table keys)))))
      (list eq? eqv? equal?))
 => (#t #t #t)
 (finds-all? (in-early (lambda () (table-of eqv? (constant-keys)))) (constant-keys)) => #t
 (apply finds-all? (elsewhere (lambda () (let ((keys (fresh-keys))) (list (table-of eq? keys) keys))))) => #t
 (hash-table-ref (round-trip (table-of string-ci=? '("a" "B"))) "b") => 1
 ;; A copy keeps its hash, so keys from two workers would collide if both counted from nearly one place.
 (let ((hashes (lambda () (map hash-by-identity (map list (iota 5000))))))
   (hash-table-size (table-of eqv? (append (elsewhere hashes) (elsewhere hashes)))))
 => 10000)

;;; Continuations

(define (down n bottom) (if (= n 0) (bottom) (+ 1 (down (- n 1) bottom))))
(define-syntax paused (syntax-rules () ((_ (hole) form) (let/ec e (let ((hole (lambda () (suspend (d e) d)))) form)))))
(define (both-ways k value) (list (in-early (lambda () (k value))) (outcome (lambda () (k value)))))

(check
 (both-ways (paused (hole) (down 5000 hole)) 1) => (5001 5001)
 (both-ways (paused (hole) (let ((x (* 1.5 (level)))) (+ x (hole) 0.25))) 1) => (1.25 1.25)
 (both-ways (paused (hole) (parameterize ((level 3)) (+ (hole) (level)))) 1) => (4 4)
 (both-ways (paused (hole) (handle (+ (hole) (ask)) ((ask) k (* 2 (k 10))))) 1) => (22 22)
 (both-ways (paused (hole) (guard (e (#t (list e))) (raise (hole)))) 1) => ((1) (1))
 (both-ways (paused (hole) (with-continuation-mark 'key 2 (+ (hole) (continuation-mark-set-first #f 'key)))) 1)
 => (3 3)
 (both-ways (paused (hole) (+ 1 (reset0 (+ (hole) (shift k (k (k 0))))))) 5) => (11 11)
 (both-ways (paused (hole) (let/ec out (hole) (down 3 (lambda () (let/ec in (out 7)))))) 0) => (7 7)
 (both-ways (paused (hole)
              (reset (call-with-continuation-barrier (lambda () (hole) (shift k 1)))))
            0)
 => ((error "cannot capture past a continuation barrier") (error "cannot capture past a continuation barrier"))
 (both-ways (paused (hole) (call-with-timeout 0.01 (lambda () (hole) (sleep 100)))) 0)
 => ((error "timed out while waiting") (error "timed out while waiting"))
 (both-ways (paused (hole) (call-with-time-limit 0.2 (lambda () (hole) (let spin () (spin))))) 0)
 => ((error "the time limit has passed") (error "the time limit has passed"))
 (let ((k (elsewhere (lambda () (reset (* 2 (shift k k))))))) (list (k 1) (k 2))) => (2 4)
 (let ((numbers (make-coroutine-generator (lambda (yield) (for-each yield '(1 2 3))))))
   (numbers)
   (list (elsewhere generator->list numbers) (numbers)))
 => ((2 3) 2)
 (let ((k (call-with-continuation-prompt (lambda () (let ((x (call/cc values))) (if (number? x) (- x) x))))))
   (elsewhere (lambda () (+ 100 (k 1)))))
 => -1)

;;; What cannot cross

(define log (open-output-string))
(define-record-type job (make-job port) job? (port job-port))

(check
 (round-trip log) => (error "spawn-worker: an output port cannot cross to another worker")
 (channel-put! requests (current-thread)) => (error "channel-put!: a thread cannot cross to another worker")
 (channel-put! requests (vector 0 (list 1 2 (make-job (make-channel)))))
 => (error "channel-put!: a channel cannot cross to another worker; it is in the field port of a record of type job, in a list, at index 1 of a vector")
 (sync (channel-put-evt requests (make-semaphore))) => (error "sync: a semaphore cannot cross to another worker")
 (elsewhere (lambda () (open-input-string ""))) => (error "join: an input port cannot cross to another worker")
 (elsewhere (lambda (use?) (if use? (write 1 log) 'unused)) #f) => unused
 (elsewhere (lambda () (write 1 log)))
 => (error "write: expected an open textual output port, got #<the variable log, whose output port cannot cross to another worker>")
 (parameterize ((current-output-port log)) (elsewhere newline))
 => (error "newline: expected an open textual output port, got #<a parameter, whose output port cannot cross to another worker>"))

(report)
