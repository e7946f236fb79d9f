;; A clause that is cancelled while it waits raises outside its `handle`, even if it has been unfolded
;; at an operation inside a guard.
(import (segue) (segue net))

(define-effect (receive-bytes))

(define listener (tcp-listen 0))
(define-values (in out) (tcp-connect "127.0.0.1" (tcp-listener-port listener) 'binary))

(define reader
  (fork (lambda ()
          (guard (signal (#t 'caught-outside))
            (handle (guard (signal (#t 'caught-inside)) (receive-bytes))
              ((receive-bytes) k (k (read-available in))))))))

(cancel reader)
(print (join reader))
