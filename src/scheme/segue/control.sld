;;; Delimited control: the four operators, and what is built on them.

(define-library (segue control)
  (import (segue core))
  (export
   let/ec escape let/dc extend abort suspend discontinue
   escape? escape-live? continuation? continuation-violation?
   reset shift prompt control reset0 shift0 prompt0 control0
   call/ec call-with-escape-continuation call-in-continuation call-with-continuation-barrier
   continuation-prompt-tag? continuation-prompt-available?
   with-continuation-mark current-continuation-marks continuation-marks continuation-mark-set?
   continuation-mark-set->list continuation-mark-set-first call-with-immediate-continuation-mark
   make-continuation-prompt-tag default-continuation-prompt-tag call-with-continuation-prompt
   abort-current-continuation call-with-composable-continuation
   make-prompt-tag call-with-prompt abort-to-prompt
   call/cc call-with-current-continuation dynamic-wind unwind-protect rewind-protect guard
   define-effect handle
   (rename begin progn) print backtrace))
