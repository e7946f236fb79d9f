;;; `parallel-map`. Every worker gets the procedure and all the items, from one parcel, so that what they
;;; share stays shared. It then takes ranges of them from a channel, for as long as there are any.

(define (parallel-map procedure items)
  (check-procedures 'parallel-map procedure)
  (unless (list? items) (expected 'parallel-map "a list" items))
  (if (null? items)
      '()
      (let* ((items (list->vector items))
             (count (min (processor-count) (vector-length items)))
             (ranges (ranges-for count (vector-length items))))
        (gather-results (start-workers 'parallel-map count map-ranges (list procedure items ranges))
                        (make-vector (vector-length items) #f)))))

;; They shrink towards the end, so that the workers finish together.
(define (ranges-for workers length)
  (let ((ranges (make-shared-channel length)))
    (let cut ((start 0))
      (when (< start length)
        (let ((end (+ start (max 1 (quotient (- length start) (* 8 workers))))))
          (put-shared ranges (cons start end))
          (cut end))))
    (close-shared ranges)
    ranges))

;; Gives a list with an element for each range: its end, and then its results from the last.
(define (map-ranges procedure items ranges)
  (let next-range ((done '()))
    (let ((range (get-shared ranges)))
      (if (eof-object? range)
          done
          (do ((index (car range) (+ index 1))
               (results '() (cons (procedure (vector-ref items index)) results)))
              ((= index (cdr range)) (next-range (cons (cons index results) done))))))))

(define (gather-results handles results)
  (define keepers (map (lambda (handle) (start-keeper handle values)) handles))
  (define (store! range)
    (do ((rest (cdr range) (cdr rest)) (index (- (car range) 1) (- index 1))) ((null? rest))
      (vector-set! results index (car rest))))
  (unwind-protect
      (let gather ((running keepers))
        (unless (null? running)
          (let ((keeper (apply sync running)))
            (for-each store! ((join keeper)))
            (gather (remq keeper running)))))
    (for-each (lambda (handle) (%stop-worker handle)) handles)
    (for-each sync keepers))
  (vector->list results))

(define (remq item items) (if (eq? item (car items)) (cdr items) (cons (car items) (remq item (cdr items)))))
