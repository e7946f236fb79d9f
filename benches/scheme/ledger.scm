;; Accounts in a search tree, with nested transactions that roll back, triggers on each write, and cursors.
(define-effect (audit! key change))

(define-record-type node (make-node key value left right) node?
  (key node-key) (value node-value set-node-value!) (left node-left) (right node-right))
(define-record-type table (make-table root triggers) table? (root table-root) (triggers table-triggers))
(define-record-type transaction (make-transaction undo) transaction? (undo transaction-undo set-transaction-undo!))
(define-record-type overdraft (make-overdraft shortfall) overdraft? (shortfall overdraft-shortfall))

(define (build from to value)
  (and (< from to)
       (let ((key (quotient (+ from to) 2)))
         (make-node key value (build from key value) (build (+ key 1) to value)))))

(define (locate table key)
  (let search ((node (table-root table)))
    (cond ((not node) (raise 'no-such-account))
          ((< key (node-key node)) (search (node-left node)))
          ((> key (node-key node)) (search (node-right node)))
          (else node))))

;; Generates the pairs of a key and its value, for the keys from `low` to `high`.
(define (cursor table low high)
  (make-coroutine-generator
   (lambda (yield)
     (let walk ((node (table-root table)))
       (when node
         (let ((key (node-key node)))
           (when (< low key) (walk (node-left node)))
           (when (<= low key high) (yield (cons key (node-value node))))
           (when (< key high) (walk (node-right node)))))))))

(define current-transaction (make-parameter #f))
(define (remember! transaction entries)
  (set-transaction-undo! transaction (append entries (transaction-undo transaction))))

;; A commit hands the undo log to the enclosing transaction. Whatever is left on the way out is undone.
(define (atomically thunk)
  (let ((parent (current-transaction)) (this (make-transaction '())))
    (dynamic-wind
     (lambda () #f)
     (lambda ()
       (parameterize ((current-transaction this)) (thunk))
       (when parent (remember! parent (transaction-undo this)))
       (set-transaction-undo! this '()))
     (lambda ()
       (for-each (lambda (entry) (set-node-value! (car entry) (cdr entry))) (transaction-undo this))
       (set-transaction-undo! this '())))))

(define (add! table key change)
  (let* ((node (locate table key)) (old (node-value node)) (new (+ old change)))
    (remember! (current-transaction) (list (cons node old)))
    (set-node-value! node new)
    (for-each (lambda (trigger) (trigger key old new)) (table-triggers table))))

(define (forbid-overdraft key old new) (when (< new 0) (raise (make-overdraft (- new)))))
(define (audit-over limit) (lambda (key old new) (when (> (abs (- new old)) limit) (audit! key (- new old)))))

(define (transfer! accounts from to amount)
  (atomically (lambda () (add! accounts to amount) (add! accounts from (- amount)))))

;; A payer who is short draws the rest from the next account.
(define (pay! accounts from to amount)
  (guard (e ((overdraft? e)
             (transfer! accounts (+ from 1) from (overdraft-shortfall e))
             (transfer! accounts from to amount)))
    (transfer! accounts from to amount)))

(define (collect-fees! accounts low high)
  (generator-for-each
   (lambda (row) (when (> (cdr row) 1000) (transfer! accounts (car row) low (quotient (cdr row) 10))))
   (cursor accounts (+ low 1) high)))

(define seed 1)
(define (random-below n) (set! seed (modulo (* seed 48271) 2147483647)) (remainder seed n))

(define (batch! accounts)
  (do ((i 0 (+ i 1))) ((= i 4))
    (let* ((from (random-below 1000)) (to (random-below 1010)) (amount (random-below 400)))
      (pay! accounts from to amount)))
  (let ((low (random-below 1000))) (collect-fees! accounts low (+ low 12))))

(define (run n)
  (let ((accounts (make-table (build 0 1000 700) (list forbid-overdraft (audit-over 100)))) (trail 0) (rejected 0))
    (handle (do ((i 0 (+ i 1))) ((= i n))
              (guard (e ((or (overdraft? e) (eq? e 'no-such-account)) (set! rejected (+ rejected 1))))
                (atomically (lambda () (batch! accounts)))))
      ((audit! key change) k (set! trail (modulo (+ (* trail 31) key (abs change)) 1000000007)) (k #f)))
    (generator-fold (lambda (row sum) (+ sum (* (car row) (cdr row)))) (+ trail rejected) (cursor accounts 0 999))))

(print (run (string->number (cadr (command-line)))))
