//! Text, trees and heap values, each turned into the others.

use crate::datum::reader::Text;
use crate::datum::{Source, Span, Style, read_all};
use crate::runtime::{Runtime, Value};

fn read(runtime: &mut Runtime, text: &str) -> Value {
    runtime.heap.read(Text::new(text), &mut false).unwrap()
}

fn nowhere() -> Span {
    Span { source: Source::new("test", ""), start: 0, end: 0 }
}

#[test]
fn labels_become_sharing_and_print_again() {
    let runtime = &mut Runtime::for_test();
    for (text, written, shared) in [
        ("(#5=(a) #5#)", "((a) (a))", "(#0=(a) #0#)"),
        ("(a . #5=(b . #5#))", "(a . #0=(b . #0#))", "(a . #0=(b . #0#))"),
        ("#5=#(#6=(x) #5# #6#)", "#0=#((x) #0# (x))", "#0=#(#1=(x) #0# #1#)"),
        ("(#5=(#6=#5#) #6#)", "(#0=(#0#) #0#)", "(#0=(#0#) #0#)"),
        ("#5='#5#", "#0=(quote #0#)", "#0=(quote #0#)"),
    ] {
        let tree = &read_all(&Source::new("test", text)).unwrap()[0];
        for value in [read(runtime, text), runtime.heap.value_of_datum(tree).unwrap()] {
            assert_eq!(runtime.show(value, Style::Write), written);
            assert_eq!(runtime.show(value, Style::Display), written);
            assert_eq!(runtime.show(value, Style::Shared), shared);
        }
    }
}

#[test]
fn atoms_survive_the_heap() {
    let runtime = &mut Runtime::for_test();
    let text = r#"(#t #\a "λ\n" |a b| #u8(1) #() 1.5 -1/36893488147419103232 1/2-i 1.0+2.0i)"#;
    let value = read(runtime, text);
    assert_eq!(runtime.show(value, Style::Write), text);
    assert!(runtime.show(value, Style::Display).starts_with("(#t a λ\n a b #u8(1)"));
    assert_eq!(runtime.datum_of_value(value, &nowhere()).unwrap().to_string(), text);
}

#[test]
fn depth_and_length_cost_no_stack() {
    let runtime = &mut Runtime::for_test();
    let deep = "(#(".repeat(500_000) + &")".repeat(1_000_000);
    let long = format!("#0=({}. #0#)", "x ".repeat(1_000_000));
    for (text, fits_a_tree) in [(deep, false), (long, true)] {
        let value = read(runtime, &text);
        assert!(runtime.show(value, Style::Write) == text);
        assert!(runtime.brief(value).len() < 400);
        assert_eq!(runtime.datum_of_value(value, &nowhere()).is_ok(), fits_a_tree);
    }
}

#[test]
fn a_message_shows_the_start_of_exponential_text() {
    let runtime = &mut Runtime::for_test();
    let value = (0..200).fold(Value::NULL, |half, _| runtime.heap.cons(half, half));
    assert!(runtime.brief(value).ends_with("..."));
}

#[test]
fn eval_labels_each_cycle_where_it_is_used() {
    let runtime = &mut Runtime::for_test();
    let value = read(runtime, "(f #0=(g) #0# #1=(a . #1#) #1#)");
    let tree = runtime.datum_of_value(value, &nowhere()).unwrap();
    assert_eq!(tree.to_string(), "(f (g) (g) #0=(a . #0#) #1=(a . #1#))");
}

#[test]
fn what_has_no_written_form_passes_through_a_tree() {
    let runtime = &mut Runtime::for_test();
    let value = runtime.heap.list(&[Value::EOF, Value::UNSPECIFIED]);
    let tree = runtime.datum_of_value(value, &nowhere()).unwrap();
    let copy = runtime.heap.value_of_datum(&tree).unwrap();
    assert_eq!(runtime.brief(copy), "(#<eof> #<unspecified>)");
}

#[test]
fn reading_resumes_where_it_stopped() {
    let runtime = &mut Runtime::for_test();
    let (mut input, mut fold_case) = (Text::new("A #!fold-case B(C)"), false);
    for expected in ["A", "b", "(c)", "#<eof>"] {
        let value = runtime.heap.read(&mut input, &mut fold_case).unwrap();
        assert_eq!(runtime.brief(value), expected);
    }
}
