;;; Parameters. A binding is a mark, so a captured continuation keeps the bindings that were made
;;; inside its delimiter, and no others.
;;;
;;; The tag is (global-value parameter-label . converter), and the payload is the bound value.

(define parameter-label (list 'parameter))

(define make-parameter
  (case-lambda
    ((value) (parameter-of value #f))
    ((value converter) (parameter-of (converter value) converter))))

(define (parameter-of value converter)
  (out-of-line)
  (let ((tag (cons value (cons parameter-label converter))))
    (%wrap (%named-lambda parameter ()
             (let ((place (find-mark tag))) (if place (place-payload place) (car tag))))
           'parameter tag)))

(define-syntax parameterize
  (syntax-rules ()
    ((_ ((parameter value) ...) body1 body ...)
     (call-with-bindings (list parameter ...) (list value ...) (lambda () body1 body ...)))))

(define (call-with-bindings parameters new-values thunk)
  (out-of-line)
  (define (convert parameters new-values)
    (cond ((null? parameters) '())
          ((wrapper-of? 'parameter (car parameters))
           (let* ((converter (cddr (wrapper-data (car parameters))))
                  (value (if converter (converter (car new-values)) (car new-values))))
             (cons value (convert (cdr parameters) (cdr new-values)))))
          (else (expected 'parameterize "a parameter" (car parameters)))))
  (let bind ((parameters parameters) (converted (convert parameters new-values)))
    (if (null? parameters)
        (thunk)
        (with-mark (wrapper-data (car parameters)) (car converted)
          (bind (cdr parameters) (cdr converted))))))

;;; A new thread takes the bindings that are in force along, as pairs of a tag and a value.

(define (current-bindings)
  (let walk ((place (top-place)) (bindings '()))
    (if (no-mark? place)
        bindings
        (let ((tag (place-tag place)))
          (walk (place-below place)
                (if (and (pair? tag) (pair? (cdr tag)) (eq? (cadr tag) parameter-label)
                         (not (assq tag bindings)))
                    (cons (cons tag (place-payload place)) bindings)
                    bindings))))))

(define (rebind bindings thunk)
  (if (null? bindings)
      (thunk)
      (with-mark (caar bindings) (cdar bindings) (rebind (cdr bindings) thunk))))
