use super::*;
use crate::runtime::Value;

/// With an empty stack, and an old pair.
fn runtime_and_pair() -> (Runtime, Value) {
    let mut runtime = Runtime::for_test();
    runtime.limits.gc_stress = true;
    runtime.stack.start().unwrap();
    let mut pair = runtime.heap.cons(Value::NULL, Value::NULL);
    collect(&mut runtime, &mut pair);
    (runtime, pair)
}

fn collect(runtime: &mut Runtime, pair: &mut Value) {
    // SAFETY: a test uses no other value after a collection.
    unsafe { runtime.collect(false, |tracer| tracer.value(pair)) }.unwrap();
}

fn top_mark(runtime: &Runtime) -> Words<'_> {
    runtime.stack.survey().next().unwrap().mark.words()
}

/// Writes any word at all, for the verifier to find.
fn spoil(address: Address, word: u64) {
    // SAFETY: the address is in the test's heap or stack, and only the verifier reads it afterwards.
    unsafe { address.set(0, word) }
}

#[track_caller]
fn assert_found(runtime: &mut Runtime, moment: Moment, wanted: &str) {
    let fault = runtime.verify(moment).unwrap_err();
    assert!(fault.contains(wanted), "{fault}");
}

#[test]
fn a_store_through_the_barrier_is_sound() {
    let (mut runtime, mut pair) = runtime_and_pair();
    let young = runtime.heap.flonum(1e100);
    runtime.heap.store(pair.as_pair().unwrap().car_slot(), young);
    collect(&mut runtime, &mut pair);
    assert_eq!(pair.as_pair().unwrap().car_slot().get().as_flonum(), Some(1e100));
}

#[test]
#[should_panic = "leads to no object, in the object at"]
fn a_store_around_the_barrier_stops_the_next_collection() {
    let (mut runtime, mut pair) = runtime_and_pair();
    pair.as_pair().unwrap().car_slot().overwrite(runtime.heap.flonum(1e100));
    collect(&mut runtime, &mut pair);
}

#[test]
fn a_bad_word_in_an_object_is_found() {
    let inside: fn(u64) -> u64 = |pair| pair + WORD as u64;
    let retagged = |pair| pair - PAIR_TAG + RECORD_TAG;
    for (change, wanted) in [(inside, "no object"), (retagged, "no object"), (|_| 0x77, "no value")]
    {
        let (mut runtime, pair) = runtime_and_pair();
        spoil(pair.address().plus(object::CDR), change(pair.word()));
        assert_found(&mut runtime, Moment::After, wanted);
    }
}

#[test]
fn a_young_object_of_another_kind_is_found_from_the_stack() {
    let (mut runtime, _) = runtime_and_pair();
    let flonum = runtime.heap.flonum(1e100);
    top_mark(&runtime)[MARK_CACHE].set(flonum.word() - OBJECT_TAG + PAIR_TAG);
    assert_found(&mut runtime, Moment::Before, "a pointer with the tag 1");
}

#[test]
fn a_rest_that_is_no_frame_is_found() {
    for (tag, wanted) in
        [(PAIR_TAG, "in place of captured frames"), (FRAMES_TAG, "follows no call")]
    {
        let (mut runtime, pair) = runtime_and_pair();
        top_mark(&runtime)[MARK_REST].set(pair.address().bits() + tag);
        assert_found(&mut runtime, Moment::Before, wanted);
    }
}

#[test]
fn a_frame_that_returns_nowhere_is_found() {
    let (mut runtime, _) = runtime_and_pair();
    let frame = Address::of(top_mark(&runtime)).minus(1);
    spoil(frame, 0x1000);
    runtime.context.stack_pointer.set(frame.bits());
    assert_found(&mut runtime, Moment::Before, "follows no call, on the stack");

    let (mut runtime, pair) = runtime_and_pair();
    spoil(pair.address(), Kind::Hunk.header(1));
    assert_found(&mut runtime, Moment::After, "do not fill the hunk");
}
