/* Engines, values and host functions, and their errors. */

#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <signal.h>

#include "scheme.h"

/* Values */

static void scalars_go_both_ways(void) {
    int64_t whole;
    double real;
    bool truth;
    uint32_t code;
    OK(segue_to_integer(engine, integer(INT64_MIN), &whole));
    OK(segue_to_double(engine, eval("5/2"), &real));
    OK(segue_to_boolean(engine, MAKE(boolean, true), &truth));
    OK(segue_to_character(engine, MAKE(character, 0x3bb), &code));
    EXPECT(whole == INT64_MIN && real == 2.5 && truth && code == 0x3bb);
    SAME(shown(MAKE(double, -0.5)), "-0.5");
    FAILS(segue_to_integer(engine, eval("(expt 2 63)"), &whole), SEGUE_WRONG_TYPE,
          "expected an integer that fits i64, got 9223372036854775808");
    FAILS(segue_to_boolean(engine, integer(0), &truth), SEGUE_WRONG_TYPE,
          "expected a boolean, got 0");
    EXPECT(whole == INT64_MIN && truth);
    EXPECT(segue_make_character(engine, 0xd800, &made) == SEGUE_INVALID_TEXT);
}

static void text_has_a_length_and_stays_put(void) {
    const char *text, *again;
    const uint8_t *bytes;
    size_t length;
    segue_value *string = MAKE(string, "a\0λ!", 4);
    OK(segue_to_string(engine, string, &text, &length));
    shown(string);
    OK(segue_collect(engine));
    OK(segue_to_string(engine, string, &again, NULL));
    EXPECT(text == again && length == 4 && memcmp(text, "a\0λ", 5) == 0);
    OK(segue_define(engine, "text", string));
    GIVES("(string-set! text 1 #\\-) (string-length text)", "3");
    OK(segue_to_string(engine, string, &text, NULL));
    SAME(text, "a-λ");
    OK(segue_to_symbol(engine, MAKE(symbol, "a b", SEGUE_AUTO_LENGTH), &text, NULL));
    SAME(text, "a b");
    OK(segue_to_bytevector(engine, MAKE(bytevector, "\xff\0", 2), &bytes, &length));
    EXPECT(length == 2 && bytes[0] == 255 && bytes[1] == 0);
    SAME(shown(MAKE(string, NULL, 0)), "\"\"");
    EXPECT(segue_make_string(engine, "λ", 1, &made) == SEGUE_INVALID_TEXT);
    EXPECT(segue_make_bytevector(engine, "", SEGUE_AUTO_LENGTH, &made) == SEGUE_MISUSE);
    EXPECT(segue_eval(engine, "\"\xff\"", NULL) == SEGUE_INVALID_TEXT);
    EXPECT(segue_define(engine, "\xc3", string) == SEGUE_INVALID_TEXT);
}

static void compounds_go_both_ways(void) {
    segue_value *parts[2], *const *elements, *rest;
    size_t count;
    parts[0] = integer(1);
    parts[1] = MAKE(string, "b", 1);
    SAME(shown(MAKE(pair, parts[0], parts[1])), "(1 . \"b\")");
    SAME(shown(MAKE(vector, 2, parts)), "#(1 \"b\")");
    SAME(shown(MAKE(list, 0, NULL)), "()");
    OK(segue_to_pair(engine, MAKE(list, 2, parts), NULL, &rest));
    SAME(shown(keep(rest)), "(\"b\")");
    OK(segue_to_elements(engine, MAKE(values, 2, parts), &elements, &count));
    EXPECT(count == 2 && segue_value_free(elements[1]) == SEGUE_MISUSE);
    OK(segue_value_copy(engine, elements[1], &rest));
    SAME(shown(keep(rest)), "\"b\"");
    EXPECT(segue_to_elements(engine, eval("'(1 . 2)"), &elements, &count) == SEGUE_WRONG_TYPE);
}

