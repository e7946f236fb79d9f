;;; Finding a mark, in a time that does not depend on how many others lie above it.
;;;
;;; A search leaves its answer in the cache of the mark where it began. A long one also leaves it
;;; half way to the answer, since the first mark may soon be popped. What lies below a mark never
;;; changes, so a cache is never stale. The nodes of a bundle have caches too. Those speak only of
;;; the bundle, so they stay right wherever it is resumed.

;; A cache is () or a chain of findings. `place` is #f if no mark matched, and `value` is its payload
;; or what was selected from that. In the cache of a node, `place` is a node or the base.
(define finding-type (%make-record-type 'finding #f))

(define-syntax finding-field
  (syntax-rules ()
    ((_ finding index) (%record-ref (%known-record finding finding-type) finding-type index 'finding))))

(define-syntax finding-key (syntax-rules () ((_ finding) (finding-field finding 0))))
(define-syntax finding-place (syntax-rules () ((_ finding) (finding-field finding 1))))
(define-syntax finding-value (syntax-rules () ((_ finding) (finding-field finding 2))))
(define-syntax finding-next (syntax-rules () ((_ finding) (finding-field finding 3))))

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
        (%record finding-type key place value (if (null? rest) cache '()))
        (measure (finding-next rest) (%fixnum+ room -1)))))

(define-syntax long-search? (syntax-rules () ((_ distance) (> distance 2))))

;; A mark matches if it has the tag, and if (select payload wanted) is true. `select` may be #f, to
;; take any such mark.
(define-syntax if-matching
  (syntax-rules ()
    ((_ (value mark-tag payload) (tag select wanted) yes no)
     (let ((value (if (and select (eq? mark-tag tag)) ((%known-procedure select) payload wanted) payload)))
       (if (and (eq? mark-tag tag) (or value (not select))) yes no)))))

(define (remember! mark key place value)
  (out-of-line)
  (let ((finding (with-finding key place value (%mark-cache mark))))
    (%set-mark-cache! mark finding)
    finding))

;; Searches from the newest mark at the address `start`, whose cache lacks `key`, and gives a
;; finding. `key` stands for the whole question. If `select` is given and finds nothing, the result
;; is #f, and no mark remembers that.
(define (search-marks start key tag select wanted)
  (out-of-line)
  (define (found place value distance)
    (when (long-search? distance)
      (%seldom)
      (%count-search distance)
      (remember! (mark-after start (quotient distance 2)) key place value))
    (remember! start key place value))
  (define (examine mark distance)
    (let ((mark-tag (%mark-tag mark)) (payload (%mark-payload mark)))
      (cond ((bundle-tag? mark-tag)
             (recall (known (%node-cache payload) key)
               (after-bundle mark known distance)
               (in-bundle mark payload distance)))
            ((not (eq? mark-tag (hiding-tag)))
             (if-matching (value mark-tag payload) (tag select wanted)
               (found mark value distance)
               (below mark distance)))
            ((pair? payload) (in-bundle (car payload) (%node-next (cdr payload)) distance))
            (else (below payload distance)))))
  (define (in-bundle mark node distance)
    (after-bundle mark ((%if-reached search-nodes) node key tag select wanted) distance))
  (define (after-bundle mark finding distance)
    (let ((place (finding-place finding)))
      (if place
          (found (if (procedure? place) mark (cons mark place)) (finding-value finding) distance)
          (below mark distance))))
  (define (below mark distance)
    (let ((mark (%mark-previous mark)) (distance (%fixnum+ distance 1)))
      (if (no-mark? mark)
          (and (not select) (found #f #f distance))
          (recall (known (%mark-cache mark) key)
            (found (finding-place known) (finding-value known) distance)
            (examine mark distance)))))
  (examine start 0))

(define-syntax look-up
  (syntax-rules ()
    ((_ start key tag select wanted)
     (recall (known (%mark-cache start) key) known (search-marks start key tag select wanted)))))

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
    (when (long-search? distance)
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

(define (remember-in-node! node key place value)
  (out-of-line)
  (let ((finding (with-finding key place value (if (procedure? node) '() (%node-cache node)))))
    (unless (procedure? node) (%set-node-cache! node finding))
    finding))

;;; By tag

;; The place of the innermost mark with this tag, or #f.
(define (find-mark tag)
  (let ((top (%top-mark)))
    (if (eq? (%mark-tag top) tag) top (find-mark-from top tag))))

(define (find-mark-from start tag)
  (out-of-line)
  (recall (known (%mark-cache start) tag)
    (finding-place known)
    (recall-in-bundle (known start tag)
      (let ((place (finding-place known))) (if (procedure? place) start (cons start place)))
      (finding-place (search-marks start tag tag #f #f)))))

;; A bundle that has just been resumed has an empty cache, but its nodes may know where the tag is.
(define-syntax recall-in-bundle
  (syntax-rules ()
    ((_ (finding mark key) hit miss)
     (let ((otherwise (lambda () miss)))
       (recall (finding (if (bundle-tag? (%mark-tag mark)) (%node-cache (%mark-payload mark)) '()) key)
         (if (finding-place finding) hit (otherwise))
         (otherwise))))))

;; Gives a finding whose `place` says only whether there is such a mark.
(define-syntax look-up-value
  (syntax-rules ()
    ((_ start tag)
     (recall (known (%mark-cache start) tag)
       known
       (recall-in-bundle (known start tag) known (search-marks start tag tag #f #f))))))

;; The same, among the marks below a place.
(define (find-mark-below place tag)
  (out-of-line)
  (let ((inner (and (pair? place)
                    (finding-place ((%if-reached search-nodes) (%node-next (cdr place)) tag tag #f #f))))
        (address (place-address place)))
    (cond ((procedure? inner) address)
          (inner (cons address inner))
          (else (let ((previous (%mark-previous address)))
                  (if (eq? (%mark-tag previous) tag) previous (find-mark-from previous tag)))))))

;;; By payload

;; The place of the innermost mark with this payload, or #f. This search is not cached.
(define (find-payload payload)
  (out-of-line)
  (let search ((place (top-place)))
    (cond ((no-mark? place) #f)
          ((eq? (place-payload place) payload) place)
          (else (search (place-below place))))))

;; Gives a procedure that finds a mark again after a capture may have changed its place. `payload`
;; must be unique to that mark and to the copies that resuming makes. `what` names the mark in an
;; error.
(define (payload-finder payload what)
  (out-of-line)
  (lambda ()
    (or (find-payload payload)
        (violation (string-append what " is no longer in the continuation")))))
