/* The operators for C frames, and their errors. */

#include <pthread.h>

#include "expect.h"

#define WORD(number) ((void *)(intptr_t)(number))

static segue_outcome let_ec(segue_body body, void *argument) {
    segue_outcome outcome;
    OK(segue_let_ec(body, argument, 0, &outcome));
    return outcome;
}

static segue_outcome extend(segue_continuation *continuation, intptr_t value) {
    segue_outcome outcome;
    OK(segue_extend(continuation, WORD(value), &outcome));
    return outcome;
}

static intptr_t suspend(segue_mark mark, intptr_t value) {
    void *received;
    OK(segue_suspend(mark, WORD(value), &received));
    return (intptr_t)received;
}

static segue_continuation *twin_of(const segue_continuation *continuation) {
    segue_continuation *twin;
    OK(segue_continuation_clone(continuation, &twin));
    return twin;
}

static intptr_t returned(segue_outcome outcome) {
    EXPECT(!outcome.continuation);
    return (intptr_t)outcome.value;
}

static void expect_dead(segue_mark mark) {
    void *received = WORD(5);
    EXPECT(!segue_mark_is_live(mark));
    EXPECT(segue_escape(mark, NULL) == SEGUE_DEAD_MARK);
    EXPECT(segue_suspend(mark, NULL, &received) == SEGUE_DEAD_MARK && received == WORD(5));
}

/* Suspends with its total, and adds what it is extended with, until that is zero. */
static void *add_up(segue_mark mark, void *mark_out) {
    if (mark_out) *(segue_mark *)mark_out = mark;
    intptr_t total = 0, *volatile own_address = &total;
    for (intptr_t next; (next = suspend(mark, total));) *own_address += next;
    return WORD(total);
}

static void values_travel_both_ways(void) {
    segue_outcome outcome = extend(extend(let_ec(add_up, NULL).continuation, 3).continuation, 4);
    EXPECT(outcome.value == WORD(7));
    EXPECT(returned(extend(outcome.continuation, 0)) == 7);
}

static void twins_take_turns(void) {
    segue_continuation *first = extend(let_ec(add_up, NULL).continuation, 1).continuation;
    segue_continuation *second = twin_of(first), *third = twin_of(second);
    for (int round = 0; round < 3; round++) {
        second = extend(second, 100).continuation;
        first = extend(first, 10).continuation;
    }
    OK(segue_continuation_free(twin_of(first)));
    EXPECT(returned(extend(second, 0)) == 301);
    EXPECT(returned(extend(first, 0)) == 31);
    EXPECT(returned(extend(third, 0)) == 1);
}

static void *keep_floats(segue_mark mark, void *argument) {
    double a = (double)(intptr_t)argument, b = a * a, c = b * a;
    double input = (double)suspend(mark, 0);
    char text[32];
    /* This also needs an aligned stack. */
    snprintf(text, sizeof text, "%.0f", (a * input + b) * input + c);
    return WORD(atoi(text));
}

static void registers_survive(void) {
    segue_continuation *two = let_ec(keep_floats, WORD(2)).continuation;
    segue_continuation *three = let_ec(keep_floats, WORD(3)).continuation;
    EXPECT(returned(extend(twin_of(two), 10)) == 248);
    EXPECT(returned(extend(three, 10)) == 417);
    EXPECT(returned(extend(two, 100)) == 20408);
}

static segue_mark outer, inner;

/* Suspends to the outer mark, and is told how to leave. */
static void *inner_body(segue_mark mark, void *unused) {
    (void)unused;
    inner = mark;
    intptr_t way = suspend(outer, 0);
    EXPECT(segue_mark_is_live(inner) && segue_mark_is_live(outer));
    if (way == 1) segue_escape(inner, WORD(10));
    if (way == 2) segue_escape(outer, WORD(20));
    if (way == 3) OK(segue_suspend(inner, WORD(30), NULL));
    return WORD(40);
}

static void *outer_body(segue_mark mark, void *unused) {
    outer = mark;
    segue_outcome outcome = let_ec(inner_body, unused);
    intptr_t sum = 1 + (intptr_t)outcome.value;
    return WORD(outcome.continuation ? sum + returned(extend(outcome.continuation, 0)) : sum);
}

static void a_clone_takes_inner_marks_along(void) {
    segue_continuation *both = let_ec(outer_body, NULL).continuation;
    expect_dead(outer);
    expect_dead(inner);
    const intptr_t results[] = {41, 11, 20, 71};
    for (int way = 0; way < 4; way++) EXPECT(returned(extend(twin_of(both), way)) == results[way]);
    EXPECT(returned(extend(both, 3)) == 71);
}

static void *expect_dead_inside(segue_mark mark, void *other) {
    EXPECT(segue_mark_is_live(mark));
    expect_dead(*(segue_mark *)other);
    return NULL;
}

