;;; The tea shop's pages. Each `ask-` procedure asks until it has a good answer, and returns it.

(define-library (shop)
  (import (segue) (web flow))
  (export make-order ask-which-tea ask-how-many ask-who-for ask-where ask-to-confirm show-receipt
          notice)
  (include "style.scm")
  (begin
    ;; Prices are in cents.
    (define-record-type tea (make-tea name description price) tea?
      (name tea-name) (description tea-description) (price tea-price))

    (define teas
      (list (make-tea "Assam" "Black, malty and strong" 650)
            (make-tea "Sencha" "Green, fresh and grassy" 825)
            (make-tea "Oolong" "Roasted, with a note of honey" 1100)))

    (define postage 400)

    ;; The address is #f for an order that will be collected.
    (define-record-type order (make-order tea tins name address) order?
      (tea order-tea) (tins order-tins) (name order-name) (address order-address))

    (define (money cents)
      (string-append "€" (number->string (quotient cents 100)) "."
                     (substring (number->string (+ 100 (remainder cents 100))) 1 3)))

    ;;; Parts of pages

    (define (page stage title . contents)
      (define (stage-item name) `(li (@ (aria-current ,(and (equal? name stage) "step"))) ,name))
      `(html (@ (lang "en"))
             (head (meta (@ (charset "utf-8")))
                   (meta (@ (name "viewport") (content "width=device-width, initial-scale=1")))
                   (link (@ (rel "icon") (href "data:,")))
                   (title ,title)
                   (style ,style-sheet))
             (body (header (a (@ (href "/")) "Second Steep")
                           (ol ,@(map stage-item '("Tea" "Amount" "Delivery" "Review"))))
                   (main (h1 ,title) ,@contents)
                   (footer "Go back, reload, or open this page in a second tab. "
                           "Each page remembers the answers that led to it."))))

    (define (notice title text) (page #f title `(p ,text) start-again))

    (define start-again '(p (a (@ (href "/")) "Start a new order")))

    (define (choice name value checked? title detail price)
      `(label (@ (class "choice"))
              (input (@ (type "radio") (name ,name) (value ,value) (checked ,checked?)))
              (span (strong ,title) (small ,detail))
              (span ,price)))

    (define (text-box name title value . attributes)
      `(label ,title (input (@ (name ,name) (value ,value) (required #t) ,@attributes))))

    ;; Pairs of a title and a price. The total is their sum, so it has no part that is not shown.
    (define (charges order)
      (let ((tea (order-tea order)) (tins (order-tins order)))
        `((,(format "~a × ~a at ~a" tins (tea-name tea) (money (tea-price tea)))
           . ,(* tins (tea-price tea)))
          ,@(if (order-address order) `(("Postage" . ,postage)) '()))))

    (define (summary order)
      (define (row title value) `(tr (th (@ (scope "row")) ,title) (td ,value)))
      (let ((charges (charges order)))
        `(div (table ,(row "For" (order-name order))
                     ,(row "Delivery" (or (order-address order) "Collected at the shop")))
              (table (@ (class "charges"))
                     (tbody ,@(map (lambda (charge) (row (car charge) (money (cdr charge)))) charges))
                     (tfoot ,(row "Total" (money (apply + (map cdr charges)))))))))

    ;;; Questions

    ;; Gives up judging an answer, and asks the question again with this text above it.
    (define-effect (complain text))

    ;; Both procedures get (field name), which is what was last submitted, without the spaces around
    ;; it. `controls` makes the form, and `judge` gives the answer or complains.
    (define (question stage title controls judge)
      (let again ((field (lambda (name) "")) (problem #f))
        (let* ((fields (ask (page stage title
                                  (and problem `(p (@ (role "alert")) ,problem))
                                  ;; A browser's own check would take spaces for an answer.
                                  `(form (@ (method "post") (novalidate #t))
                                         ,@(controls field)
                                         (button "Continue")))))
               (field (lambda (name)
                        (cond ((assoc name fields) => (lambda (found) (string-trim-both (cdr found))))
                              (else "")))))
          (handle (judge field)
            ((complain text) resume (again field text))))))

    (define (short-text what text advice)
      (cond ((string-null? text) (complain (format "The ~a is blank. ~a" what advice)))
            ((> (string-length text) 100)
             (complain (format "The ~a is too long. Use at most 100 characters." what)))
            (else text)))

    ;; The number that these digits spell, or #f. `string->number` would take "1e1" and "#x3" too.
    (define (digits->number text)
      (let ((digits (map digit-value (string->list text))))
        (and (every values digits) (fold (lambda (digit number) (+ digit (* 10 number))) 0 digits))))

    (define (tin-count text)
      (define advice "Enter a whole number from 1 to 20.")
      (let ((tins (digits->number text)))
        (cond ((string-null? text) (complain (string-append "The number of tins is blank. " advice)))
              ((not tins) (complain (string-append "Use digits only. " advice)))
              ((<= 1 tins 20) tins)
              (else (complain advice)))))

    (define (ask-which-tea)
      (question "Tea" "Which tea would you like?"
                (lambda (field)
                  (map (lambda (tea)
                         (choice "tea" (tea-name tea) (eq? tea (car teas))
                                 (tea-name tea) (tea-description tea) (money (tea-price tea))))
                       teas))
                (lambda (field)
                  (or (find (lambda (tea) (string=? (tea-name tea) (field "tea"))) teas)
                      (complain "Choose one of the teas.")))))

    (define (ask-how-many tea)
      (question "Amount" (string-append "How much " (tea-name tea) "?")
                (lambda (field)
                  (list (text-box "tins" (string-append "Tins of 100 g, at " (money (tea-price tea)))
                                  (field "tins") '(inputmode "numeric") '(autofocus #t))))
                (lambda (field) (tin-count (field "tins")))))

    ;; Returns the name, and whether the order is to be delivered.
    (define (ask-who-for)
      (define (posted? field) (string=? (field "way") "post"))
      (question "Delivery" "Who is it for?"
                (lambda (field)
                  (list (text-box "name" "Name" (field "name") '(autofocus #t))
                        (choice "way" "collect" (not (posted? field))
                                "Collect it" "Ready in an hour" "Free")
                        (choice "way" "post" (posted? field)
                                "Send it by post" "Two working days" (money postage))))
                (lambda (field)
                  (let ((name (short-text "name" (field "name") "Enter who the tea is for.")))
                    (unless (member (field "way") '("collect" "post"))
                      (complain "Choose whether to collect it or have it sent."))
                    (values name (posted? field))))))

    (define (ask-where name)
      (question "Delivery" (string-append "Where does " name " live?")
                (lambda (field) (list (text-box "address" "Address" (field "address") '(autofocus #t))))
                (lambda (field) (short-text "address" (field "address") "Enter where to send the tea."))))

    (define (ask-to-confirm order)
      (ask (page "Review" "Is this right?" (summary order)
                 '(form (@ (method "post")) (button "Place the order")))))

    (define (show-receipt order number)
      (ask (page #f (string-append "Thank you. This is order " (number->string number) ".")
                 (summary order) start-again)))))
