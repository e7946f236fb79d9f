;;; Follows a boat from noisy sightings, with a particle filter whose particles are continuations.
;;;
;;; The model is an ordinary procedure that guesses how the boat moves, and says what was seen. Each
;;; `observe` suspends it. The filter then copies the runs that explain the sighting well, drops the others,
;;; and resumes them all on every core.
;;;
;;;   segue examples/particle-filter.scm

(import (segue) (segue workers))

(define-effect (observe likelihood position))

;;; Random numbers. Each particle gets a seed when it is resumed, so the result does not depend on which
;;; worker runs it.

(define seed 1)

(define (next-seed!)
  (set! seed (modulo (* seed 48271) 2147483647))
  seed)

(define (uniform) (/ (next-seed!) 2147483647.0))

(define (normal mean deviation)
  (+ mean (* deviation (sqrt (* -2 (log (uniform)))) (cos (* 2 (acos -1) (uniform))))))

;;; The model

(define (density x mean deviation) (exp (* -0.5 (square (/ (- x mean) deviation)))))

(define (boat sightings)
  (let sail ((position (normal 0 2)) (speed (normal 0 2)) (sightings sightings))
    (unless (null? sightings)
      (observe (density (car sightings) position 1) position)
      (sail (+ position speed) (normal speed 0.3) (cdr sightings)))))

;;; The filter

(define-record-type particle (make-particle weight position resume) particle?
  (weight particle-weight) (position particle-position) (resume particle-resume))

;; Gives a particle, or #f once the model has ended.
(define (begin-run model)
  (handle (begin (model) #f)
    ((observe likelihood position) resume (make-particle likelihood position resume))))

(define (advance resumptions)
  (parallel-map (lambda (run) (set! seed (cdr run)) ((car run) #f))
                (map (lambda (resume) (cons resume (modulo (square (next-seed!)) 2147483647))) resumptions)))

(define (total measure particles) (fold + 0 (map measure particles)))

;; Each particle goes on as often as its share of the weight says.
(define (resample particles)
  (let ((step (/ (total particle-weight particles) (length particles))))
    (let pick ((particles particles) (ahead (* step (uniform))))
      (cond ((null? particles) '())
            ((< ahead (particle-weight (car particles)))
             (cons (particle-resume (car particles)) (pick particles (+ ahead step))))
            (else (pick (cdr particles) (- ahead (particle-weight (car particles)))))))))

(define (estimate particles)
  (/ (total (lambda (each) (* (particle-weight each) (particle-position each))) particles)
     (total particle-weight particles)))

(define (estimates count model)
  (let step ((particles (advance (make-list count (lambda (ignored) (begin-run model))))))
    (if (car particles)
        (cons (estimate particles) (step (advance (resample particles))))
        '())))

(define sightings '(0.4 0.9 3.8 4.1 6.6 7.0 9.7 10.1))

(for-each (lambda (seen position)
            (for-each display (list "seen at " seen ", probably at " (/ (round (* 10 position)) 10) "\n")))
          sightings
          (estimates 400 (lambda () (boat sightings))))
