;;; Marks and slices: all that the control operators know of the stack.
;;;
;;; The primitives deal with one mark at a time. `asm/` has their pictures.
;;;
;;;   (%call-marked tag payload frames thunk)   push a mark with `frames` above it; call the thunk
;;;   (%call-merged tag payload frames thunk)   the same, but in a mark's tail position reuse it
;;;   (%suspend procedure x)     cut the top mark; call (procedure slice x), where the slice holds it
;;;   (%freeze procedure x)      call (procedure frames x), with the frames above the top mark
;;;   (%cut mark procedure x)    drop the mark and all above it; call (procedure x)
;;;   (%escape mark packed)      drop the mark and all above it; return the values
;;;   (%return-into mark frames packed)  put the frames in place of all above the mark, and return
;;;
;;; A mark is known by its address, which is valid until the next capture. The `previous` field of
;;; the oldest mark is 0. Some tags are special:
;;;
;;;   #f    delimits nothing; the mark only joins captured frames to the frames below it
;;;   #t    begins a stack segment; any call may push such a mark, and `%suspend` and `%freeze`
;;;         see through it
;;;   ()    a hiding mark. Its payload is an older mark, and searches skip that mark and all marks
;;;         in between, as if they had been suspended. Exactly one value must be returned to it

;; For a slow path, which is not worth copying into its callers.
(define-syntax out-of-line (syntax-rules () ((_) (declare (inline #f)))))

;; For a procedure that hardly ever runs. It is compiled for size, so that compiling it adds little
;; to the time that a program takes to start.
(define-syntax seldom-called (syntax-rules () ((_) (begin (out-of-line) (%seldom)))))

;; Only the definitions that a program reaches are compiled and run. `(needs name)` mentions `name`
;; for no other purpose than to have its definition included.
(define-syntax needs (syntax-rules () ((_ name) name)))

(define-syntax no-frames (syntax-rules () ((_) 0)))
(define-syntax no-mark? (syntax-rules () ((_ mark) (eq? mark 0))))

(define-syntax with-mark
  (syntax-rules ()
    ((_ tag payload body ...) (%call-marked tag payload (no-frames) (lambda () body ...)))))

(define-syntax hiding-tag (syntax-rules () ((_) '())))

;; Evaluates `form` above a hiding mark that hides `mark` and every newer mark. In tail position of
;; another hiding mark, that mark is reused with `mark` as its payload, so loops run in constant
;; space. Nothing comes back into view: `mark` was visible, so it is older than all that was hidden
;; before.
(define-syntax with-hidden
  (syntax-rules () ((_ mark form) (%call-merged (hiding-tag) mark (no-frames) (lambda () form)))))

;; The next mark that the program can see.
(define-syntax mark-below
  (syntax-rules ()
    ((_ mark) (%mark-previous (if (eq? (%mark-tag mark) (hiding-tag)) (%mark-payload mark) mark)))))

(define (slice-tag slice) (%captured slice 0))
(define (slice-payload slice) (%captured slice 1))
(define (slice-frames slice) (%captured slice 2))

(define (wrapper-of? label object) (and (%wrapper? object) (eq? (%captured object 1) label)))
(define (wrapper-data wrapper) (%captured wrapper 2))

(define (innermost-mark)
  (let skip ((mark (%top-mark)))
    (if (eq? (%mark-tag mark) #t) (skip (%mark-previous mark)) mark)))

;;; Finding a mark

;; The innermost mark with this tag, or #f.
(define (find-mark tag)
  (let ((top (%top-mark)))
    (if (eq? (%mark-tag top) tag) top (find-mark-from top tag #t))))

;; A long search caches its answer in the top mark, and also in the mark half way to the answer,
;; since the top mark may soon be popped. What lies below a mark never changes, so a cache is never
;; stale.
(define (find-mark-from start tag remember?)
  (out-of-line)
  (define (found mark distance)
    (when (and remember? (> distance 4)) (remember-mark! tag mark (quotient distance 2)))
    mark)
  (let search ((mark start) (distance 0))
    (cond ((no-mark? mark) (found #f distance))
          ((eq? (%mark-tag mark) tag) (found mark distance))
          (else
           (let consult ((cache (%mark-cache mark)))
             (cond ((null? cache) (search (mark-below mark) (%fixnum+ distance 1)))
                   ((eq? (car (car cache)) tag) (found (cdr (car cache)) distance))
                   (else (consult (cdr cache)))))))))

;; Writes the caches with no write barrier. That is safe because this procedure makes no call, which
;; could start a new segment, and writes only to the current segment, which every collection scans.
(define (remember-mark! tag answer half-way)
  (let ((entry (cons tag answer)))
    (let walk ((mark (%top-mark)) (steps 0))
      (let ((last? (or (eq? steps half-way)
                       (eq? (%mark-tag mark) #t)
                       (eq? (%mark-tag mark) (hiding-tag)))))
        (when (or last? (eq? steps 0))
          (let measure ((cache (%mark-cache mark)) (room 8))
            (cond ((eq? room 0) (%set-mark-cache! mark (list entry)))
                  ((null? cache) (%set-mark-cache! mark (cons entry (%mark-cache mark))))
                  (else (measure (cdr cache) (%fixnum+ room -1))))))
        (unless last? (walk (%mark-previous mark) (%fixnum+ steps 1)))))))

;; Gives a procedure that finds a mark again after a capture may have changed its address. `payload`
;; must be unique to that mark and to the copies that resuming makes. `what` names the mark in an
;; error.
(define (payload-finder payload what)
  (out-of-line)
  (lambda ()
    (let search ((mark (%top-mark)))
      (cond ((no-mark? mark) (violation (string-append what " is no longer in the continuation")))
            ((eq? (%mark-payload mark) payload) mark)
            (else (search (mark-below mark)))))))

;;; Slices of several marks, as lists with the outermost first

;; `host.scm` sets these hooks once a host function has called back, so other programs never compile
;; the checks. `crossing-hook` checks the host frames that are about to be captured, and
;; `resuming-hook` checks the host frames in slices that are about to be resumed.
(define crossing-hook #f)
(define resuming-hook #f)

;; Cuts the mark and all above it, running no winder, and calls (proceed slices).
(define (suspend-to target proceed)
  (out-of-line)
  (when crossing-hook (crossing-hook target #f))
  (let take ((inner '()))
    (let ((mark (innermost-mark)))
      (cond ((eq? mark target)
             (%suspend (lambda (slice inner) (proceed (cons slice inner))) inner))
            ((eq? (%mark-tag mark) (hiding-tag))
             (%suspend (lambda (slice inner) (reveal slice (lambda () (take inner)))) inner))
            (else (%suspend (lambda (slice inner) (take (cons slice inner))) inner))))))

;; Lets a capture pass through a hiding mark, which has just been cut as `slice`. No continuation
;; may keep that slice, because its payload is the address of another mark.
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
                      (reenter hidden #f (lambda () value)))))))

(define revealed-tag (list 'revealed))

;; What a revealed clause returns in place of a value when it does not resume its operation.
;; `reveal` then drops the suspended marks and calls the thunk.
(define-record-type departure (make-departure thunk) departure? (thunk departure-thunk))

;; Pushes the slices, and calls the thunk on top of them. With `winds?`, winders run as they go in.
(define (reenter slices winds? thunk)
  (if (null? slices)
      (thunk)
      (let* ((slice (car slices))
             (tag (slice-tag slice))
             (inside (lambda () (reenter (cdr slices) winds? thunk))))
        (when (and winds? (eq? tag winder-tag)) ((winder-before (slice-payload slice))))
        (if tag
            (%call-marked tag (slice-payload slice) (slice-frames slice) inside)
            (join-frames (slice-frames slice) inside)))))

(define (join-frames frames thunk)
  (out-of-line)
  (if (eq? frames (no-frames)) (thunk) (%call-merged #f #f frames thunk)))

;;; Continuations. A continuation of one slice is that slice itself. Any other is a wrapper, which
;;; holds the slices and a procedure that pushes them.

;; `enter` pushes the slices and calls a thunk on top.
(define (composable slices enter)
  (out-of-line)
  (%wrap (values-lambda (packed) (enter (lambda () (%unpack packed)))) 'continuation (cons enter slices)))

(define (continuation-with-mark slices winds?)
  (out-of-line)
  (if (null? (cdr slices))
      (car slices)
      (composable slices
                  (lambda (thunk)
                    (when resuming-hook (resuming-hook slices))
                    (reenter slices winds? thunk)))))

(define (continuation-without-mark slices)
  (out-of-line)
  (composable slices
              (lambda (thunk)
                (join-frames (slice-frames (car slices))
                             (lambda () (reenter (cdr slices) #t thunk))))))

(define (extendable? object) (or (%slice? object) (wrapper-of? 'continuation object)))

(define (continuation? object)
  (or (extendable? object) (wrapper-of? 'full-continuation object)))

(define (checked-extendable who object)
  (if (extendable? object) object (expected who "a delimited continuation" object)))

(define (discontinue continuation object)
  (out-of-line)
  (let ((thunk (lambda () (raise object))))
    (if (%slice? (checked-extendable 'discontinue continuation))
        (reenter (list continuation) #f thunk)
        ((car (wrapper-data continuation)) thunk))))

(define backtrace
  (case-lambda
    (() (%backtrace))
    ((continuation)
     (define (of-slices slices outer)
       (if (null? slices)
           outer
           (of-slices (cdr slices) (append (%backtrace (slice-frames (car slices))) outer))))
     (cond ((%slice? continuation) (of-slices (list continuation) '()))
           ((extendable? continuation) (of-slices (cdr (wrapper-data continuation)) '()))
           ((not (continuation? continuation)) (expected 'backtrace "a continuation" continuation))
           ((pair? (wrapper-data continuation)) (of-slices (wrapper-data continuation) '()))
           (else (%backtrace (wrapper-data continuation)))))))