static void maps_and_records_give_their_entries(void) {
    segue_value *const *keys, *const *values, *point, *both = eval("'((a . 1) (b 2))");
    const char *name;
    size_t count;
    OK(segue_to_entries(engine, both, &keys, &values, &count));
    EXPECT(count == 2);
    SAME(shown(keys[1]), "b");
    SAME(shown(values[1]), "(2)");
    segue_value *table = eval("(alist->hash-table '((k . 7)))");
    OK(segue_to_entries(engine, table, &keys, &values, &count));
    EXPECT(count == 1 && segue_type_of(engine, table) == SEGUE_TYPE_HASH_TABLE);
    SAME(shown(values[0]), "7");
    point = eval("(define-record-type <point> (point x y) point? (x x) (y y)) (point 3 4)");
    OK(segue_record_name(engine, point, &name, NULL));
    OK(segue_to_entries(engine, point, &keys, &values, &count));
    EXPECT(count == 2 && segue_type_of(engine, point) == SEGUE_TYPE_RECORD);
    SAME(name, "point");
    SAME(shown(keys[1]), "y");
    SAME(shown(values[1]), "4");
    EXPECT(segue_record_name(engine, table, &name, NULL) == SEGUE_WRONG_TYPE);
    EXPECT(segue_to_entries(engine, eval("'(1)"), &keys, &values, &count) == SEGUE_WRONG_TYPE);
    EXPECT(segue_to_entries(engine, both, &keys, NULL, &count) == SEGUE_NULL_ARGUMENT);
}

static void what_is_lent_counts_against_the_limit(void) {
    segue_engine *small;
    segue_value *list, *const *elements;
    const char *text;
    size_t count, read;
    OK(segue_engine_new(&(segue_options){.max_memory = 1 << 20}, &small));
    /* Freeing the list makes room for the second round. */
    for (int round = 0; round < 2; round++) {
        OK(segue_eval(small, "(make-list 200 (make-string 10000 #\\a))", &list));
        OK(segue_to_elements(small, list, &elements, &count));
        for (read = 0; read < count; read++)
            if (segue_to_string(small, elements[read], &text, NULL) != SEGUE_OK) break;
        EXPECT(read > 100 && read < 105 && segue_error_status(small) == SEGUE_OUT_OF_MEMORY);
        OK(segue_to_string(small, elements[0], &text, NULL));
        EXPECT(segue_write(small, list, &text, NULL) == SEGUE_OUT_OF_MEMORY);
        OK(segue_value_free(list));
    }
    OK(segue_eval(small, "(make-vector 50000 0)", &list));
    EXPECT(segue_to_elements(small, list, &elements, &count) == SEGUE_OUT_OF_MEMORY);
    OK(segue_value_free(list));
    OK(segue_engine_free(small));
}

static void data_can_be_withdrawn(void) {
    void *pointer;
    char name[] = "returned";
    segue_value *book = MAKE(data, "book", name, note);
    SAME(shown(book), "#<book>");
    EXPECT(segue_withdraw_data(engine, book, "file") == SEGUE_WRONG_TYPE);
    NOTED("");
    OK(segue_withdraw_data(engine, book, "book"));
    OK(segue_withdraw_data(engine, book, "book"));
    NOTED("returned;");
    FAILS(segue_to_data(engine, book, "book", &pointer), SEGUE_MISUSE,
          "the host has withdrawn this book");
}

static void every_type_is_told(void) {
    const segue_type types[] = {
        SEGUE_TYPE_OTHER, SEGUE_TYPE_UNSPECIFIED, SEGUE_TYPE_BOOLEAN, SEGUE_TYPE_INTEGER,
        SEGUE_TYPE_INTEGER, SEGUE_TYPE_NUMBER, SEGUE_TYPE_NUMBER, SEGUE_TYPE_CHARACTER,
        SEGUE_TYPE_STRING, SEGUE_TYPE_SYMBOL, SEGUE_TYPE_BYTEVECTOR, SEGUE_TYPE_EMPTY_LIST,
        SEGUE_TYPE_PAIR, SEGUE_TYPE_VECTOR, SEGUE_TYPE_PROCEDURE, SEGUE_TYPE_CONTINUATION};
    segue_value *const *values, *all = eval(
        "(list (current-output-port) (if #f #f) #f 1 (expt 9 99) 1.0 1/2 #\\a \"\" 'a #u8() '()"
        "      '(1) #() car (reset (shift k k)))");
    size_t count;
    OK(segue_to_elements(engine, all, &values, &count));
    EXPECT(count == sizeof types / sizeof *types);
    for (size_t i = 0; i < count; i++) EXPECT(segue_type_of(engine, values[i]) == types[i]);
    EXPECT(segue_type_of(engine, eval("(values)")) == SEGUE_TYPE_VALUES);
    EXPECT(segue_type_of(engine, NULL) == SEGUE_TYPE_INVALID);
}

