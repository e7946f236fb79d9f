;;; SRFI 157: continuation marks.

(define-library (srfi 157)
  (import (segue core))
  (export
   with-continuation-mark current-continuation-marks (rename continuation-mark-set? continuation-marks?)
   continuation-mark-set->list continuation-mark-set->list* continuation-mark-set-first
   call-with-immediate-continuation-mark))
