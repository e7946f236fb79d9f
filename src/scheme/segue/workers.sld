;;; System threads with heaps of their own.

(define-library (segue workers)
  (import (segue core) (segue core scheduler))
  (export spawn-worker make-shared-channel parallel-map processor-count))
