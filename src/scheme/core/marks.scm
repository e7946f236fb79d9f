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
;;; A mark is known by its address, which is good until the next capture. The oldest mark's previous
;;; is 0. Some tags are special:
;;;
;;;   #f    only joins frames to those below
;;;   #t    begins a stack segment; any call may push one, and `%suspend` and `%freeze` see through it
;;;   ()    hides the marks down to the one that is its payload, as if they had been suspended;
;;;         what returns to it must be one value

;; For a slow path, which is not worth copying into its callers.
(define-syntax out-of-line (syntax-rules () ((_) (declare (inline #f)))))

;; For one that hardly ever runs, and so should add little to the time that a program takes to start.
(define-syntax seldom-called (syntax-rules () ((_) (begin (out-of-line) (%seldom)))))

;; Only the definitions that a program reaches are compiled and run. This reaches one.
(define-syntax needs (syntax-rules () ((_ name) name)))

(define-syntax no-frames (syntax-rules () ((_) 0)))
(define-syntax no-mark? (syntax-rules () ((_ mark) (eq? mark 0))))

(define-syntax with-mark
  (syntax-rules ()
    ((_ tag payload body ...) (%call-marked tag payload (no-frames) (lambda () body ...)))))

(define-syntax hiding-tag (syntax-rules () ((_) '())))

;; Straight on top of another hiding mark, this hides more, so one mark serves both.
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

;; A long search leaves its answer in the top mark, and in the one half way, since the top may soon
;; be gone. What lies below a mark never changes, so a cache is never stale.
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

;; It makes no call and stays in the current segment, which the collector always scans.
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

;; A procedure that finds a mark again after a capture, by a payload that only its copies have.
(define (payload-finder payload what)
  (out-of-line)
  (lambda ()
    (let search ((mark (%top-mark)))
      (cond ((no-mark? mark) (violation (string-append what " is no longer in the continuation")))
            ((eq? (%mark-payload mark) payload) mark)
            (else (search (mark-below mark)))))))

;;; Slices of several marks, as lists with the outermost first

;; `host.scm` sets these once a host function has called back. Other programs never reach them.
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

;; A hiding mark holds an address, so no slice may keep it. This does the suspension that it stood
;; for, puts its frames back as a clause that will resume that, and calls the thunk on top.
(define (reveal slice thunk)
  (out-of-line)
  (suspend-to (slice-payload slice)
              (lambda (hidden)
                (let ((value (%call-marked revealed-tag #f (slice-frames slice) thunk)))
                  (if (departure? value)
                      ((departure-thunk value))
                      (reenter hidden #f (lambda () value)))))))

(define revealed-tag (list 'revealed))

;; What such a clause returns when it will not resume.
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

;;; Continuations. One slice is its own; any other is a wrapper that knows how to enter itself.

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
