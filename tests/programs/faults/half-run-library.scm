;; A library whose body failed stays importable, and its procedures read unchecked globals.
(define (try form) (print (guard (e (#t 'error)) (eval form))))
(try '(define-library (half) (export get smash) (import (scheme base))
        (begin
          (define (get) n)
          (define (smash)                       ; both types are "undefined", so a small passes for a big
            (let* ((small (make-small 1)) (victim (vector 'a 'b)))
              (set-b! small (make-vector 100000 0))
              (set-c! small 0)
              (let ((all (make-list 3000000 victim))) (vector-length (car all)))))
          (error "half way")
          (define n (list 1))
          (define-record-type small (make-small x) small? (x small-x))
          (define-record-type big (make-big a b c) big? (a big-a) (b big-b set-b!) (c big-c set-c!)))))
(try '(begin (import (half)) (get)))
(try '(smash))

;; One that is still running is refused until it has finished.
(define go (make-channel))
(define loader
  (fork eval `(define-library (slow) (export z) (import (segue)) (begin (define z (channel-get ,go))))))
(try '(begin (import (slow)) z))
(channel-put! go 'finished)
(join loader)
(try '(begin (import (slow)) z))
