;;; Alarms, in a binary heap ordered by deadline. Every thread that waits for the outside world has
;;; an alarm, even if its deadline is `never`. So the scheduler has something to wait for exactly
;;; while the heap is not empty.

(define alarm-type (%make-record-type 'alarm '(thread deadline serial index give-up)))

(define-fields alarm-type
  (0 alarm-thread set-alarm-thread!)
  (1 alarm-deadline)
  (2 alarm-serial)
  (3 alarm-index set-alarm-index!)
  (4 alarm-give-up))

;; `give-up` is #f, or the thunk that would be the thread's `wait` if there were no alarm.
(define (make-alarm deadline give-up)
  (set! alarms-made (%fixnum+ alarms-made 1))
  (%record alarm-type #f deadline alarms-made 0 give-up))

;; An alarm is still in the heap when a channel has just served its thread, or after an interrupt.
(define (alarm-wanted? alarm) (eq? (thread-wait (alarm-thread alarm)) alarm))

;; In jiffies, some 30,000 years.
(define never 1000000000000000000)

(define (deadline-after who seconds)
  (cond ((not (and (real? seconds) (= seconds seconds)))
         (expected who "a number of seconds" seconds))
        ((> seconds 1000000000) never)
        (else (+ (current-jiffy) (exact (ceiling (* (max seconds 0) (jiffies-per-second))))))))

(define alarms (make-vector 16 #f))
(define alarm-count 0)
(define alarms-made 0)

(define (earliest-alarm) (vector-ref alarms 0))

(define (earlier? a b)
  (if (eqv? (alarm-deadline a) (alarm-deadline b))
      (< (alarm-serial a) (alarm-serial b))
      (< (alarm-deadline a) (alarm-deadline b))))

(define (doubled vector) (vector-append vector (make-vector (vector-length vector) #f)))

(define (add-alarm! alarm thread)
  (out-of-line)
  (when (eq? alarm-count (vector-length alarms)) (set! alarms (doubled alarms)))
  (set-alarm-thread! alarm thread)
  (set-alarm-index! alarm alarm-count)
  (vector-set! alarms alarm-count alarm)
  (set! alarm-count (%fixnum+ alarm-count 1))
  (rise! alarm))

(define (is-set? alarm) (eq? (vector-ref alarms (alarm-index alarm)) alarm))

(define (remove-alarm! alarm)
  (out-of-line)
  (let ((last (vector-ref alarms (%fixnum+ alarm-count -1))))
    (vector-set! alarms (alarm-index alarm) last)
    (set-alarm-index! last (alarm-index alarm))
    (set! alarm-count (%fixnum+ alarm-count -1))
    (vector-set! alarms alarm-count #f)
    (unless (eq? last alarm)
      (rise! last)
      (sink! last))))

;; Moving by swaps keeps every alarm in the heap, wherever an interrupt comes.
(define (swap-alarms! a b)
  (let ((a-index (alarm-index a)) (b-index (alarm-index b)))
    (vector-set! alarms a-index b)
    (vector-set! alarms b-index a)
    (set-alarm-index! a b-index)
    (set-alarm-index! b a-index)))

(define (rise! alarm)
  (let ((parent (vector-ref alarms (quotient (%fixnum+ (alarm-index alarm) -1) 2))))
    (when (earlier? alarm parent)
      (swap-alarms! alarm parent)
      (rise! alarm))))

(define (sink! alarm)
  (define (earliest best index)
    (if (and (< index alarm-count) (earlier? (vector-ref alarms index) best))
        (vector-ref alarms index)
        best))
  (let* ((index (alarm-index alarm))
         (left (%fixnum+ (%fixnum+ index index) 1))
         (best (earliest (earliest alarm left) (%fixnum+ left 1))))
    (unless (eq? best alarm)
      (swap-alarms! alarm best)
      (sink! alarm))))

;; Puts the heap in order again, after an interrupt.
(define (rebuild-alarms!)
  (seldom-called)
  (let ((old alarms) (count alarm-count))
    (set! alarms (make-vector (vector-length old) #f))
    (set! alarm-count 0)
    (do ((index 0 (+ index 1))) ((= index count))
      (let ((alarm (vector-ref old index)))
        (when (alarm-wanted? alarm) (add-alarm! alarm (alarm-thread alarm)))))))
