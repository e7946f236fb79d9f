;;; Runs a file of the programs of `marks.txt` in Racket.

#lang racket/base

(parameterize ([current-namespace (make-base-namespace)])
  (for-each eval '((require racket/control)
                   (define dynamic values)
                   (define with-exception-handler call-with-exception-handler)))
  (load (vector-ref (current-command-line-arguments) 0)))