static void host_data_has_a_tag_and_one_end(void) {
    segue_value *file;
    void *pointer;
    char name[] = "closed";
    OK(segue_make_data(engine, "file", name, note, &file));
    OK(segue_collect(engine));
    OK(segue_to_data(engine, file, "file", &pointer));
    EXPECT(pointer == name && segue_type_of(engine, file) == SEGUE_TYPE_DATA);
    FAILS(segue_to_data(engine, file, "socket", &pointer), SEGUE_WRONG_TYPE,
          "expected host data of the type socket, got file");
    FAILS(segue_to_data(engine, integer(5), "file", &pointer), SEGUE_WRONG_TYPE,
          "expected host data of the type file, got 5");
    NOTED("");
    OK(segue_value_free(file));
    OK(segue_collect(engine));
    NOTED("closed;");
    EXPECT(segue_make_data(NULL, "file", "a", note, &file) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_make_data(engine, "file", "b", note, NULL) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_define_function(engine, "f", 0, NULL, "c", note) == SEGUE_NULL_ARGUMENT);
    NOTED("a;b;c;");
}

/* Errors */

static void an_error_stays_until_the_next(void) {
    segue_value *object;
    EVAL_FAILS("(define (f) (list (raise '(7))))\n(list (f))", SEGUE_RAISED,
               "uncaught exception: (7)");
    const char *message = segue_error_message(engine);
    GIVES("'fine", "fine");
    EXPECT(message == segue_error_message(engine) && segue_error_exit_code(engine) == -1);
    SAME(segue_error_backtrace(engine), "f at <eval>:1:19\ntop level at <eval>:2:7\n");
    OK(segue_error_object(engine, &object));
    SAME(shown(keep(object)), "(7)");
    EXPECT(segue_eval(engine, "(if)", NULL) == SEGUE_SYNTAX_ERROR);
    OK(segue_error_object(engine, &object));
    EXPECT(!object);
    EVAL_FAILS("(error \"a\\x0;b\")", SEGUE_RAISED, "a\\x0;b");
    EVAL_FAILS("(exit 3)", SEGUE_EXITED, "exit 3");
    EXPECT(segue_error_exit_code(engine) == 3);
    EXPECT(segue_get(engine, "no-such-name", &object) == SEGUE_RAISED);
    EXPECT(segue_call(engine, integer(5), 0, NULL, NULL) == SEGUE_RAISED);
}

static void nulls_are_refused(void) {
    segue_value *one = integer(1), *none = NULL, *const *elements;
    const segue_status statuses[] = {
        segue_engine_new(NULL, NULL),
        segue_engine_from_image(NULL, 1, NULL, &engine),
        segue_eval(NULL, "1", NULL),
        segue_eval(engine, NULL, NULL),
        segue_load(engine, NULL, NULL),
        segue_get(engine, "car", NULL),
        segue_define(engine, "x", NULL),
        segue_call(engine, one, 1, NULL, NULL),
        segue_call(engine, one, 1, &none, NULL),
        segue_caller_call(NULL, one, 0, NULL, NULL),
        segue_make_string(engine, NULL, 1, &none),
        segue_to_integer(engine, one, NULL),
        segue_to_elements(engine, MAKE(list, 1, &one), &elements, NULL),
        segue_write(engine, one, NULL, NULL),
        segue_fail(engine, NULL),
        segue_interrupt(NULL),
        segue_terminate(NULL),
    };
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) {
        EXPECT(statuses[i] == SEGUE_NULL_ARGUMENT);
    }
    OK(segue_value_free(NULL));
    OK(segue_engine_free(NULL));
}

