;;; Winders, and the cuts that run them.
;;;
;;; A winder is a mark whose payload is made once for each `dynamic-wind`. Marks are rebuilt by
;;; every `extend`, so that payload is the winder's only identity.

(define winder-tag (list 'winder))

;; The kind is #t for an `unwind-protect`, which a `guard` that raises again does not re-enter,
;; a host frame for the winder that stands for it, `relay` in `unwind-for-good`, and otherwise #f.
(define-record-type winder (make-winder before after kind) winder?
  (before winder-before) (after winder-after) (kind winder-kind))

(define (winder-once? winder) (eq? (winder-kind winder) #t))

(define (do-nothing) #f)

;; The scheduler sets this, to know which threads are in the middle of a cleanup. It calls a thunk.
(define cleanup-hook #f)
(define (set-cleanup-hook! procedure) (set! cleanup-hook procedure))

(define-syntax clean-up
  (syntax-rules ()
    ((_ winder) (if cleanup-hook (cleanup-hook (winder-after winder)) ((winder-after winder))))))

(define (wind before thunk after once?)
  (out-of-line)
  (needs interruptions-matter)
  (before)
  ;; Made only now, so that each return from `before` enters a winder of its own.
  (with-mark winder-tag (make-winder before after once?)
    (let ((packed (%pack (thunk)))) (return-from-winder (innermost-mark) packed))))

;; A procedure of its own, so that it polls before it cuts. An interrupt that came during the
;; body's last primitive would otherwise be raised in place of the cleanup.
(define (return-from-winder mark packed)
  (out-of-line)
  (%cut mark (lambda (winder) (clean-up winder) (%unpack packed)) (%mark-payload mark)))

(define (dynamic-wind before thunk after)
  (checked-procedure 'dynamic-wind before)
  (checked-procedure 'dynamic-wind thunk)
  (checked-procedure 'dynamic-wind after)
  (wind before thunk after #f))

(define-syntax unwind-protect
  (syntax-rules ()
    ((_ form cleanup ...)
     (wind do-nothing (lambda () form) (lambda () #f cleanup ...) #t))))

(define-syntax rewind-protect
  (syntax-rules ()
    ((_ setup form) (wind (lambda () setup) (lambda () form) do-nothing #f))))

;; The innermost winder above the mark, or #f.
(define (winder-above target)
  (let search ((mark (%top-mark)))
    (cond ((eq? mark target) #f)
          ((eq? (%mark-tag mark) winder-tag) mark)
          (else (search (mark-below mark))))))

;; Cuts a winder, runs its thunk, and calls (proceed moved?). If the thunk has captured anything,
;; this may now be another place, where the addresses of marks mean nothing.
(define (leave-winder mark proceed)
  (out-of-line)
  (%cut mark
        (lambda (winder)
          (let ((before (%capture-clock)))
            (clean-up winder)
            (proceed (not (eq? before (%capture-clock))))))
        (%mark-payload mark)))

;; Cuts the mark and all above it, running winders, and calls (proceed payload).
(define (unwind-to target find-again proceed)
  (let ((winder (winder-above target)))
    (if winder
        (leave-winder winder
                      (lambda (moved?) (unwind-to (if moved? (find-again) target) find-again proceed)))
        (%cut target proceed (%mark-payload target)))))

;; As `unwind-to`, for the innermost mark with a tag. (require tag) finds it or raises.
(define (unwind-to-tag tag require proceed)
  (out-of-line)
  (let ((top (%top-mark)))
    (if (eq? (%mark-tag top) tag)
        (%cut top proceed (%mark-payload top))
        (unwind-to (require tag) (lambda () (require tag)) proceed))))

;; Captures up to the mark and cuts it, running winders, and calls (proceed slices).
(define (capture-and-unwind-to target find-again proceed)
  (out-of-line)
  (if (winder-above target)
      (capture-to target
                  (lambda (slices)
                    (unwind-to (find-again) find-again (lambda (payload) (proceed slices)))))
      (suspend-to target proceed)))

;; Runs every cleanup in sight, and then the thunk, whatever those cleanups do. Each runs inside a
;; relay, a winder that goes on with the rest, so none can escape. What one raises goes to `complain`.
(define (unwind-for-good complain thunk)
  (out-of-line)
  (define (go-on)
    (let ((mark (find-mark winder-tag)))
      (if mark (%cut mark leave (%mark-payload mark)) (thunk))))
  (define (leave winder)
    (if (eq? (winder-kind winder) 'relay)
        ((winder-after winder))
        (with-mark winder-tag (make-winder do-nothing go-on 'relay)
          (with-mark handler-tag (lambda (object) (complain object) (go-on))
            ((winder-after winder))
            (go-on)))))
  (go-on))
