;;; Parameters. A binding is a mark, so a captured continuation keeps the bindings that were made
;;; inside its delimiter, and no others.
;;;
;;; The tag is a record of the global value and the converter, and the payload is the bound value.

(define parameter-type (%make-record-type 'parameter #f))

(define-syntax parameter-tag? (syntax-rules () ((_ tag) (%record? tag parameter-type))))

(define-syntax parameter-field
  (syntax-rules () ((_ tag index) (%record-ref (%known-record tag parameter-type) parameter-type index #f))))

(define-syntax global-value (syntax-rules () ((_ tag) (parameter-field tag 0))))

(define make-parameter
  (case-lambda
    ((value) (parameter-of value #f))
    ((value converter) (parameter-of (converter value) converter))))

(define (parameter-of value converter)
  (out-of-line)
  (let ((tag (%record parameter-type value converter)))
    (%wrap (%named-lambda parameter () (parameter-value tag)) 'parameter tag)))

(define (parameter-value tag)
  (out-of-line)
  (let ((top (%top-mark)))
    (search-near (top tag tag any-payload)
      ((place value) (if place value (global-value tag)))
      (far-parameter-value top tag))))

(define (far-parameter-value top tag)
  (out-of-line)
  (let ((finding (search-marks top tag tag #f #f)))
    (if (finding-place finding) (finding-value finding) (global-value tag))))

(define-syntax parameterize
  (syntax-rules ()
    ((_ ((parameter value) ...) body1 body ...)
     (name-bindings ((parameter value) ...) () (let () body1 body ...)))))

;; Every parameter is evaluated, then every value, and then each is converted, before any is bound.
(define-syntax name-bindings
  (syntax-rules ()
    ((_ ((parameter value) binding ...) (named ...) body)
     (name-bindings (binding ...) (named ... (parameter value p v)) body))
    ((_ () ((parameter value p v) ...) body)
     (let* ((p parameter) ... (v value) ... (v (converted p v)) ...)
       (bind-all ((p v) ...) body)))))

;; In a loop, the first binding drops the shadowed ones of the others too.
(define-syntax bind-all
  (syntax-rules ()
    ((_ () body) body)
    ((_ ((parameter value) binding ...) body)
     (with-binding (wrapper-data parameter) value (bind-each (binding ...) body)))))

(define-syntax bind-each
  (syntax-rules ()
    ((_ () body) body)
    ((_ ((parameter value) binding ...) body)
     (with-passive-mark (wrapper-data parameter) value (bind-each (binding ...) body)))))

(define (converted parameter value)
  (out-of-line)
  (if (wrapper-of? 'parameter parameter)
      (let ((converter (parameter-field (wrapper-data parameter) 1))) (if converter (converter value) value))
      (expected 'parameterize "a parameter" parameter)))

;;; A new thread takes the bindings that are in force along, as pairs of a tag and a value.

(define (current-bindings)
  (let walk ((place (top-place)) (bindings '()))
    (if (no-mark? place)
        bindings
        (let ((tag (place-tag place)))
          (walk (place-below place)
                (if (and (parameter-tag? tag) (not (is-bound? tag bindings)))
                    (cons (cons tag (place-payload place)) bindings)
                    bindings))))))

;; `assq` may be paused, which would make a place stale.
(define (is-bound? tag bindings)
  (and (pair? bindings) (or (eq? tag (caar bindings)) (is-bound? tag (cdr bindings)))))

(define (rebind bindings thunk)
  (if (null? bindings)
      (thunk)
      (with-mark (caar bindings) (cdar bindings) (rebind (cdr bindings) thunk))))
