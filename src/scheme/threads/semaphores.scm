;;; Semaphores. Threads wait only while the count is zero, and a post serves the first of them, as a put does.

(define semaphore-type (%make-record-type 'semaphore #f))

(define-fields semaphore-type
  (0 semaphore-count set-semaphore-count!)
  (1 semaphore-waiters))

(define make-semaphore
  (case-lambda
    (() (make-semaphore 0))
    ((count) (%record semaphore-type (checked-count 'make-semaphore count) (make-queue)))))

(define (semaphore? object) (%record? object semaphore-type))

(define (checked-semaphore who object) (if (semaphore? object) object (expected who "a semaphore" object)))

(define (semaphore-post semaphore)
  (let ((waiter (first-waiter (semaphore-waiters (checked-semaphore 'semaphore-post semaphore)))))
    (if waiter
        (serve! waiter semaphore semaphore)
        (set-semaphore-count! semaphore (+ (semaphore-count semaphore) 1)))))

(define (try-taking! semaphore)
  (and (> (semaphore-count semaphore) 0)
       (begin (set-semaphore-count! semaphore (- (semaphore-count semaphore) 1)) #t)))

(define (semaphore-wait semaphore)
  (cond ((try-taking! (checked-semaphore 'semaphore-wait semaphore)) (nothing))
        ((eq? (wait-for #f (semaphore-waiters semaphore) #f) 'paused) (semaphore-wait semaphore))
        (else (take-served! current-thread) (nothing))))

(define call-with-semaphore
  (case-lambda
    ((semaphore procedure) (call-with-semaphore semaphore procedure #f))
    ((semaphore procedure fail . arguments)
     (checked-semaphore 'call-with-semaphore semaphore)
     (check-procedures 'call-with-semaphore procedure)
     (when fail (check-procedures 'call-with-semaphore fail))
     (if (if fail (try-taking! semaphore) (begin (semaphore-wait semaphore) #t))
         (unwind-protect (call-with-continuation-barrier (lambda () (apply procedure arguments)))
           (semaphore-post semaphore))
         (fail)))))