static void *meddle(void *value) {
    EXPECT(segue_eval(engine, "1", NULL) == SEGUE_WRONG_THREAD);
    EXPECT(segue_value_free(value) == SEGUE_WRONG_THREAD);
    EXPECT(segue_engine_free(engine) == SEGUE_WRONG_THREAD);
    SAME(segue_error_message(engine), "");
    return NULL;
}

static void on_another_thread(void *(*work)(void *), void *argument) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void other_threads_are_refused(void) { on_another_thread(meddle, integer(1)); }

static void a_failure_to_start_has_a_message(void) {
    segue_engine *engine = NULL;
    FAILS(segue_engine_new(&(segue_options){.reserved[6] = 1}, &engine), SEGUE_MISUSE,
          "an option is set that this version does not know");
    FAILS(segue_engine_from_image("(+ 1 2)", 7, NULL, &engine), SEGUE_BAD_IMAGE,
          "this is not a Segue image; make one with this version's `segue build --image`");
}

/* Host functions */

HOST(last) {
    if (count > 0) *result = arguments[count - 1];
    return SEGUE_OK;
}

/* Fails with the status that it is given, and a result that the engine must free. */
HOST(fail_with) {
    int64_t status;
    EXPECT(segue_error_status(engine) == SEGUE_OK);
    OK(segue_make_string(engine, "lost", 4, result));
    return segue_to_integer(engine, arguments[0], &status) ? SEGUE_WRONG_TYPE : (segue_status)status;
}

HOST(raise_it) { return segue_raise(engine, arguments[0]); }

HOST(free_engine) { return segue_engine_free(engine); }

/* Notes how its callback ended, and passes that on. */
HOST(plain) {
    segue_status status = segue_call(engine, arguments[0], 0, NULL, result);
    note((void *)segue_status_message(status));
    return status;
}

static segue_status soft(segue_engine *engine, segue_caller *caller, void *data, size_t count,
                         segue_value *const *arguments, segue_value **result) {
    char *held = malloc(1);
    segue_status status = segue_caller_call(caller, arguments[0], 0, NULL, result);
    note((void *)segue_status_message(status));
    free(held);
    return status;
}

/* Runs the second callback as a cleanup, and ends as the first did. */
static segue_status finally(segue_engine *engine, segue_caller *caller, void *data, size_t count,
                            segue_value *const *arguments, segue_value **result) {
    *(segue_caller **)data = caller;
    segue_status status = segue_caller_call(caller, arguments[0], 0, NULL, result);
    OK(segue_caller_call(caller, arguments[1], 0, NULL, NULL));
    return status;
}

HOST(steal_caller) { return segue_caller_call(*(segue_caller **)data, arguments[0], 0, NULL, NULL); }

#define LEAVING "control is leaving this function;"

static void host_functions_return_or_raise(void) {
    OK(segue_define(engine, "last", MAKE(function, "last", -1, last, NULL, NULL)));
    OK(segue_define_function(engine, "fail-with", 1, fail_with, NULL, NULL));
    OK(segue_define_function(engine, "raise-it", 1, raise_it, NULL, NULL));
    OK(segue_define_function(engine, "free-engine", 0, free_engine, NULL, NULL));
    GIVES("(list (last 1 2 3 4 5 (list 6)) (eq? (last) (if #f #f)))", "((6) #t)");
    GIVES("(let ((it (list 1))) (guard (e (#t (eq? e it))) (raise-it it)))", "#t");
    EVAL_FAILS("(fail-with)", SEGUE_RAISED, "fail-with: expected 1 argument, got 0");
    EVAL_FAILS("(fail-with 'a)", SEGUE_RAISED, "fail-with: expected an integer that fits i64, got a");
    EVAL_FAILS("(fail-with 12)", SEGUE_RAISED, "fail-with: control is leaving this function");
    EVAL_FAILS("(fail-with 999)", SEGUE_RAISED, "fail-with: failed with the status 999");
    EVAL_FAILS("(free-engine)", SEGUE_RAISED, "free-engine: the engine is running");
}

