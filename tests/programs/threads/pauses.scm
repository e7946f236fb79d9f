;; Each loop here ends only if it is paused, so no check depends on how long anything takes.
(include "../check.inc")

(define (spin) (spin))
(define (never . ignored) 'never)
(define (stopped? thunk) (guard (e ((timeout? e) #t)) (call-with-time-limit 0.001 thunk) #f))
(define (to-the-end thunk) (run-for 0.001 thunk values to-the-end))
(define p (make-parameter 0))
(define-effect (ask))
(define-record-type cell (make-cell value) cell? (value cell-value set-cell-value!))

;; Gives the value of (work done?), where `done?` holds once it has been paused so often.
(define (after-pauses count work)
  (let ((pauses 0))
    (let again ((thunk (lambda () (work (lambda () (>= pauses count))))))
      (run-for 0.0002 thunk values (lambda (resume) (set! pauses (+ pauses 1)) (again resume))))))

(define (until done?) (unless (done?) (until done?)))

;; Every kind of loop has a poll.
(define (tree n) (if (= n 0) 0 (+ (tree (- n 1)) (tree (- n 1)))))
(define (ping) (pong))
(define (pong) (ping))
(define (again k) (call/cc again))
(define table (make-hash-table))
(define (miss) (hash-table-ref table 0 miss))

(check
 (map stopped?
      (list spin ping miss (lambda () (tree 99)) (lambda () (again #f))
            (lambda () (tree 1) (let ((k (call/cc values))) (k k)))
            (lambda () (let loop () (reset (loop))))
            (lambda () (reset (let loop () (shift k (k #f)) (loop))))
            (lambda () (handle (let loop () (ask) (loop)) ((ask) k (k 1))))
            (lambda () (handle (ask) ((ask) k (k (tree 99)))))
            (lambda () (let loop () (with-continuation-mark 1 2 (loop))))
            (lambda () (generator-for-each + (circular-generator 1)))
            (lambda () (eval '(let loop () (loop))))
            (lambda () (sleep 9000))
            (lambda () (letrec ((p (delay-force p))) (force p)))
            (lambda () (unwind-protect 0 (spin)))
            (lambda () (let loop ((a 1) (b 2) (c 3)) (if (< a b) (loop (* b c) (+ a b) c) (loop (- a b) (* b 3) (+ c 1)))))
            (lambda () (guard (e (#t (spin))) (spin)))
            (lambda () (call-with-time-limit 9000 spin))
            (lambda () (to-the-end spin))))
 => (#t #t #t #t #t #t #t #t #t #t #t #t #t #t #t #t #t #t #t #t)
 (call-with-time-limit 9000 (lambda () (values 1 2))) => (values 1 2)
 (stopped? (lambda () (expt (dynamic 7) 300000000))) => #t
 (call-with-time-limit 0 spin) => (error "the time limit has passed")
 (let ((open 0)) (stopped? (lambda () (unwind-protect (begin (set! open 1) (spin)) (set! open 0)))) open) => 0)

;; A pause changes no result.
(check
 (run-for 9000 (lambda () (values 1 2)) list never) => (1 2)
 (after-pauses 3 (lambda (done?) (let ((x (sqrt (dynamic 2.25)))) (until done?) (values (* x 2) 1)))) => (values 3.0 1)
 (let ((trail '()))
   (after-pauses 3 (lambda (done?)
                     (dynamic-wind (lambda () (set! trail (cons 'in trail)))
                                   (lambda () (until done?))
                                   (lambda () (set! trail (cons 'out trail))))))
   trail)
 => (out in)
 (after-pauses 3 (lambda (done?)
                   (parameterize ((p 1))
                     (with-continuation-mark 'a 2
                       (handle (guard (e (#t (list e (p) (continuation-mark-set-first #f 'a)))) (raise (ask)))
                         ((ask) k (until done?) (k 0)))))))
 => (0 1 2)
 (list 'once (after-pauses 3 (lambda (done?) (call/cc (lambda (k) (until done?) ((dynamic k) 'left)))))) => (once left)
 (call/cc (lambda (k) (after-pauses 3 (lambda (done?) (until done?) (k 'out))) 'stayed)) => out
 (let* ((saved #f) (first (to-the-end (lambda () (+ 1 (call/cc (lambda (k) (set! saved k) 1)))))))
   (list first (to-the-end (lambda () (saved 10)))))
 => (2 11)
 (let/ec e (after-pauses 3 (lambda (done?) (until done?) (e 'out))) 'stayed) => out
 (after-pauses 3 (lambda (outer?) (after-pauses 3 (lambda (inner?) (until outer?) (until inner?) 'both)))) => both
 (let* ((done? #f) (resume (run-for 0 (lambda () (until (lambda () done?)) 'done) never values)))
   (set! done? #t)
   (list (resume) (outcome resume)))
 => (done (error "a paused computation can be resumed only once"))
 (let ((c (make-channel 1)))
   (run-for 0.001 (lambda () (channel-get c)) never (lambda (resume) (channel-put! c 'late) (resume))))
 => late)

;; A loop sees what was changed while it was paused, though it keeps such things in registers.
(define (seen-by loop change!) (run-for 0.001 loop never (lambda (resume) (change!) (resume))))

(check
 (let ((flag #f)) (seen-by (lambda () (let wait () (or flag (wait)))) (lambda () (set! flag 'variable)))) => variable
 (let ((cell (dynamic (make-cell #f))))
   (seen-by (lambda () (let wait () (let ((value (cell-value cell))) (or value (wait)))))
            (lambda () (set-cell-value! cell 'field))))
 => field
 (let ((n 0))
   (seen-by (lambda () (do () ((< n 0) 'negative) (do ((i 0 (+ i 1))) ((= i 3)) (set! n (+ n 1)))))
            (lambda () (set! n -1000))))
 => negative)

(define (busy seconds)
  (let ((end (+ (current-jiffy) (* seconds (jiffies-per-second))))) (until (lambda () (> (current-jiffy) end)))))

(check
 (let ((open 0))
   (list (stopped? (lambda () (without-preemption (set! open 1) (busy 0.01) (sleep 0.001) (set! open 0)) (spin))) open))
 => (#t 0)
 (without-preemption (stopped? spin)) => #t
 (let ((held 0))
   (define (add! n) (lambda () (without-preemption (busy 0.003) (set! held (+ held n)))))
   (list (stopped? (lambda () (dynamic-wind (add! 1) spin (add! -1)))) held))
 => (#t 0)
 (let ((cleaning? #f))
   (join (fork (lambda ()
                 (let again ((work (lambda () (unwind-protect (error "kept") (set! cleaning? #t) (sleep 0.01)))))
                   (run-for 0.001 work never (lambda (resume) (if cleaning? 'paused (again resume)))))))))
 => (error "kept")
 (without-preemption (values 1 2)) => (values 1 2))

(check
 (let* ((done? #f) (t (fork/preemptive (lambda (x) (until (lambda () done?)) x) 'arg))) (set! done? #t) (join t)) => arg
 (let ((t (fork/preemptive spin))) (sleep 0.002) (cancel t) (join t)) => (error "the thread was cancelled")
 (let* ((turns 0) (t (fork (lambda () (busy 0.01) turns)))) (set! turns 1) (join t)) => 0
 (let* ((open 0) (t (fork/preemptive (lambda () (without-preemption (set! open 1) (busy 0.01) (set! open 0))))))
   (let watch ((seen open)) (if (sync/timeout 0 t) seen (begin (yield) (watch (+ seen open))))))
 => 0
 ;; A cancellation waits for the end of a cleanup.
 (let* ((cleaning? #f) (done? #f) (cleaned? #f)
        (clean (lambda () (set! cleaning? #t) (until (lambda () done?)) (busy 0.005) (set! cleaned? #t)))
        (t (fork/preemptive (lambda () (unwind-protect 0 (clean)) (spin)))))
   (until (lambda () (yield) cleaning?))
   (cancel t)
   (set! done? #t)
   (list (outcome (lambda () (join t))) cleaned?))
 => ((error "the thread was cancelled") #t))

;; Threads that are paused anywhere share a table, whose equivalence may be paused too, and a channel.
(check
 (let* ((table (make-hash-table (lambda (a b) (tree 3) (= a b)) (lambda (key . bound) (quotient key 8))))
        (sums (make-channel))
        (fill (lambda () (do ((key 0 (+ key 1))) ((= key 500)) (hash-table-set! table key key)) (channel-put! sums 1))))
   (list-tabulate 4 (lambda (i) (fork/preemptive fill)))
   (list (apply + (list-tabulate 4 (lambda (i) (channel-get sums)))) (hash-table-size table)))
 => (4 500))

(report)
