;;; What a program does with threads.

(define (fork procedure . arguments)
  (check-procedures 'fork procedure)
  (start-thread (if (null? arguments) procedure (lambda () (apply procedure arguments))) #f #f))

(define (yield) (wait-in ready))

(define sleepers (make-queue))

(define (sleep seconds)
  (let ((deadline (deadline-after 'sleep seconds)))
    (if (> seconds 0) (sleep-until deadline) (yield))
    (nothing)))

(define (sleep-until deadline) (when (eq? (wait-for deadline sleepers #f) 'paused) (sleep-until deadline)))

(define (checked-thread who object) (if (thread? object) object (expected who "a thread" object)))

(define (join thread)
  (case (thread-resume (checked-thread 'join thread))
    ((returned) (%unpack (thread-value thread)))
    ((raised) (let ((failure (thread-value thread)))
                (%dismiss-failure (failure-note failure))
                (raise (failure-object failure))))
    (else (when turn-hook (stop-if-cancelled! thread))
          (if has-limits? (wait-or-retry (joiners-of thread) #f #f) (wait-in (joiners-of thread)))
          (join thread))))

(define (joiners-of thread)
  (unless (thread-joiners thread) (set-thread-joiners! thread (make-queue)))
  (thread-joiners thread))

;; The program's name for this is `current-thread`.
(define (running-thread) current-thread)

(define (cancellation) (make-error-object 'cancellation "the thread was cancelled" '()))

(define (cancel thread)
  (unless (symbol? (thread-resume (checked-thread 'cancel thread)))
    (signal! thread (cancellation))))

;; A worker is cancelled by an interrupt, so that it need not be waiting.
(define is-worker? #f)

(define (cancellation? object)
  (or (error-of-kind? 'cancellation object) (and is-worker? (error-of-kind? 'interrupt object))))

(define (deadlock? object) (error-of-kind? 'deadlock object))