static void escapes_and_errors_reach_each_frame_as_a_status(void) {
    OK(segue_define_function(engine, "plain", 1, plain, "plain freed", note));
    OK(segue_define(engine, "soft", MAKE(suspendable, "soft", 1, soft, NULL, NULL)));
    eval("(define (through f) (soft (lambda () (plain f))))");
    GIVES("(let/ec e (through (lambda () (e 'out))))", "out");
    NOTED(LEAVING LEAVING);
    GIVES("(let ((it (list 1))) (guard (e (#t (eq? e it))) (through (lambda () (raise it)))))", "#t");
    NOTED("uncaught exception;uncaught exception;");
    EVAL_FAILS("(reset (plain (lambda () (shift k k))))", SEGUE_RAISED,
               "cannot capture through a host function that is not suspendable");
    NOTED("uncaught exception;");
    EXPECT(segue_eval(engine, "(through (lambda () (exit 4)))", NULL) == SEGUE_EXITED);
    NOTED(LEAVING LEAVING);
}

static void a_suspendable_function_is_resumed_once_or_abandoned(void) {
    const char *pause = "(reset (list (soft (lambda () (shift k k)))))";
    segue_value *five = integer(5), *paused = eval(pause), *result;
    OK(segue_collect(engine));
    NOTED("");
    OK(segue_call(engine, paused, 1, &five, &result));
    SAME(shown(keep(result)), "(5)");
    NOTED("success;");
    FAILS(segue_call(engine, paused, 1, &five, NULL), SEGUE_RAISED,
          "this continuation holds a host function that has already been resumed");
    OK(segue_eval(engine, pause, NULL));
    OK(segue_collect(engine));
    NOTED(LEAVING);
}

static int recur(int depth) {
    volatile char frame[1000];
    frame[0] = 1;
    return depth == 0 ? 0 : recur(depth - 1) + frame[0];
}

static segue_status deep(segue_engine *engine, segue_caller *caller, void *data, size_t count,
                         segue_value *const *arguments, segue_value **result) {
    return segue_make_integer(engine, recur(*(int *)data), result);
}

static void a_suspendable_function_has_the_stack_asked_for(void) {
    static int usual = 7000, large = 12000;
    OK(segue_define_suspendable(engine, "usual", 0, deep, &usual, NULL));
    OK(segue_define(engine, "large",
                    MAKE(suspendable_with_stack, "large", 0, 16 << 20, deep, &large, NULL)));
    GIVES("(list (usual) (large))", "(7000 12000)");
}

static void a_paused_function_keeps_its_error_and_its_caller(void) {
    static segue_caller *caller;
    OK(segue_define_suspendable(engine, "finally", 2, finally, &caller, NULL));
    OK(segue_define_function(engine, "steal-caller", 1, steal_caller, &caller, NULL));
    eval("(define k (reset (finally (lambda () (error \"mine\")) (lambda () (shift k k)))))");
    EVAL_FAILS("(steal-caller list)", SEGUE_RAISED,
               "steal-caller: only a suspendable function itself may call through its caller");
    EVAL_FAILS("(k 0)", SEGUE_RAISED, "mine");
}

HOST(mark_is_live) {
    return segue_make_boolean(engine, segue_mark_is_live(*(segue_mark *)data), result);
}

static void *run_scheme(segue_mark mark, void *argument) {
    OK(segue_define_function(engine, "live?", 0, mark_is_live, &mark, NULL));
    GIVES("(live?)", "#f");
    EXPECT(segue_mark_is_live(mark));
    return argument;
}

static void a_mark_is_dead_beyond_an_engine(void) {
    segue_outcome outcome;
    OK(segue_let_ec(run_scheme, NULL, 0, &outcome));
}

/* Limits and interrupts */

static void *interrupt(void *argument) {
    OK(segue_interrupt(engine));
    return NULL;
}

static void terminate(int number) { segue_terminate(engine); }

HOST(ring) {
    if (count == 0) on_another_thread(interrupt, NULL);
    else raise(SIGINT);
    return SEGUE_OK;
}

