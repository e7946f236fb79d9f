;;; A job server with deadlines. A job that spins holds up no other, and one that runs late is stopped.
;;;
;;; Each job has a preemptive thread and a time limit. The server waits for whichever comes first of a
;;; new job and a finished one. A continuation mark says what each job is doing, so that the report of
;;; a late one can tell where it was.

(define-record-type job (make-job name seconds work) job?
  (name job-name) (seconds job-seconds) (work job-work))

(define-syntax doing
  (syntax-rules () ((_ step body) (with-continuation-mark 'doing step body))))

(define (steps-under-way) (reverse (continuation-mark-set->list (current-continuation-marks) 'doing)))

;; The handler runs on top of the job, where its marks are still in place.
(define (outcome-of job)
  (let/ec give-up
    (with-exception-handler
     (lambda (problem)
       (give-up (list (if (timeout? problem) 'late 'failed) 'while (steps-under-way))))
     (lambda () (list 'gave (call-with-time-limit (job-seconds job) (job-work job)))))))

;; Runs the jobs that come on `requests`, at most `most` at once, and puts each outcome on `results`.
(define (serve requests results most)
  (let next ((running '()) (open? #t))
    (define (accept job)
      (if (eof-object? job)
          (lambda () (next running #f))
          (let ((thread (fork/preemptive (lambda () (cons (job-name job) (outcome-of job))))))
            (lambda () (next (cons thread running) #t)))))
    (define (report thread)
      (channel-put! results (join thread))
      (lambda () (next (delete thread running eq?) open?)))
    (if (or open? (pair? running))
        ((sync (if (and open? (< (length running) most)) (wrap-evt requests accept) (choice-evt))
               (wrap-evt (apply choice-evt running) report)))
        (channel-close! results))))

;;; Some jobs

(define (collatz-steps n) (if (= n 1) 0 (+ 1 (collatz-steps (if (even? n) (/ n 2) (+ (* 3 n) 1))))))

(define sum-is-done? #f)

(define jobs
  (list (make-job 'spin 0.2 (lambda () (doing 'searching (let spin () (spin)))))
        ;; This one can end only if a later job gets to run meanwhile.
        (make-job 'impatient 60 (lambda () (let poll () (if sum-is-done? 'at-last (poll)))))
        (make-job 'stuck 0.2 (lambda () (doing 'loading (list (doing 'fetching (channel-get (make-channel)))))))
        (make-job 'collatz 60 (lambda () (collatz-steps 27)))
        (make-job 'broken 60 (lambda () (doing 'parsing (car '()))))
        (make-job 'sum 60 (lambda () (let ((sum (apply + (iota 100)))) (set! sum-is-done? #t) sum)))))

(define requests (make-channel))
(define results (make-channel (length jobs)))

(fork serve requests results 4)
(for-each (lambda (job) (channel-put! requests job)) jobs)
(channel-close! requests)

(let ((outcomes (generator->list (lambda () (channel-get results)))))
  (for-each (lambda (job) (print (assq (job-name job) outcomes))) jobs))
