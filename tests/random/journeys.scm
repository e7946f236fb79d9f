;;; Follows `prelude.scm`. Each program runs twice more, and is suspended at its start and at some of its
;;; notes. The first time its continuation is extended at once, and the second time in a new worker, which
;;; has a copy of all that the program has assigned. Both must give the same.

(import (segue workers))

(define (journey program go-on)
  (let/ec whole
    (define (hop count)
      (when (and (memv count '(0 1 2 4 9)) (is-alone?) (escape-live? whole))
        (suspend (rest whole) (go-on rest))))
    (set-on-note! hop)
    (let ((result (outcome (lambda (x) (hop 0) (program x)))))
      (set-on-note! #f)
      result)))

(define (at-home rest) (extend rest #f))

;; A frame may hold a port or a thread. The test counts the dots.
(define (abroad rest)
  (let ((worker (guard (refusal ((error-object? refusal) #f)) (spawn-worker at-home rest))))
    (cond (worker (write-char #\. (current-error-port)) (join worker))
          (else (at-home rest)))))

(set! check-further
      (lambda (program)
        (let* ((here (journey program at-home)) (there (journey program abroad)))
          (set-on-note! #f)
          (unless (equal? here there)
            (write (list 'at-home here 'in-workers there) (current-error-port))
            (exit 1)))))
