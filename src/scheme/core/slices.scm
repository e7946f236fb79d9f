;;; Slices of several marks.
;;;
;;; A capture takes marks off the stack one by one, as a list of slices with the outermost first.
;;; They go back as one mark, a bundle. Its payload is a chain of nodes, one for each mark, which
;;; ends in the slice of the oldest, the base:
;;;
;;;   | handler   |       suspend, and resume       | bundle | --> [guard] --> [winder] --> base
;;;   | f1        |       ------------------>       | f3     |        |           |      [handler]
;;;   | winder    |                                                   f2          f1
;;;   | f2        |
;;;   | guard     |
;;;   | f3        |
;;;
;;; The marks then stay in the heap, as captured frames do, and a return pops them there. Nodes never
;;; change, so the next capture shares them, and pays only for the marks that are new.

;; Gives one slice for all of `slices`.
(define (bundle slices)
  (declare (inline))
  (if (null? (cdr slices)) (car slices) (bundle-onto (car slices) (cdr slices))))

(define (bundle-onto under slices)
  (out-of-line)
  (needs search-nodes)
  (if (null? slices)
      under
      (let* ((slice (car slices)) (tag (slice-tag slice)) (frames (slice-frames slice)))
        (bundle-onto
         (cond ((%bundle-tag? tag) (bundle-onto under (unbundle slice '())))
               ;; A mark that only joins frames is not needed unless it has some on both sides.
               ((and (not tag) (eq? frames (no-frames))) under)
               ;; Nor is a reset in tail position of another, which a loop could leave at each capture.
               ((and (eq? (slice-frames under) (no-frames))
                     (or (not tag) (and (eq? tag reset-tag) (eq? (newest-tag under) reset-tag))))
                (%slice (slice-tag under) (slice-payload under) frames))
               (else (%slice (%bundle-tag) (make-node tag (slice-payload slice) under) frames)))
         (cdr slices)))))

(define (newest-tag slice)
  (if (%bundle-tag? (slice-tag slice)) (%node-tag (slice-payload slice)) (slice-tag slice)))

(define (make-node tag payload under)
  (declare (inline))
  (let ((next (if (%bundle-tag? (slice-tag under)) (slice-payload under) under))
        (winders (slice-winders under)))
    (%node tag payload (slice-frames under) next (slice-base under)
           (if (eq? tag winder-tag) (wind-onto payload winders) winders)
           '())))

;; The slice of the oldest mark of a slice.
(define (slice-base slice)
  (declare (inline))
  (if (%bundle-tag? (slice-tag slice)) (%node-base (slice-payload slice)) slice))

;; These two split a bundle into the slice of its newest mark, and a slice of the others.
(define (bundle-top slice)
  (let ((node (slice-payload slice)))
    (%slice (%node-tag node) (%node-payload node) (slice-frames slice))))

(define (bundle-rest slice)
  (let* ((node (slice-payload slice)) (next (%node-next node)))
    (if (procedure? next) next (%slice (%bundle-tag) next (%node-frames node)))))

;; Puts a slice for each mark of `slice` in front of `inner`.
(define (unbundle slice inner)
  (out-of-line)
  (if (%bundle-tag? (slice-tag slice))
      (unbundle (bundle-rest slice) (cons (bundle-top slice) inner))
      (cons slice inner)))

(define (unbundle-all slices)
  (out-of-line)
  (if (null? slices) '() (unbundle (car slices) (unbundle-all (cdr slices)))))

;; As `unbundle`, for a bundle on the stack with `frames` above it, and only down to a place in it.
(define (unbundle-to place frames inner)
  (out-of-line)
  (let take ((slice (%slice (%bundle-tag) (%mark-payload (car place)) frames)) (inner inner))
    (let ((slices (cons (bundle-top slice) inner)))
      (if (eq? (slice-payload slice) (cdr place)) slices (take (bundle-rest slice) slices)))))

(define-syntax in-bundle-at?
  (syntax-rules () ((_ place mark) (and (pair? place) (eq? (car place) mark)))))

;;; Suspending

;; `host.scm` sets these hooks once a host function has called back, so other programs never compile
;; the checks. `crossing-hook` checks the host frames that are about to be captured, and
;; `resuming-hook` checks the host frames in slices that are about to be resumed.
(define crossing-hook #f)
(define resuming-hook #f)

;; Cuts the mark at a place and all above it, running no winder, and calls (proceed slices).
(define (suspend-to target proceed)
  (out-of-line)
  (when crossing-hook (crossing-hook target #f))
  (let take ((inner '()))
    (let ((mark (innermost-mark)))
      (cond ((eq? mark target)
             (%suspend (lambda (slice inner) (proceed (cons slice inner))) inner))
            ((in-bundle-at? target mark)
             (%freeze (lambda (frames inner) (cut-to target proceed (unbundle-to target frames inner)))
                      inner))
            ((eq? (%mark-tag mark) (hiding-tag))
             (%suspend (lambda (slice inner) (reveal slice (lambda () (take inner)))) inner))
            (else (%suspend (lambda (slice inner) (take (cons slice inner))) inner))))))

;; Lets a capture pass through a hiding mark, which has just been cut as `slice`. No continuation
;; may keep that slice, because its payload is the place of another mark.
;;
;; A hiding mark lets code, such as a direct clause (see `effects.scm`), run as if the hidden marks
;; had been suspended. So `reveal` really suspends them, puts the clause's frames back above an
;; ordinary mark, and calls the thunk on top to go on with the capture. When the clause returns a
;; value, the suspended marks are resumed with that value.
;;
;;   before                        after
;;   | handler        | <-.        | revealed mark  |     hidden = (handler ... operation)
;;   | operation      |   |        | clause         |
;;   | hiding mark    | --'        | thunk          |
;;   | clause         |
(define (reveal slice thunk)
  (out-of-line)
  (suspend-to (slice-payload slice)
              (lambda (hidden)
                (let ((value (%call-marked revealed-tag #f (slice-frames slice) thunk)))
                  (if (departure? value)
                      ((departure-thunk value))
                      (reenter (bundle hidden) (lambda () value)))))))

(define revealed-tag (list 'revealed))

;; What a revealed clause returns in place of a value when it does not resume its operation.
;; `reveal` then drops the suspended marks and calls the thunk.
(define-record-type departure (make-departure thunk) departure? (thunk departure-thunk))

;;; Resuming

;; Pushes a slice, running no winder, and calls the thunk on top of it.
(define (reenter slice thunk)
  (out-of-line)
  (if (slice-tag slice)
      (%call-marked (slice-tag slice) (slice-payload slice) (slice-frames slice) thunk)
      (join-frames (slice-frames slice) thunk)))

(define (join-frames frames thunk)
  (out-of-line)
  (if (eq? frames (no-frames)) (thunk) (%call-merged #f #f frames thunk)))

;; Pushes the slices, entering their winders, and calls the thunk on top of them.
(define (rewind slices thunk)
  (out-of-line)
  (cond ((null? slices) (thunk))
        ((not (any-winder? slices)) (reenter (bundle slices) thunk))
        (else (let enter ((slices (unbundle-all slices)))
                (if (null? slices)
                    (thunk)
                    (let ((slice (car slices)))
                      (when (eq? (slice-tag slice) winder-tag)
                        (call-winder-thunk (winder-before (slice-payload slice))))
                      (reenter slice (lambda () (enter (cdr slices))))))))))
