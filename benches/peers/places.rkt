#lang racket/base
;; The microseconds of a round trip between two places, as `round-trip` of `../workers.scm`.
(require racket/place)

(define (start-echo)
  (place channel (let loop () (place-channel-put channel (place-channel-get channel)) (loop))))

(module+ main
  (define count (string->number (vector-ref (current-command-line-arguments) 0)))
  (define echo (start-echo))
  (void (place-channel-put/get echo 0))
  (define start (current-inexact-monotonic-milliseconds))
  (for ([i count]) (place-channel-put/get echo (list 'ping i)))
  (displayln (/ (* 1000 (- (current-inexact-monotonic-milliseconds) start)) count)))
