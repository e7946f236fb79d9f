; read keeps a carriage return in a character and a |symbol|. R7RS makes it a line feed only in strings.
(define (parse . chars) (read (open-input-string (list->string chars))))
(print (char->integer (parse #\# #\\ #\return)))
(print (map char->integer (string->list (symbol->string (parse #\| #\a #\return #\b #\|)))))
