;;; Marks: all that the control operators know of the stack.
;;;
;;; The primitives deal with one mark at a time. `asm/` has their pictures.
;;;
;;;   (%call-marked tag payload frames thunk)   push a mark with `frames` above it; call the thunk
;;;   (%call-merged tag payload frames thunk)   the same, but in a mark's tail position reuse it
;;;   (%suspend procedure x)     cut the top mark; call (procedure slice x), where the slice holds it
;;;   (%freeze procedure x)      call (procedure frames x), with the frames above the top mark
;;;   (%snapshot procedure detour)   call (procedure jump), where the jump holds those frames
;;;   (%cut mark procedure x)    drop the mark and all above it; call (procedure x)
;;;   (%escape mark packed)      drop the mark and all above it; return the values
;;;   (%return-into mark frames packed)  put the frames in place of all above the mark, and return
;;;   (%replace mark tag payload frames procedure x)   the same, but change the mark too, and call
;;;   (%mark-in-tail? mark)      whether no frame lies between the mark and the one before
;;;
;;; A mark is known by its address, which is valid until the next capture. The `previous` field of
;;; the oldest mark is 0. Some tags are special:
;;;
;;;   #f    delimits nothing; the mark only joins captured frames to the frames below it
;;;   #t    begins a stack segment; any call may push such a mark, and `%suspend` and `%freeze`
;;;         see through it
;;;   ()    a hiding mark. Its payload is the place of an older mark, and searches skip that mark and
;;;         all marks in between, as if they had been suspended. Exactly one value must be returned
;;;         to it
;;;   (%bundle-tag)   a bundle, which stands for several captured marks. See `slices.scm`

;; For a slow path, which is not worth copying into its callers.
(define-syntax out-of-line (syntax-rules () ((_) (declare (inline #f)))))

;; For a procedure that hardly ever runs. It is compiled for size, so that compiling it adds little
;; to the time that a program takes to start.
(define-syntax seldom-called (syntax-rules () ((_) (begin (out-of-line) (%seldom)))))

;; Only the definitions that a program reaches are compiled and run. `(needs name)` mentions `name`
;; for no other purpose than to have its definition included. `(%if-reached name)` does the opposite,
;; on a path that is taken only if some other code has run that needs `name`.
(define-syntax needs (syntax-rules () ((_ name) name)))

(define-syntax no-frames (syntax-rules () ((_) 0)))
(define-syntax no-mark? (syntax-rules () ((_ mark) (eq? mark 0))))

(define-syntax with-mark
  (syntax-rules ()
    ((_ tag payload body ...) (%call-marked tag payload (no-frames) (lambda () body ...)))))

;; For a mark that neither handles an operation nor delimits a continuation. Code above it can stay
;; specialised to the handlers below it.
(define-syntax with-passive-mark
  (syntax-rules ()
    ((_ tag payload body ...) (call-with-passive-mark tag payload (lambda () body ...)))))

(define (call-with-passive-mark tag payload thunk) (%call-marked tag payload (no-frames) thunk))

(define-syntax hiding-tag (syntax-rules () ((_) '())))

;; Evaluates `form` above a hiding mark that hides `place` and every newer mark. In tail position of
;; another hiding mark, that mark is reused with `place` as its payload, so loops run in constant
;; space. Nothing comes back into view: `place` was visible, so it is older than all that was hidden
;; before.
(define-syntax with-hidden
  (syntax-rules () ((_ place form) (%call-merged (hiding-tag) place (no-frames) (lambda () form)))))

(define-syntax slice-tag (syntax-rules () ((_ slice) (%captured slice 0))))
(define-syntax slice-payload (syntax-rules () ((_ slice) (%captured slice 1))))
(define-syntax slice-frames (syntax-rules () ((_ slice) (%captured slice 2))))

(define (wrapper-of? label object) (and (%wrapper? object) (eq? (%captured object 1) label)))
(define (wrapper-data wrapper) (%captured wrapper 2))

;; The top mark, apart from those that begin segments.
(define (innermost-mark)
  (let skip ((mark (%top-mark)))
    (if (eq? (%mark-tag mark) #t) (skip (%mark-previous mark)) mark)))

;;; Places. To a program, a mark in a bundle is a mark like any other. Its place is a pair of the
;;; bundle's address and its node. The place of a bundle's base, or of a mark in no bundle, is just
;;; the address. A place is valid for as long as an address is. A pause is a capture too, and may come
;;; at any call that a macro writes into the user's code, so such a call is never given a place.

;; The newest of the marks that lie at this address.
(define-syntax place-at
  (syntax-rules ()
    ((_ form)
     (let ((mark form))
       (if (%bundle-tag? (%mark-tag mark)) (cons mark (%mark-payload mark)) mark)))))

(define (top-place) (out-of-line) (place-at (%top-mark)))
(define (innermost-place) (place-at (innermost-mark)))

(define-syntax place-address (syntax-rules () ((_ place) (if (pair? place) (car place) place))))

(define-syntax place-field
  (syntax-rules ()
    ((_ place of-node of-slice of-mark)
     (cond ((pair? place) (of-node (cdr place)))
           ((%bundle-tag? (%mark-tag place)) (of-slice (%node-base (%mark-payload place))))
           (else (of-mark place))))))

(define (place-tag place) (declare (inline)) (place-field place %node-tag slice-tag %mark-tag))
(define (place-payload place)
  (declare (inline))
  (place-field place %node-payload slice-payload %mark-payload))

(define (same-place? a b)
  (declare (inline))
  (or (eq? a b) (and (pair? a) (pair? b) (eq? (car a) (car b)) (eq? (cdr a) (cdr b)))))

;; The next place that the program can see, or 0 after the oldest.
(define (place-below place)
  (cond ((pair? place)
         (let ((next (%node-next (cdr place))))
           (if (procedure? next) (car place) (cons (car place) next))))
        ((eq? (%mark-tag place) (hiding-tag)) (place-below (%mark-payload place)))
        ((no-mark? (%mark-previous place)) 0)
        (else (place-at (%mark-previous place)))))

;; Drops the mark at a place and all above it, and calls (proceed x).
(define (cut-to place proceed x)
  (declare (inline))
  (if (pair? place) (cut-in-bundle (car place) (cdr place) proceed x) (%cut place proceed x)))

(define (cut-innermost proceed x) (declare (inline)) (cut-to (innermost-place) proceed x))

(define (cut-in-bundle mark node proceed x)
  (out-of-line)
  (let ((next (%node-next node)) (frames (%node-frames node)))
    (if (procedure? next)
        (%replace mark (slice-tag next) (slice-payload next) frames proceed x)
        (%replace mark (%bundle-tag) next frames proceed x))))
