;;; Finding a mark, in a time that does not depend on how many others lie above it.
;;;
;;; A search first looks at a few marks. If that does not settle it, it leaves its answer in the cache
;;; of the mark where it began, and also half way to the answer, since the first mark may soon be
;;; popped. What lies below a mark never changes, so a cache is never stale. The nodes of a bundle
;;; have caches too. Those speak only of the bundle, so they stay right wherever it is resumed.

;;; Caches

;; A cache is () or a chain of findings. `place` is #f if no mark matched, and `value` is the mark's
;; payload, or what was selected from that. In the cache of a node, `place` is a node or the base.
(define-syntax finding-key (syntax-rules () ((_ finding) (%element finding 0))))
(define-syntax finding-place (syntax-rules () ((_ finding) (%element finding 1))))
(define-syntax finding-value (syntax-rules () ((_ finding) (%element finding 2))))
(define-syntax finding-next (syntax-rules () ((_ finding) (%element finding 3))))

;; Evaluates `hit` with `finding` bound to the one for `key`, or else `miss`.
(define-syntax recall
  (syntax-rules ()
    ((_ (finding cache key) hit miss)
     (let scan ((finding cache))
       (cond ((null? finding) miss)
             ((eq? (finding-key finding) key) hit)
             (else (scan (finding-next finding))))))))

