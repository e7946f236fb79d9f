;;; Continuation marks, as in Racket. Each is a binding: see `bindings.scm`.

;; The tag of a continuation mark. Any object may be a key, so the key cannot be the tag itself. The
;; compiler takes a program that never reaches the type to have no such marks.
(define mark-key-type (%make-record-type 'mark-key '(key)))

(define-syntax mark-key? (syntax-rules () ((_ tag) (%record? tag mark-key-type))))
(define-syntax key-of (syntax-rules () ((_ tag) (%record-ref tag mark-key-type 0 'key-of))))

(define marks-matter
  (set! mark-key-hook
        (lambda (tag other)
          (and (mark-key? tag) (or (not other) (and (mark-key? other) (eq? (key-of tag) (key-of other))))))))

(define-syntax with-continuation-mark
  (syntax-rules ()
    ((_ key-form value-form body)
     (let* ((key key-form) (value value-form)) (with-binding (tag-for-key key) value body)))))

;; The top mark's tag if that has the key, so that a call in tail position can reuse the mark.
(define (tag-for-key key)
  (declare (inline))
  (needs marks-matter)
  (let ((tag (%mark-tag (%top-mark)))) (if (has-key? tag key) tag (%record mark-key-type key))))

(define-syntax has-key? (syntax-rules () ((_ tag key) (and (mark-key? tag) (eq? (key-of tag) key)))))

(define call-with-immediate-continuation-mark
  (case-lambda
    ((key procedure) (call-with-immediate-continuation-mark key procedure #f))
    ((key procedure default)
     (check-procedures 'call-with-immediate-continuation-mark procedure)
     (call-with-own-place (lambda (own)
                            (let search ((place (place-in-same-frame own)))
                              (cond ((not (and place (part-of-frame? (place-tag place)))) default)
                                    ((has-key? (place-tag place) key) (place-payload place))
                                    (else (search (place-in-same-frame place))))))
                          procedure))))

;;; The first mark for a key, without making a set

(define continuation-mark-set-first
  (case-lambda
    ((set key) (first-mark set key #f default-tag))
    ((set key default) (first-mark set key default default-tag))
    ((set key default tag) (first-mark set key default (checked-tag 'continuation-mark-set-first tag)))))

(define (first-mark set key default prompt)
  (declare (inline))
  (let ((top (%top-mark)))
    (cond (set (first-in-set set key default prompt))
          ((has-key? (%mark-tag top) key) (%mark-payload top))
          (else (near-mark key default prompt)))))

(define (near-mark key default prompt)
  (out-of-line)
  (let near ((mark (%top-mark)) (room (most-marks-passed)))
    (let ((tag (%mark-tag mark)))
      (cond ((has-key? tag key) (%mark-payload mark))
            ((eq? tag prompt) default)
            ((or (eq? room 0) (%bundle-tag? tag) (eq? tag (hiding-tag)) (no-mark? (%mark-previous mark)))
             (far-mark key default prompt))
            (else (near (%mark-previous mark) (%fixnum+ room -1)))))))

;; Passing so many costs about as much as leaving an answer in a cache.
(define-syntax most-marks-passed (syntax-rules () ((_) 16)))

(define (far-mark key default prompt)
  (out-of-line)
  (let ((place (find-selected (lambda (tag payload question)
                                (or (has-key? tag (car question)) (eq? tag (cdr question))))
                              (question-about key prompt))))
    (cond ((not place) (no-prompt prompt))
          ((eq? (place-tag place) prompt) default)
          (else (place-payload place)))))

;; The caches need one object for a key and a prompt tag. These are the pairs that were last used for that.
(define questions '())

(define (question-about key prompt)
  (let search ((rest questions) (room 32))
    (cond ((or (null? rest) (eq? room 0))
           (set! questions (cons (cons key prompt) (if (null? rest) questions '())))
           (car questions))
          ((and (eq? (caar rest) key) (eq? (cdar rest) prompt)) (car rest))
          (else (search (cdr rest) (%fixnum+ room -1))))))

;;; Sets. One has a list of items, innermost first, and the tag of the prompt where it ends. An item is
;;; a pair of a mark's tag and its value. One that is no continuation mark ends a frame.

(define mark-set-type (%make-record-type 'continuation-mark-set #f))

(define (continuation-mark-set? object) (%record? object mark-set-type))

(define (item-onto tag payload in-tail? below)
  (needs marks-matter)
  (if (part-of-frame? tag)
      (let ((below (if in-tail? below (cons '(#f . #f) below))))
        (if (mark-key? tag) (cons (cons tag payload) below) below))
      (cons (cons tag #f) below)))

;; Each mark keeps its items in its cache, so a recursion that asks at every level is linear.
(define items-key (list 'items))

(define (items-from place)
  (out-of-line)
  (define (gather)
    (let ((below (place-below place)) (tag (place-tag place)))
      (if (no-mark? below)
          '()
          (item-onto tag (place-payload place) (place-in-same-frame place) (items-from below)))))
  (if (or (pair? place) (%bundle-tag? (%mark-tag place)))
      (gather)
      (finding-value (recall (known (%mark-cache place) items-key)
                       known
                       (let ((items (gather))) (remember! place items-key #f items))))))

(define (items-of who continuation)
  (if (escape? continuation)
      (items-from (escape-mark continuation))
      (do ((slices (unbundle-all (slices-of who continuation)) (cdr slices))
           (in-tail? #f (eq? (slice-frames (car slices)) (no-frames)))
           (items '() (item-onto (slice-tag (car slices)) (slice-payload (car slices)) in-tail? items)))
          ((null? slices) items))))

(define current-continuation-marks
  (case-lambda
    (() (%record mark-set-type (items-from (top-place)) default-tag))
    ((tag)
     (prompt-mark (checked-tag 'current-continuation-marks tag))
     (%record mark-set-type (items-from (top-place)) tag))))

(define continuation-marks
  (case-lambda
    ((continuation) (continuation-marks continuation default-tag))
    ((continuation tag)
     (let ((items (if continuation (items-of 'continuation-marks continuation) '())))
       (unless (or (eq? (checked-tag 'continuation-marks tag) default-tag)
                   (not continuation)
                   (assq tag items))
         (no-prompt tag))
       (%record mark-set-type items tag)))))

;; The items from the first for the key on, or #f if one of the two prompts comes first.
(define (items-with-key items key end prompt)
  (cond ((or (null? items) (eq? (caar items) end) (eq? (caar items) prompt)) #f)
        ((has-key? (caar items) key) items)
        (else (items-with-key (cdr items) key end prompt))))

(define (after-frame items)
  (if (and (pair? items) (mark-key? (caar items))) (after-frame (cdr items)) items))

(define-syntax open-set
  (syntax-rules ()
    ((_ (who set) (items end) body)
     (if (continuation-mark-set? set)
         (let ((items (%record-ref set mark-set-type 0 who)) (end (%record-ref set mark-set-type 1 who)))
           body)
         (expected who "a continuation mark set" set)))))

(define (first-in-set set key default prompt)
  (out-of-line)
  (open-set ('continuation-mark-set-first set) (items end)
    (let ((found (items-with-key items key end prompt))) (if found (cdar found) default))))

(define continuation-mark-set->list
  (case-lambda
    ((set key) (continuation-mark-set->list set key default-tag))
    ((set key tag)
     (let* ((prompt (checked-tag 'continuation-mark-set->list tag))
            (set (or set (current-continuation-marks prompt))))
       (open-set ('continuation-mark-set->list set) (items end)
         (let gather ((items items))
           (let ((found (items-with-key items key end prompt)))
             (if found (cons (cdar found) (gather (after-frame found))) '()))))))))

;; For each frame that has any of the keys, a vector of their values.
(define continuation-mark-set->list*
  (case-lambda
    ((set keys) (continuation-mark-set->list* set keys #f))
    ((set keys default) (continuation-mark-set->list* set keys default default-tag))
    ((set keys default tag)
     (let* ((who 'continuation-mark-set->list*)
            (prompt (checked-tag who tag))
            (keys (checked-list who keys))
            (set (or set (current-continuation-marks prompt))))
       (define (any-found? found) (and (pair? found) (or (car found) (any-found? (cdr found)))))
       (define (value-of item) (if item (cdr item) default))
       (open-set (who set) (items end)
         (let gather ((items items))
           (define (in-frame key)
             (let search ((items items))
               (cond ((not (and (pair? items) (mark-key? (caar items)))) #f)
                     ((has-key? (caar items) key) (car items))
                     (else (search (cdr items))))))
           (cond ((or (null? items) (eq? (caar items) end) (eq? (caar items) prompt)) '())
                 ((not (mark-key? (caar items))) (gather (cdr items)))
                 (else (let ((found (map in-frame keys)) (outer (after-frame items)))
                         (if (any-found? found)
                             (cons (list->vector (map value-of found)) (gather outer))
                             (gather outer)))))))))))
