;;; Calls from the host, and the frames of host functions that call back.
;;;
;;; Rust and C frames never lie on this stack. One that waits for a callback is on the thread's
;;; stack, or on a coroutine if it is suspendable, and a winder stands for it here:
;;;
;;;   | caller of the host function |
;;;   | call-back                   |  gives the callback's value to `%return-to-host`
;;;   | winder                      |  tells the host function of an escape
;;;   | handler                     |  `catch-for-host`
;;;   | callback                    |
;;;
;;;   (%return-to-host token value)   let the host function go on; its result is that of this call
;;;   (%return-to-host token)         the same, telling it that an escape is passing
;;;   (%host-waits? token)            whether it still waits for this callback
;;;   (%describe kind message irritants object)   an error with its backtrace, for the host
;;;
;;; The token says which host frame waits. For a suspendable function it is a pair. For a frame on
;;; the thread's stack it is a number, and that frame is a barrier: no continuation may capture it,
;;; so such frames end newest first. `runtime/host` is the Rust side.

(define-record-type host-frame (make-host-frame token captured?) host-frame?
  (token host-frame-token) (captured? host-frame-captured? set-host-frame-captured!))

;; Evaluating the definition of `host-is-there` sets this.
(define has-host? #f)
(define host-is-there (set! has-host? #t))

;; The token 0 means that no Scheme code is running yet, so the call is no callback.
(define call-for-host
  (let ((start (lambda (token thunk)
                 (if (eq? token 0) (%return-to-host 0 (as-program thunk)) (call-back token thunk)))))
    (needs host-is-there)
    (case-lambda
      ((token procedure) (start token (lambda () (procedure))))
      ((token procedure a) (start token (lambda () (procedure a))))
      ((token procedure a b) (start token (lambda () (procedure a b))))
      ((token procedure a b c) (start token (lambda () (procedure a b c))))
      ((token procedure . arguments) (start token (lambda () (apply procedure arguments)))))))

(define (call-back token thunk)
  (out-of-line)
  (unless crossing-hook
    (set! crossing-hook cross-host-frames)
    (set! resuming-hook check-host-frames))
  (%return-to-host token
                   (%pack
                    (with-mark winder-tag (host-winder (make-host-frame token #f))
                      (with-mark handler-tag catch-for-host
                        (if (pair? token) (thunk) (call-with-continuation-prompt thunk)))))))

;; Leaving this winder tells the host function of an escape, unless its frame has just been
;; captured, as by `shift`. Then the function only pauses, since the continuation may be resumed. If
;; it never is, the collector finds the frame unreachable and ends the function.
(define (host-winder frame)
  (needs interruptions-matter)
  (make-winder (lambda ()
                 (check-host-frame frame)
                 (set-host-frame-captured! frame #f))
               (lambda ()
                 (unless (host-frame-captured? frame) (%return-to-host (host-frame-token frame))))
               frame))

;;; Errors and panics

(define (catch-for-host object) (leave-callback (with-description %describe object)))

(define (leave-callback value)
  (let ((find (payload-finder catch-for-host "the host function that was being returned to")))
    (unwind-to (find) find (lambda (payload) value))))

;; Takes a panic to the nearest host frame, running the cleanups on the way.
(define (unwind-to-host)
  (if (find-payload catch-for-host) (leave-callback #f) (end-program (lambda () (%fail)))))

;;; Continuations that hold host frames

(define (host-frame-of tag payload)
  (and (eq? tag winder-tag) (host-frame? (winder-kind payload)) (winder-kind payload)))

(define (cross-host-frames target captured?)
  (do ((place (winder-above target) (winder-between (place-below place) target))) ((not place))
    (let ((frame (host-frame-of winder-tag (place-payload place))))
      (cond ((not frame))
            ((not (pair? (host-frame-token frame)))
             (violation "cannot capture through a host function that is not suspendable"))
            (captured? (set-host-frame-captured! frame #t))))))

;; Whether a capture down to this place would meet no host frame that forbids it.
(define (can-capture? target)
  (define (forbids? kind) (and (host-frame? kind) (not (pair? (host-frame-token kind)))))
  (not (and crossing-hook (winder-of-kind-above forbids? target))))

(define (check-host-frames slices)
  (do ((slices (unbundle-all slices) (cdr slices))) ((null? slices))
    (let ((frame (host-frame-of (slice-tag (car slices)) (slice-payload (car slices)))))
      (when frame (check-host-frame frame)))))

;; A host frame cannot be copied, so each callback returns only once. If the function no longer
;; waits for this callback, `%return-to-host` is called only to raise the continuation violation.
(define (check-host-frame frame)
  (let ((token (host-frame-token frame)))
    (unless (%host-waits? token) (%return-to-host token #f))))
