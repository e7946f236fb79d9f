;;; Counts the ways to place n queens, by backtracking on every core.
;;;
;;; `place-queens` knows nothing of workers. Each `choose` captures the rest of the search and returns it,
;;; as a fork. The forks after two choices go to the workers, and each runs the branches of those it gets.
;;;
;;;   segue examples/parallel-search.scm [SIZE [map]]

(import (segue) (segue workers))

;; An outcome is a fork, or else whether the search has succeeded.
(define-record-type <fork> (make-fork rest choices) fork? (rest fork-rest) (choices fork-choices))

(define (choose choices) (shift rest (make-fork rest choices)))

(define (branches outcome)
  (if (fork? outcome) (map (fork-rest outcome) (fork-choices outcome)) (list outcome)))

(define (sum numbers) (fold + 0 numbers))

(define (successes outcome)
  (cond ((fork? outcome) (sum (map successes (branches outcome))))
        (else (if outcome 1 0))))

;; `placed` holds the columns of the queens in the rows above, nearest first.
(define (is-safe? column placed)
  (let next ((placed placed) (distance 1))
    (or (null? placed)
        (let ((offset (abs (- column (car placed)))))
          (and (not (= offset 0)) (not (= offset distance)) (next (cdr placed) (+ distance 1)))))))

(define (place-queens size)
  (let ((columns (iota size)))
    (let place ((placed '()) (row 0))
      (or (= row size)
          (let ((column (choose columns)))
            (and (is-safe? column placed) (place (cons column placed) (+ row 1))))))))

(define arguments (cdr (command-line)))
(define size (if (null? arguments) 7 (string->number (car arguments))))
(define spread (if (member "map" arguments) map parallel-map))

(define forks (append-map branches (branches (reset (place-queens size)))))

(for-each display (list (sum (spread successes forks)) " ways to place " size " queens\n"))
