;; An incremental build. A rule asks for its inputs by an effect, whose handler records them and brings them up to date.
(define-effect (query target))
(define-effect (warn! module code))

(define-record-type target (make-target rule result inputs changed checked) target?
  (rule target-rule) (result target-result set-target-result!) (inputs target-inputs set-target-inputs!)
  (changed target-changed set-target-changed!) (checked target-checked set-target-checked!))
(define-record-type failure (make-failure module) failure? (module failure-module))

(define revision 0)
(define (rule thunk) (make-target thunk #f '() -1 -1))

(define (store! target result)
  (unless (eqv? result (target-result target))
    (set-target-result! target result)
    (set-target-changed! target revision)))

(define (execute! target)
  (let ((inputs '()))
    (store! target (handle (guard (e ((failure? e) e)) ((target-rule target)))
                     ((query input) k (set! inputs (cons input inputs)) (k (refresh! input)))))
    (set-target-inputs! target (reverse inputs))))

(define (changed-since? time inputs)
  (and (pair? inputs)
       (begin (refresh! (car inputs))
              (or (> (target-changed (car inputs)) time) (changed-since? time (cdr inputs))))))

;; A source is a target with no rule. A failure is remembered like any other result.
(define (refresh! target)
  (let ((checked (target-checked target)))
    (when (and (target-rule target) (< checked revision))
      (when (or (< checked 0) (changed-since? checked (target-inputs target))) (execute! target))
      (set-target-checked! target revision))
    (target-result target)))

(define (need target) (let ((result (query target))) (if (failure? result) (raise result) result)))

(define seed 1)
(define (random-below n) (set! seed (modulo (* seed 48271) 2147483647)) (remainder seed n))
(define (mix a b) (modulo (+ (* a 31) b) 1000000007))
(define (digest f start items) (if (null? items) start (digest f (mix start (f (car items))) (cdr items))))

(define current-module (make-parameter #f))
(define compilations 0)
(define (compiling module thunk)
  (dynamic-wind (lambda () #f)
                (lambda () (parameterize ((current-module module)) (thunk)))
                (lambda () (set! compilations (+ compilations 1)))))
(define (lint code)
  (cond ((= 0 (remainder code 101)) (raise (make-failure (current-module))))
        ((= 0 (remainder code 7)) (warn! (current-module) code)))
  code)

;; A module's text is a number, which also decides the earlier modules that it imports.
(define size 60)
(define (for-modules f) (do ((v (make-vector size)) (i 0 (+ i 1))) ((= i size) v) (vector-set! v i (f i))))
(define (imports i tree) (if (= i 0) '() (map (lambda (d) (remainder (quotient tree d) i)) '(1 7 61 433))))
(define sources (for-modules (lambda (i) (make-target #f (random-below 1000000) '() 0 0))))
(define (parse i) (compiling i (lambda () (lint (quotient (need (vector-ref sources i)) 10)))))
(define trees (for-modules (lambda (i) (rule (lambda () (parse i))))))

;; A module that does not parse exports nothing, so that its importers can still be checked.
(define (exports i)
  (guard (e ((failure? e) 0))
    (let ((tree (need (vector-ref trees i))))
      (remainder (digest (lambda (j) (need (vector-ref interfaces j))) tree (imports i tree)) 1000))))
(define interfaces (for-modules (lambda (i) (rule (lambda () (exports i))))))

(define (generate i)
  (let* ((tree (need (vector-ref trees i))) (link (lambda (j) (lint (+ tree (need (vector-ref interfaces j)))))))
    (compiling i (lambda () (digest link tree (imports i tree))))))
(define objects (vector->list (for-modules (lambda (i) (rule (lambda () (generate i)))))))

;; Like `make -k`, this keeps going past an object that fails.
(define (try-object object) (guard (e ((failure? e) (failure-module e))) (need object)))
(define everything (rule (lambda () (digest try-object 0 objects))))

(define (run n)
  (let ((products 0) (warnings 0))
    (handle (do ((i 0 (+ i 1))) ((= i n))
              (set! revision (+ revision 1))
              (do ((edit 0 (+ edit 1))) ((= edit 3))
                (let ((source (vector-ref sources (random-below size)))) (store! source (random-below 1000000))))
              (set! products (mix products (refresh! everything))))
      ((warn! module code) k (set! warnings (mix warnings (+ module code))) (k #f)))
    (+ products warnings compilations)))

(print (run (string->number (cadr (command-line)))))