static void dead_marks_are_refused(void) {
    segue_mark mark = {0};
    expect_dead(mark);
    segue_continuation *rest = let_ec(add_up, &mark).continuation;
    let_ec(expect_dead_inside, &mark);
    OK(segue_continuation_free(rest));
    /* This one runs on the stack that was just freed. */
    let_ec(expect_dead_inside, &mark);
}

static void *refuse_twin(segue_mark mark, void *twin) {
    (void)mark;
    segue_outcome outcome;
    EXPECT(segue_extend(twin, NULL, &outcome) == SEGUE_TWIN_RUNNING);
    return NULL;
}

static void *extend_own_twin(segue_mark mark, void *unused) {
    (void)unused;
    void *twin = WORD(suspend(mark, 0));
    if (!twin) return WORD(1);
    refuse_twin(mark, twin);
    let_ec(refuse_twin, twin);
    return twin_of(twin);
}

static void a_running_twin_is_refused(void) {
    segue_continuation *original = let_ec(extend_own_twin, NULL).continuation;
    segue_continuation *twin = twin_of(original);
    segue_continuation *made_inside = extend(original, (intptr_t)twin).value;
    EXPECT(returned(extend(twin, 0)) == 1);
    EXPECT(returned(extend(made_inside, 0)) == 1);
}

static void null_is_refused(void) {
    segue_outcome outcome;
    segue_continuation *rest = let_ec(add_up, NULL).continuation, *twin;
    EXPECT(segue_let_ec(NULL, NULL, 0, &outcome) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_let_ec(add_up, NULL, 0, NULL) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_extend(NULL, NULL, &outcome) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_extend(rest, NULL, NULL) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_continuation_clone(NULL, &twin) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_continuation_clone(rest, NULL) == SEGUE_NULL_ARGUMENT);
    OK(segue_continuation_free(NULL));
    EXPECT(returned(extend(rest, 0)) == 0);
}

static void *use_a_megabyte(segue_mark mark, void *unused) {
    (void)unused;
    volatile char bytes[1 << 20];
    for (size_t at = 0; at < sizeof bytes; at += 1024) bytes[at] = 1;
    intptr_t sum = suspend(mark, 0);
    for (size_t at = 0; at < sizeof bytes; at += 1024) sum += bytes[at]++;
    return WORD(sum);
}

static void stacks_have_the_size_asked_for(void) {
    segue_outcome outcome;
    EXPECT(segue_let_ec(add_up, NULL, SIZE_MAX, &outcome) == SEGUE_OUT_OF_MEMORY);
    EXPECT(segue_let_ec(add_up, NULL, SIZE_MAX / 16, &outcome) == SEGUE_OUT_OF_MEMORY);
    EXPECT(returned(extend(let_ec(use_a_megabyte, NULL).continuation, 0)) == 1024);
    OK(segue_let_ec(use_a_megabyte, NULL, 1100 << 10, &outcome));
    EXPECT(returned(extend(twin_of(outcome.continuation), 1)) == 1025);
    EXPECT(returned(extend(outcome.continuation, 2)) == 1026);
}

static void *on_another_thread(void *rest) {
    segue_outcome outcome;
    segue_continuation *twin;
    EXPECT(segue_extend(rest, NULL, &outcome) == SEGUE_WRONG_THREAD);
    EXPECT(segue_continuation_clone(rest, &twin) == SEGUE_WRONG_THREAD);
    EXPECT(segue_continuation_free(rest) == SEGUE_WRONG_THREAD);
    let_ec(expect_dead_inside, &outer);
    twins_take_turns();
    return NULL;
}

static void *start_a_thread(segue_mark mark, void *rest) {
    outer = mark;
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, on_another_thread, rest) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
    return NULL;
}

static void other_threads_are_refused(void) {
    segue_continuation *rest = let_ec(add_up, NULL).continuation;
    let_ec(start_a_thread, rest);
    EXPECT(returned(extend(rest, 0)) == 0);
}

static void every_status_has_its_own_message(void) {
    EXPECT(strcmp(segue_status_message(-1), "unknown status") == 0);
    for (int status = SEGUE_OK; status <= SEGUE_MISUSE; status++)
        for (int other = -1; other < status; other++)
            EXPECT(strcmp(segue_status_message(status), segue_status_message(other)) != 0);
}

static void marks_work_in_exit_handlers(void) {
    a_clone_takes_inner_marks_along();
    puts(__func__);
}

int main(void) {
    RUN(values_travel_both_ways);
    RUN(twins_take_turns);
    RUN(registers_survive);
    RUN(a_clone_takes_inner_marks_along);
    RUN(dead_marks_are_refused);
    RUN(a_running_twin_is_refused);
    RUN(null_is_refused);
    RUN(stacks_have_the_size_asked_for);
    RUN(other_threads_are_refused);
    RUN(every_status_has_its_own_message);
    return atexit(marks_work_in_exit_handlers);
}
