;;; Winders, and the cuts that run them.
;;;
;;; A winder is a mark whose payload is made once for each `dynamic-wind`. Marks are rebuilt by
;;; every `extend`, so that payload is the winder's only identity.

(define winder-tag (list 'winder))

;; The kind is one of:
;;
;;   #t            an `unwind-protect`. A `guard` that raises again does not re-enter it
;;   a host frame  the winder stands for that frame (see `host.scm`)
;;   barrier       see `barriers.scm`
;;   relay         made by `unwind-for-good`
;;   #f            any other winder
(define-record-type winder (make-winder before after kind) winder?
  (before winder-before) (after winder-after) (kind winder-kind))

(define (winder-once? winder) (eq? (winder-kind winder) #t))

;; Each node of a bundle has a chain of the winders from there down, or () if there are none.
(define-record-type winder-chain (make-chain winder count outer) chain?
  (winder chain-winder) (count chain-count) (outer chain-outer))

(define (count-winders chain) (if (null? chain) 0 (chain-count chain)))
(define (wind-onto winder chain) (make-chain winder (%fixnum+ (count-winders chain) 1) chain))

(define (slice-winders slice)
  (cond ((%bundle-tag? (slice-tag slice)) (%node-winders (slice-payload slice)))
        ((eq? (slice-tag slice) winder-tag) (wind-onto (slice-payload slice) '()))
        (else '())))

(define (any-winder? slices)
  (and (pair? slices) (or (not (null? (slice-winders (car slices)))) (any-winder? (cdr slices)))))

(define (do-nothing) #f)

;; The scheduler sets this hook, to know which threads are in the middle of a cleanup. The hook is
;; given a winder's `after` thunk, and must call it.
(define cleanup-hook #f)
(define (set-cleanup-hook! procedure) (set! cleanup-hook procedure))

(define-syntax clean-up
  (syntax-rules ()
    ((_ winder) (if cleanup-hook (cleanup-hook (winder-after winder)) ((winder-after winder))))))

;; Once a program uses preemption, a winder's thunks run above a mark, so that it can spare them.
(define winding-tag (list 'winding))
(define marks-winder-thunks? #f)
(define (mark-winder-thunks!) (needs call-as-winder-thunk) (set! marks-winder-thunks? #t))

(define-syntax call-winder-thunk
  (syntax-rules ()
    ((_ form)
     (let ((thunk form)) (if marks-winder-thunks? ((%if-reached call-as-winder-thunk) thunk) (thunk))))))

(define (call-as-winder-thunk thunk) (seldom-called) (with-mark winding-tag thunk (thunk)))

(define (winder-thunk-in-progress) (let ((place (find-mark winding-tag))) (and place (place-payload place))))

(define (wind before thunk after once?)
  (needs interruptions-matter)
  (unless (eq? before do-nothing) (call-winder-thunk before))
  ;; The payload is made after `before` returns. If a continuation makes `before` return twice, each
  ;; return then enters a distinct winder.
  (with-passive-mark winder-tag (make-winder before after once?)
    (let ((packed (%pack (thunk)))) (return-from-winder packed))))

;; This is a separate procedure so that it checks for interrupts before it cuts the winder.
;; Otherwise an interrupt that came during the body's last primitive would be raised after the cut,
;; and the cleanup would never run.
(define (return-from-winder packed)
  (out-of-line)
  (let ((place (innermost-place)))
    (cut-to place (lambda (winder) (clean-up winder) (%unpack packed)) (place-payload place))))

(define (dynamic-wind before thunk after)
  (check-procedures 'dynamic-wind before thunk after)
  (wind before thunk after #f))

(define-syntax unwind-protect
  (syntax-rules ()
    ((_ form cleanup ...)
     (wind do-nothing (lambda () form) (lambda () #f cleanup ...) #t))))

(define-syntax rewind-protect
  (syntax-rules ()
    ((_ setup form) (wind (lambda () setup) (lambda () form) do-nothing #f))))

;; The place of the innermost winder above a place, or #f.
(define (winder-above target)
  (declare (inline))
  (let ((top (%top-mark)))
    (and (not (and (eq? top target) (not (%bundle-tag? (%mark-tag top)))))
         (winder-between (top-place) target))))

;; The same, from the place `start` down.
(define (winder-between start target)
  (out-of-line)
  (let search ((place start))
    (cond ((same-place? place target) #f)
          ((and (pair? place) (null? (%node-winders (cdr place))))
           (and (not (eq? (car place) (place-address target))) (search (car place))))
          ((eq? (place-tag place) winder-tag) place)
          (else (search (place-below place))))))

(define (winder-of-kind-above wanted? target)
  (let search ((place (winder-above target)))
    (and place
         (if (wanted? (winder-kind (place-payload place)))
             place
             (search (winder-between (place-below place) target))))))

;; Cuts a winder, runs its `after` thunk, and calls (proceed moved?). `moved?` is true if the thunk
;; captured a continuation. The thunk may then have been resumed on another stack of marks, so the
;; caller must not use any place that it found earlier.
(define (leave-winder place proceed)
  (out-of-line)
  (cut-to place
          (lambda (winder)
            (let ((before (%capture-clock)))
              (clean-up winder)
              (proceed (not (eq? before (%capture-clock))))))
          (place-payload place)))

;; Cuts the mark and all above it, running winders, and calls (proceed payload).
(define (unwind-to target find-again proceed)
  (let ((winder (winder-above target)))
    (if winder
        (leave-winder winder
                      (lambda (moved?) (unwind-to (if moved? (find-again) target) find-again proceed)))
        (cut-to target proceed (place-payload target)))))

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
      (capture-composable target
                          (lambda (slices)
                            (unwind-to (innermost-mark) find-again (lambda (payload) (proceed slices)))))
      (suspend-to target proceed)))

;; Runs the cleanup of every visible winder, and then the thunk, whatever those cleanups do. Each
;; cleanup runs inside a relay: an extra winder whose own cleanup goes on with the remaining
;; winders. So a cleanup that tries to escape only continues the unwinding. An object that a cleanup
;; raises is passed to `complain`.
(define (unwind-for-good complain thunk)
  (out-of-line)
  (define (go-on)
    (let ((place (find-mark winder-tag)))
      (if place (cut-to place leave (place-payload place)) (thunk))))
  (define (leave winder)
    (if (eq? (winder-kind winder) 'relay)
        ((winder-after winder))
        (with-mark winder-tag (make-winder do-nothing go-on 'relay)
          (with-mark handler-tag (lambda (object) (complain object) (go-on))
            (call-winder-thunk (winder-after winder))
            (go-on)))))
  (begin-ending #f)
  (go-on))