;; A program can make new keys for ever, so a full cache starts afresh.
(define (with-finding key place value cache)
  (declare (inline))
  (let measure ((rest cache) (room 32))
    (if (or (null? rest) (eq? room 0))
        (vector key place value (if (null? rest) cache '()))
        (measure (finding-next rest) (%fixnum+ room -1)))))

(define (remember! mark key place value)
  (out-of-line)
  (let ((finding (with-finding key place value (%mark-cache mark))))
    (%set-mark-cache! mark finding)
    finding))

(define (remember-in-node! node key place value)
  (out-of-line)
  (let ((finding (with-finding key place value (if (procedure? node) '() (%node-cache node)))))
    (unless (procedure? node) (%set-node-cache! node finding))
    finding))

;; The place of what a finding in a node's cache stands for.
(define (place-in-bundle mark finding)
  (declare (inline))
  (let ((node (finding-place finding))) (if (procedure? node) mark (cons mark node))))

;;; The short search

(define-syntax near-distance (syntax-rules () ((_) 6)))

;; Looks at a few marks from the address `start`, and at their caches. Evaluates `found` with
;; `place` and `value` bound if that answers the question, and otherwise `far`. At a mark with the
;; tag, (select payload yes no) goes on with (yes value) or with (no). If `found` and `far` make only
;; tail calls, the search is one loop with no frame.
(define-syntax search-near
  (syntax-rules ()
    ((_ (start key tag select) ((place value) found) far)
     (let ()
       (define (finish place value) found)
       (define (give-up) (out-of-line) far)
       (define (below mark room)
         (out-of-line)
         (cond ((eq? room 0) (give-up))
               ((no-mark? (%mark-previous mark)) (give-up))
               (else (examine (%mark-previous mark) (%fixnum+ room -1)))))
       (define (examine mark room)
         (out-of-line)
         (if (eq? (%mark-tag mark) tag)
             (select (%mark-payload mark)
                     (lambda (selected) (finish mark selected))
                     (lambda () (pass mark room)))
             (pass mark room)))
       (define (pass mark room)
         (out-of-line)
         (recall (known (%mark-cache mark) key)
           (finish (finding-place known) (finding-value known))
           (cond ((%bundle-tag? (%mark-tag mark))
                  (recall (known (%node-cache (%mark-payload mark)) key)
                    (if (finding-place known)
                        (finish (place-in-bundle mark known) (finding-value known))
                        (below mark room))
                    (give-up)))
                 ((not (eq? (%mark-tag mark) (hiding-tag))) (below mark room))
                 ((pair? (%mark-payload mark)) (give-up))
                 (else (below (%mark-payload mark) room)))))
       (examine start (near-distance))))))

(define-syntax any-payload (syntax-rules () ((_ payload yes no) (yes payload))))

;;; The whole search

;; A mark matches if it has the tag, and if (select tag payload wanted) is true. Either `tag` or
;; `select` may be #f, to leave out its test.
(define-syntax if-matching
  (syntax-rules ()
    ((_ (value mark-tag payload) (tag select wanted) yes no)
     (let* ((has-tag? (or (eq? mark-tag tag) (not tag)))
            (value (if (and select has-tag?) ((%known-procedure select) mark-tag payload wanted) payload)))
       (if (and has-tag? (or value (not select))) yes no)))))

;; Searches from the newest mark at the address `start`, whose cache lacks `key`, and gives a
;; finding. `key` stands for the whole question. If `select` is given and finds nothing, the result
;; is #f, and no mark remembers that.
(define (search-marks start key tag select wanted)
  (out-of-line)
  (define (found place value distance)
    (when (> distance (near-distance))
      (%seldom)
      (%count-search distance)
      (remember! (mark-after start (quotient distance 2)) key place value))
    (remember! start key place value))
  (define (examine mark distance)
    (let ((mark-tag (%mark-tag mark)) (payload (%mark-payload mark)))
      (cond ((%bundle-tag? mark-tag) (in-bundle mark payload distance))
            ((not (eq? mark-tag (hiding-tag)))
             (if-matching (value mark-tag payload) (tag select wanted)
               (found mark value distance)
               (below mark distance)))
            ((pair? payload) (in-bundle (car payload) (%node-next (cdr payload)) distance))
            (else (below payload distance)))))
  (define (in-bundle mark node distance)
    (let ((finding ((%if-reached search-nodes) node key tag select wanted)))
      (if (finding-place finding)
          (found (place-in-bundle mark finding) (finding-value finding) distance)
          (below mark distance))))
  (define (below mark distance)
    (let ((mark (%mark-previous mark)) (distance (%fixnum+ distance 1)))
      (if (no-mark? mark)
          (and (not select) (found #f #f distance))
          (recall (known (%mark-cache mark) key)
            (found (finding-place known) (finding-value known) distance)
            (examine mark distance)))))
  (examine start 0))

;; The address that `search-marks` reaches after so many steps.
(define (mark-after mark steps)
  (seldom-called)
  (cond ((eq? steps 0) mark)
        ((eq? (%mark-tag mark) (hiding-tag))
         (mark-after (%mark-previous (place-address (%mark-payload mark))) (%fixnum+ steps -1)))
        (else (mark-after (%mark-previous mark) (%fixnum+ steps -1)))))

;; Searches a bundle from `start`, which is a node or the base, and gives a finding.
(define (search-nodes start key tag select wanted)
  (out-of-line)
  (define (found place value distance)
    (when (> distance (near-distance))
      (%seldom)
      (%count-search distance)
      (do ((node start (%node-next node)) (steps (quotient distance 2) (%fixnum+ steps -1)))
          ((eq? steps 0) (remember-in-node! node key place value))))
    (remember-in-node! start key place value))
  (let search ((node start) (distance 0))
    (if (procedure? node)
        (if-matching (value (slice-tag node) (slice-payload node)) (tag select wanted)
          (found node value distance)
          (found #f #f distance))
        (recall (known (%node-cache node) key)
          (if (eq? node start) known (found (finding-place known) (finding-value known) distance))
          (if-matching (value (%node-tag node) (%node-payload node)) (tag select wanted)
            (found node value distance)
            (search (%node-next node) (%fixnum+ distance 1)))))))

;;; By tag

;; The place of the innermost mark with this tag, or #f.
(define (find-mark tag)
  (let ((top (%top-mark)))
    (if (eq? (%mark-tag top) tag) top (find-mark-from top tag))))

(define (find-mark-from start tag)
  (out-of-line)
  (search-near (start tag tag any-payload)
    ((place payload) place)
    (find-far-mark start tag)))

(define (find-far-mark start tag)
  (out-of-line)
  (finding-place (search-marks start tag tag #f #f)))

;; The same, among the marks below a place.
(define (find-mark-below place tag)
  (out-of-line)
  (let ((finding (and (pair? place)
                      ((%if-reached search-nodes) (%node-next (cdr place)) tag tag #f #f))))
    (if (and finding (finding-place finding))
        (place-in-bundle (car place) finding)
        (find-mark-from (%mark-previous (place-address place)) tag))))

;; The place of the innermost mark for which (select tag payload question) is true, or #f. `question`
;; is the key in the caches.
(define (find-selected select question)
  (out-of-line)
  (let* ((top (%top-mark))
         (finding (recall (known (%mark-cache top) question)
                    known
                    (search-marks top question #f select question))))
    (and finding (finding-place finding))))

;;; With no cache

;; The innermost place that passes the test, or #f.
(define (find-place wanted?)
  (out-of-line)
  (let search ((place (top-place)))
    (cond ((no-mark? place) #f)
          ((wanted? place) place)
          (else (search (place-below place))))))

(define (find-payload payload) (find-place (lambda (place) (eq? (place-payload place) payload))))

;; Gives a procedure that finds a mark again after a capture may have changed its place. `payload`
;; must be unique to that mark and to the copies that resuming makes. `what` names the mark in an
;; error.
(define (payload-finder payload what)
  (out-of-line)
  (lambda () (or (find-payload payload) (mark-is-gone what))))

(define (mark-is-gone what)
  (seldom-called)
  (violation (string-append what " is no longer in the continuation")))
