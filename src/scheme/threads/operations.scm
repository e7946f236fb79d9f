;;; What a program does with threads.

(define (fork procedure . arguments)
  (check-procedures 'fork procedure)
  (start-thread (if (null? arguments) procedure (lambda () (apply procedure arguments))) #f #f))

(define (yield) (wait-in ready))

(define sleepers (make-queue))

(define (sleep seconds)
  (let ((deadline (deadline-after 'sleep seconds)))
    (if (> seconds 0) (wait-until deadline sleepers) (yield))
    (nothing)))

(define (checked-thread who object) (if (thread? object) object (expected who "a thread" object)))

(define (join thread)
  (case (thread-resume (checked-thread 'join thread))
    ((returned) (%unpack (thread-value thread)))
    ((raised) (let ((failure (thread-value thread)))
                (%dismiss-failure (failure-note failure))
                (raise (failure-object failure))))
    (else (when turn-hook (stop-if-cancelled! thread))
          (unless (thread-joiners thread) (set-thread-joiners! thread (make-queue)))
          (wait-in (thread-joiners thread))
          (join thread))))

(define (cancellation) (make-error-object 'cancellation "the thread was cancelled" '()))

(define (cancel thread)
  (unless (symbol? (thread-resume (checked-thread 'cancel thread)))
    (signal! thread (cancellation))))

(define (cancellation? object) (error-of-kind? 'cancellation object))
(define (deadlock? object) (error-of-kind? 'deadlock object))