static void threads_and_signals_interrupt(void) {
    signal(SIGINT, terminate);
    OK(segue_define_function(engine, "ring", -1, ring, NULL, NULL));
    eval("(define (spin) (spin))");
    EVAL_FAILS("(ring) (spin)", SEGUE_INTERRUPTED, "interrupted");
    GIVES("(guard (e (#t 'caught)) (ring) (spin))", "caught");
    EVAL_FAILS("(guard (e (#t 'caught)) (ring 'hard) (spin))", SEGUE_INTERRUPTED, "terminated");
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void files_and_libraries_are_found(void) {
    write_file("answer.sld", "(define-library (answer) (import (segue)) (export n) (begin (define n 42)))");
    write_file("\xff.scm", "(import (answer)) n");
    OK(segue_load(engine, "\xff.scm", &made));
    SAME(shown(keep(made)), "42");
    EXPECT(segue_load(engine, "missing.scm", NULL) == SEGUE_FILE_ERROR);
}

static void another_engine_has_its_own_limits_and_values(void) {
    segue_engine *first = engine;
    segue_value *list = eval("(list 1)");
    segue_options small = {.max_memory = 4 << 20, .max_stack = 1 << 20, .sandboxed = true};
    OK(segue_engine_new(&small, &engine));
    FAILS(segue_define(engine, "x", list), SEGUE_MISUSE, "this value belongs to another engine");
    EVAL_FAILS("(file-exists? \".\")", SEGUE_RAISED, "file-exists?: not allowed in a sandbox");
    EXPECT(segue_eval(engine, "(make-vector 1000000)", NULL) == SEGUE_OUT_OF_MEMORY);
    EXPECT(segue_eval(engine, "(let deep () (+ 1 (deep)))", NULL) == SEGUE_OUT_OF_MEMORY);
    /* The second recursion reuses segments, which Valgrind must follow. */
    GIVES("(define (down n f) (if (= n 0) (f) (+ 1 (down (- n 1) f))))"
          "(+ (down 20000 +) (reset (down 20000 (lambda () (shift k (+ (k 1) (k 2)))))))", "60003");
    OK(segue_engine_free(engine));
    engine = first;
}

static void use_engine(void *text) {
    EXPECT(segue_eval(engine, "1", NULL) == SEGUE_MISUSE);
    EXPECT(segue_engine_free(engine) == SEGUE_MISUSE);
    note(text);
}

static void freeing_an_engine_ends_everything(void) {
    OK(segue_make_data(engine, "", "collected", use_engine, &made));
    OK(segue_value_free(made));
    OK(segue_collect(engine));
    NOTED("collected;");
    MAKE(data, "", "data freed", use_engine);
    eval("(reset (soft (lambda () (shift k k))))");
    OK(segue_engine_free(engine));
    EXPECT(strstr(notes, "data freed;") && strstr(notes, "plain freed;") && strstr(notes, LEAVING));
}

int main(void) {
    const char *folders[] = {"nowhere", ".", NULL};
    OK(segue_engine_new(&(segue_options){.gc_stress = true, .library_folders = folders}, &engine));
    RUN(scalars_go_both_ways);
    RUN(text_has_a_length_and_stays_put);
    RUN(compounds_go_both_ways);
    RUN(maps_and_records_give_their_entries);
    RUN(what_is_lent_counts_against_the_limit);
    RUN(data_can_be_withdrawn);
    RUN(every_type_is_told);
    RUN(host_data_has_a_tag_and_one_end);
    RUN(an_error_stays_until_the_next);
    RUN(nulls_are_refused);
    RUN(other_threads_are_refused);
    RUN(a_failure_to_start_has_a_message);
    RUN(host_functions_return_or_raise);
    RUN(escapes_and_errors_reach_each_frame_as_a_status);
    RUN(a_suspendable_function_is_resumed_once_or_abandoned);
    RUN(a_suspendable_function_has_the_stack_asked_for);
    RUN(a_paused_function_keeps_its_error_and_its_caller);
    RUN(a_mark_is_dead_beyond_an_engine);
    RUN(threads_and_signals_interrupt);
    RUN(files_and_libraries_are_found);
    RUN(another_engine_has_its_own_limits_and_values);
    RUN(freeing_an_engine_ends_everything);
    while (kept_count > 0) OK(segue_value_free(kept[--kept_count]));
}
