;;; Threads as data, and the queues that they stand in.
;;;
;;; A thread is in at most one queue, so it is its own link, and waiting allocates nothing. A queue
;;; is a ring through a dummy thread. A thread that is in no queue is a ring of one.
;;;
;;; An interrupt can be raised at any call of a procedure, and the other threads outlive it. So each
;;; change that must not stop half way makes no call, and its parts are macros over primitives.

(define-syntax define-fields
  (syntax-rules ()
    ((_ type (index getter setter ...) ...)
     (begin
       (begin
         (define-syntax getter (syntax-rules () ((_ record) (%record-ref record type index 'getter))))
         (define-syntax setter
           (syntax-rules () ((_ record value) (%record-set! record type index value 'setter))))
         ...)
       ...))))

;; resume   #f while it runs; then its slice, or list of slices; at last `returned` or `raised`
;; value    what it was woken with, what it offers to a channel, or how it ended
;; wait     while it waits, its alarm or #t. Otherwise #f, unless a channel has just served it: then
;;          that channel while `value` is yet to be got, or `taken` if what it offered has been
;; signal   #f, or what to raise in it when it next gets a turn, or `stop`
;; joiners  #f, or the queue of those that wait for its end
;; badge    #f, its stand-in in the queue `with-cleanups`, or #t if it needs none. See `cleanups.scm`
(define thread-type (%make-record-type 'thread #f))

(define-fields thread-type
  (0 next-link set-thread-next!)
  (1 previous-link set-thread-previous!)
  (2 thread-resume set-thread-resume!)
  (3 thread-value set-thread-value!)
  (4 thread-wait set-thread-wait!)
  (5 thread-signal set-thread-signal!)
  (6 thread-joiners set-thread-joiners!)
  (7 thread-badge set-thread-badge!))

;; A link is always a thread, so nothing that follows one needs to check.
(define-syntax thread-next
  (syntax-rules () ((_ thread) (%known-record (next-link thread) thread-type))))
(define-syntax thread-previous
  (syntax-rules () ((_ thread) (%known-record (previous-link thread) thread-type))))

(define (thread? object) (%record? object thread-type))

(define-syntax nothing (syntax-rules () ((_) (if #f #f))))

(define (make-thread badge)
  (let ((thread (%record thread-type #f #f #f (nothing) #f #f #f badge)))
    (set-thread-next! thread thread)
    (set-thread-previous! thread thread)
    thread))

(define (make-queue) (make-thread #t))

(define (queue-front queue)
  (declare (inline))
  (let ((front (thread-next queue))) (and (not (eq? front queue)) front)))

(define-syntax enqueue!
  (syntax-rules ()
    ((_ queue thread)
     (let ((last (thread-previous queue)))
       (set-thread-next! last thread)
       (set-thread-previous! thread last)
       (set-thread-next! thread queue)
       (set-thread-previous! queue thread)))))

;; Closes the thread's queue behind it. Its own links are stale until it is enqueued again.
(define-syntax bypass!
  (syntax-rules ()
    ((_ thread)
     (let ((next (thread-next thread)) (previous (thread-previous thread)))
       (set-thread-next! previous next)
       (set-thread-previous! next previous)))))

(define-syntax unlink!
  (syntax-rules ()
    ((_ thread)
     (begin (bypass! thread) (set-thread-next! thread thread) (set-thread-previous! thread thread)))))

;;; Waking

(define ready (make-queue))

;; Takes a thread out of its queue, runs the forms, and only then tidies away its alarm.
(define-syntax after-waiting
  (syntax-rules ()
    ((_ thread form ...)
     (let ((wait (thread-wait thread)))
       (set-thread-wait! thread #f)
       (unlink! thread)
       form ...
       (when (%record? wait alarm-type) (remove-alarm! wait))))))

(define (wake! thread value)
  (out-of-line)
  (after-waiting thread (set-thread-value! thread value) (enqueue! ready thread)))

(define (wake-all! queue value)
  (let ((thread (queue-front queue)))
    (when thread
      (wake! thread value)
      (wake-all! queue value))))

(define (waiting? thread)
  (let ((wait (thread-wait thread))) (or (eq? wait #t) (%record? wait alarm-type))))

(define (served? thread) (and (thread-wait thread) (not (waiting? thread))))

;; The signal that ends a thread with the program. No other takes its place.
(define stop (list 'stop))

;; One that can run already keeps its place.
(define (signal! thread object)
  (out-of-line)
  (unless (eq? (thread-signal thread) stop) (set-thread-signal! thread object))
  (when (waiting? thread) (wake! thread (nothing))))
