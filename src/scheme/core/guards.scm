;;; `guard`. The payload of its mark is a pair of its clauses and the procedure that `offer` calls.

;; The clauses of a guard with `else` are a procedure of the object. Those of any other only run the
;; tests, and give a thunk for the body that is chosen, or #f.
(define-syntax guard
  (syntax-rules (else)
    ((_ (variable clause ... (else last1 last ...)) body1 body ...)
     (with-passive-mark handler-tag
                        (cons (lambda (variable) (cond clause ... (else last1 last ...))) enter-guard)
       body1 body ...))
    ((_ (variable clause ...) body1 body ...)
     (with-passive-mark handler-tag (cons (lambda (variable) (cond-later clause ...)) try-guard)
       body1 body ...))))

(define-syntax cond-later
  (syntax-rules (=>)
    ((_) #f)
    ((_ (test) clause ...)
     (let ((value test)) (if value (lambda () value) (cond-later clause ...))))
    ((_ (test => receiver) clause ...)
     (let ((value test)) (if value (lambda () (receiver value)) (cond-later clause ...))))
    ((_ (test form ...) clause ...)
     (cond (test (lambda () (cond (#t form ...)))) (else (cond-later clause ...))))
    ((_ malformed clause ...) (cond malformed))))

(define-syntax guard-clauses
  (syntax-rules () ((_ place) (%known-procedure (car (%known-pair (place-payload place)))))))

(define (enter-guard object place count) (leave-guard place (guard-clauses place) object))

;; Cuts the guard, running winders, and calls (proceed x).
(define (leave-guard place proceed x)
  (out-of-line)
  (if (winder-above place) (unwind-to-guard place (lambda () (proceed x))) (cut-to place proceed x)))

;; A slice that is extended inside itself puts the same payload on the stack twice. So the copies
;; above this guard are left first, and the innermost is then always the one to find again.
(define (unwind-to-guard place thunk)
  (seldom-called)
  (let* ((payload (place-payload place))
         (find (payload-finder payload "the guard that was being entered")))
    (let count ((above (top-place)) (copies 0))
      (if (same-place? above place)
          (let leave ((copies copies))
            (unwind-to (find) find
                       (lambda (payload) (if (eq? copies 0) (thunk) (leave (%fixnum+ copies -1))))))
          (count (place-below above)
                 (if (eq? (place-payload above) payload) (%fixnum+ copies 1) copies))))))

;;; A guard that may not match. Its tests belong outside it, but if they all fail the object must be
;;; raised again where it was first raised.

;; After exhaustion there is no room to go back, and an interrupt is never resumed. So those two are
;; raised again from the guard.
(define (try-guard object place count)
  (cond ((and (error-object? object)
              (case (error-object-kind object) ((exhaustion interrupt) #t) (else #f)))
         (let ((clauses (guard-clauses place)))
           (leave-guard place
                        (lambda (object) (let ((body (clauses object))) (if body (body) (raise object))))
                        object)))
        ((winder-above place) (test-outside-winders object place count))
        (else (test-in-place object place count))))

;; With no winder in between, a hiding mark lets the tests run on top of the raise.
(define (test-in-place object place count)
  (out-of-line)
  (let* ((clauses (guard-clauses place))
         (clock (%capture-clock))
         (body (with-hidden place (clauses object)))
         (place (if (eq? clock (%capture-clock)) place (numbered-handler count))))
    (if body
        (cut-to place (lambda (body) ((%known-procedure body))) body)
        (let ((next (handler-from (find-mark-below place handler-tag) 0)) (count (%fixnum+ count 1)))
          ;; Only the marks below this guard are still to be searched for a winder.
          (if (and next (may-not-match? (place-payload next)) (not (winder-between place next)))
              (test-in-place object next count)
              (offer object next count))))))

(define (may-not-match? handler) (and (pair? handler) (eq? (cdr handler) try-guard)))

(define (numbered-handler count)
  (seldom-called)
  (handler-from (find-mark handler-tag) (%fixnum+ count -1)))

(define (test-outside-winders object place count)
  (seldom-called)
  (let ((clauses (guard-clauses place)))
    (with-mark handler-tag count
      (capture-to place
                  (lambda (slices)
                    (unwind-to-guard (innermost-mark)
                                     (lambda ()
                                       (let ((body (clauses object)))
                                         (if body (body) (return-to-raise (unbundle-all slices)))))))))
    (let ((count (%fixnum+ count 1))) (offer object (numbered-handler count) count))))

(define spent-winder (make-winder do-nothing do-nothing #f))

;; The cleanup of each `unwind-protect` on the way back has already run, so its winder is replaced
;; by `spent-winder`, which does nothing.
(define (return-to-raise slices)
  (seldom-called)
  (define (spent slice)
    (if (and (eq? (slice-tag slice) winder-tag) (winder-once? (slice-payload slice)))
        (%slice winder-tag spent-winder (slice-frames slice))
        slice))
  (rewind (let each ((slices slices))
            (if (null? slices) '() (cons (spent (car slices)) (each (cdr slices)))))
          do-nothing))
