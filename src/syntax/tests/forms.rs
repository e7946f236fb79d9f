//! The special forms.

use super::{check, program};
use crate::ir::Expr;

#[test]
fn procedures_and_lets() {
    check("(define (f a . b) (g a) b)", "(define (f a . b) (g a) b)");
    check("(case-lambda ((a) a) (all all))", "(case-lambda ((a) a) (all all))");
    check("((lambda (a b) (cons a b)) 1 2)", "(let ((a 1) (b 2)) (cons a b))");
    check("((lambda (a) a) 1 2)", "((lambda (a) a) 1 2)");
    check("(let ((a 1)) (let ((a 2) (b a)) b))", "(let ((a 1)) (let ((a 2) (b a)) b))");
    check("(let* ((a 1) (a (f a))) a)", "(let* ((a 1) (a (f a))) a)");
    check("(let ((if list)) (if 1 2))", "(let ((if list)) (if 1 2))");
}

#[test]
fn loops() {
    check("(let f ((x f)) (f x))", "(letrec ((f.1 (lambda (x) (f.1 x)))) (f.1 f))");
    check("(let f () (set! f 1))", "(let ((f (if #f #f))) (set! f (lambda () (set! f 1))) (f))");
    check(
        "(do ((l xs (cdr l)) (loop 1)) ((end? l) loop) (f l))",
        "(letrec ((loop (lambda (l loop.1) (if (end? l) loop.1 (begin (f l) (loop (cdr l) loop.1))))))
           (loop xs 1))",
    );
}

#[test]
fn conditionals() {
    check("(and) (or) (and a b c)", "#t #f (if a (if b c #f) #f)");
    check("(or a test)", "(let ((test.1 a)) (if test.1 test.1 test))");
    check("(when a b c) (unless a b)", "(if a (begin b c)) (if a (if #f #f) b)");
    check("(cond (a => f) (b c) (else d))", "(let ((test a)) (if test (f test) (if b c d)))");
    check(
        "(let ((else #f) (=> 1)) (cond (else => 2)))",
        "(let ((else #f) (=> 1)) (if else (begin => 2)))",
    );
    check(
        "(case x ((1 a) b) (() c) (else => f))",
        "(let ((key x)) (if (if (eqv? key 1) #t (eqv? key 'a)) b (if #f c (f key))))",
    );
    check("(cond-expand ((and r7rs (not (library (no such)))) 1) (else 2))", "1");
    check("(cond-expand ((or nothing (library (segue core))) 1) ((library (scheme base)) 2))", "2");
}

#[test]
fn several_values() {
    check(
        "(let-values (((a b) (f)) ((c) a)) c)",
        "(let ((results (%expect-values (%pack (f)) 2))
           (results.1 (%expect-values (%pack a) 1)))
           (let ((a (%values-ref results 0)) (b (%values-ref results 1)) (c results.1)) c))",
    );
    check(
        "(let*-values ((all (f))) all)",
        "(let* ((results (%pack (apply (lambda all (values all)) (%values->list (%pack (f))))))
           (all results)) all)",
    );
    check(
        "(define-values (a b) (f))",
        "(define results (%expect-values (%pack (f)) 2))
         (define a (%values-ref results 0)) (define b (%values-ref results 1))",
    );
}

#[test]
fn quasiquotation() {
    check("`(a (b) . c) `(a ,b) `(a . ,b)", "'(a (b) . c) (list 'a b) (cons 'a b)");
    check("`(,@a 1 ,b ,@c . d)", "(%append a (list 1 b) c 'd)");
    check("`#(1 ,@a)", "(list->vector (%append (list 1) a))");
    check("``(,a ,,b)", "(list 'quasiquote (list '(unquote a) (list 'unquote b)))");
    check("(let ((unquote 1)) `(,a))", "(let ((unquote 1)) '((unquote a)))");
    check("`(a . ,@b)", "1:7: `,@` must be an element of a list or a vector");
}

#[test]
fn datum_labels() {
    check("'#0=(a . #0#) '(#1=(b) c . #1#)", "'#0=(a . #0#) '(#1=(b) c . #1#)");
    check("(list #0=(f x) #0# (g . #0#))", "(list (f x) (f x) (g f x))");
    check("#0=(f #0#)", "1:7: code cannot be circular: only a literal can");
    check("'#0=(a) #0=(f '#0#)", "1:16: code cannot be circular: only a literal can");
}

#[test]
fn records() {
    check(
        "(define-record-type point (make y) point? (x get-x set-x!) (y get-y))",
        "(define point (%make-record-type 'point '(x y)))
         (define (make y) (%record point (if #f #f) y))
         (define (point? object) (%record? object point))
         (define (get-x record) (%record-ref record point 0 'get-x))
         (define (set-x! record value) (%record-set! record point 0 value 'set-x!))
         (define (get-y record) (%record-ref record point 1 'get-y))",
    );
    check(
        "(define-record-type box box #f box)",
        "(define box (%make-record-type 'box '(box))) (define (box.1 box.2) (%record box box.2))",
    );
    check("(define-record-type p (make z) p? (x x))", "1:29: `z` is not a field");
    check("(define-record-type p #f #f (x a) (x b))", "1:36: there are two fields `x`");
}

#[test]
fn sites_name_the_nearest_procedure() {
    fn sites(expr: &Expr, found: &mut Vec<String>) {
        if let Expr::Global(global, site) = expr {
            let procedure = site.procedure().map_or("-", |name| name.as_str());
            found.push(format!("{} {procedure} {}", global.name(), site.span()));
        }
        expr.for_each_child(|child| sites(child, found));
    }
    let unit =
        program("a\n(define f (lambda ()\n(do () (b))\n(let ((g (lambda () c))) (lambda () d))))");
    let mut found = Vec::new();
    unit.unwrap().body.iter().for_each(|item| sites(item.expr(), &mut found));
    assert_eq!(
        found,
        ["a - test.scm:1:1", "b f test.scm:3:9", "c g test.scm:4:21", "d f test.scm:4:37"]
    );
}

#[test]
fn malformed_forms() {
    check("\n (if)", "2:2: malformed `if`: expected (if test consequent [alternative])");
    check("(let ((a)) a)", "1:7: expected a binding (variable init), but found (a)");
    check("(lambda (a 1) a)", "1:12: expected an identifier, but found 1");
    check("(lambda (a . a) a)", "1:14: `a` is bound twice");
    check("(f . x)", "1:1: expected a call to be a proper list, but found (f . x)");
    check("(f ())", "1:4: expected an expression, but found ()");
    check("(f if)", "1:4: expected a variable, but `if` is syntax");
    check("(if a (define b 1))", "1:7: expected an expression, but found a definition");
    check("(cond (else 1) (a 2))", "1:7: the `else` clause must come last");
    check("(cond (a => f g))", "1:7: expected one expression after `=>`, but found (a => f g)");
    check("(f ,a)", "1:4: `unquote` belongs inside a quasiquotation");
    check("(let () (import (scheme base)))", "1:9: `import` belongs at top level");
    check("(set! car 1)", "1:7: cannot assign `car`, which is imported");
}
