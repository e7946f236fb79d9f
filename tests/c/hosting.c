/* Deadlines, scripts and their environments, streams, green threads, tasks and pending calls. */

#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <pthread.h>

#include "scheme.h"

#define SPIN "(let spin () (spin))"
#define TIMED_OUT(call) FAILS(call, SEGUE_TIMED_OUT, "the time limit has passed")
#define NESTED "green threads cannot be run from inside a host function"

_Static_assert(sizeof(segue_options) == 96, "callers that are already compiled rely on this");

static segue_task *task;
static segue_environment *environment;
static segue_pending *pending;

static segue_value *call(const segue_value *procedure) {
    if (segue_call(engine, procedure, 0, NULL, &made)) fail("call", 0, segue_error_message(engine));
    return keep(made);
}

static segue_task *start(const char *procedure, double time_limit) {
    OK(segue_task_new(engine, eval(procedure), 0, NULL, time_limit, &task));
    return task;
}

/* What the task gives, or "waiting". */
static const char *run(segue_task *task) {
    if (segue_task_run(task, &made)) fail("run", 0, segue_error_message(engine));
    return made ? shown(keep(made)) : "waiting";
}

static double next_run(const segue_task *task) {
    double seconds;
    OK(segue_task_next_run(task, &seconds));
    return seconds;
}

HOST(note_text) {
    const char *text;
    OK(segue_to_string(engine, arguments[0], &text, NULL));
    note((void *)text);
    return SEGUE_OK;
}

/* Deadlines */

HOST(lift_deadline) { return segue_set_deadline(engine, INFINITY); }

static void a_deadline_ends_calls_until_it_is_cleared(void) {
    segue_value *spin = eval("(lambda () (guard (e (#t 'caught)) " SPIN "))");
    OK(segue_set_deadline(engine, 0.01));
    TIMED_OUT(segue_call(engine, spin, 0, NULL, NULL));
    TIMED_OUT(segue_call(engine, spin, 0, NULL, NULL));
    OK(segue_set_deadline(engine, -1));
    TIMED_OUT(segue_call(engine, spin, 0, NULL, NULL));
    OK(segue_set_deadline(engine, 0));
    OK(segue_set_deadline(engine, INFINITY));
    GIVES("(length (iota 9))", "9");
    OK(segue_set_deadline(engine, 1e18));
    OK(segue_define_function(engine, "lift", 0, lift_deadline, NULL, NULL));
    EVAL_FAILS("(lift)", SEGUE_RAISED, "lift: the engine is running");
    FAILS(segue_set_deadline(engine, NAN), SEGUE_MISUSE, "the time is not a number");
    OK(segue_set_deadline(engine, INFINITY));
}

/* Workers */

static void the_host_limits_workers(void) {
    eval("(import (segue workers))");
    OK(segue_limit_workers(engine, 0));
    EVAL_FAILS("(spawn-worker +)", SEGUE_RAISED, "spawn-worker: workers are not allowed");
    OK(segue_limit_workers(engine, 1));
    GIVES("(parallel-map - '(1 2))", "(-1 -2)");
}

/* Scripts */

static void a_missing_name_is_no_error(void) {
    segue_fail(engine, "earlier");
    made = integer(0);
    OK(segue_find(engine, "on-start", &made));
    EXPECT(made == NULL);
    SAME(segue_error_message(engine), "earlier");
    eval("(define on-start #f)");
    OK(segue_find(engine, "on-start", &made));
    SAME(shown(keep(made)), "#f");
}

static void a_script_is_compiled_once_and_has_a_name(void) {
    eval("(define turns 0)");
    OK(segue_compile(engine, "turn.scm", "(set! turns (+ turns 1)) (/ 6 (- 2 turns))", &made));
    segue_value *script = keep(made);
    GIVES("turns", "0");
    SAME(shown(call(script)), "6");
    EXPECT(segue_call(engine, script, 0, NULL, NULL) == SEGUE_RAISED);
    EXPECT(strstr(segue_error_backtrace(engine), "turn.scm:1:26"));
    EXPECT(segue_compile(engine, "bad.scm", "(if)", &made) == SEGUE_SYNTAX_ERROR);
    EXPECT(strstr(segue_error_message(engine), "bad.scm"));
}

static void the_host_defines_libraries(void) {
    const char *names[] = {"lives", "level", NULL};
    segue_value *values[] = {integer(3), integer(7), integer(0)};
    OK(segue_define_library(engine, "(game)", 2, names, values));
    GIVES("(import (prefix (game) game-)) (list game-lives game-level)", "(3 7)");
    OK(segue_define_library(engine, "(empty)", 0, NULL, NULL));
    EXPECT(segue_define_library(engine, "(game)", 3, names, values) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_define_library(engine, "(a) (b)", 2, names, values) == SEGUE_SYNTAX_ERROR);
}

static void an_environment_has_only_what_is_granted(void) {
    segue_environment *other;
    OK(segue_environment_new(engine, "(scheme base) (only (game) lives)", &environment));
    OK(segue_environment_new(engine, "(scheme base)", &other));
    OK(segue_environment_define(environment, "bonus", integer(2)));
    OK(segue_environment_compile(environment, "a.scm", "(define (total) (+ lives bonus))", &made));
    call(keep(made));
    OK(segue_environment_find(environment, "level", &made));
    EXPECT(made == NULL);
    OK(segue_environment_find(other, "total", &made));
    EXPECT(made == NULL);
    OK(segue_find(engine, "bonus", &made));
    EXPECT(made == NULL);
    EXPECT(segue_environment_compile(other, "b.scm", "(import (game))", &made)
           == SEGUE_SYNTAX_ERROR);
    EXPECT(strstr(segue_error_message(engine), "b.scm"));
    OK(segue_environment_find(environment, "total", &made));
    segue_value *total = keep(made);
    OK(segue_environment_free(environment));
    OK(segue_collect(engine));
    SAME(shown(call(total)), "5");
    EXPECT(segue_environment_new(engine, "(no such library)", &environment) == SEGUE_SYNTAX_ERROR);
    environment = other;
}

/* Streams */

static ptrdiff_t read_list(void *data, void *buffer, size_t capacity) {
    static int reads;
    switch (reads++) {
    case 0: return memcpy(buffer, "(1 2 3)", 7), 7;
    case 1: return -1;
    case 2: return capacity + 1;
    default: return 0;
    }
}

static bool write_notes(void *data, const void *bytes, size_t length) {
    EXPECT(segue_eval(engine, "1", NULL) == SEGUE_MISUSE);
    EXPECT(segue_engine_free(engine) == SEGUE_MISUSE);
    SAME(data, "closed");
    return strncat(notes, bytes, length);
}

static bool refuse(void *data, const void *bytes, size_t length) { return false; }

static void streams_are_callbacks(void) {
    segue_engine *outer = engine;
    segue_streams streams = {read_list, write_notes, refuse, "closed", note};
    OK(segue_engine_new(&(segue_options){.sandboxed = true, .streams = &streams}, &engine));
    eval("(display (apply + (read)))");
    NOTED("6");
    eval("(define (try thunk) (guard (e ((file-error? e) 'failed)) (thunk)))");
    GIVES("(try read-char)", "failed");
    GIVES("(try read-char)", "failed");
    GIVES("(eof-object? (read-char))", "#t");
    GIVES("(try (lambda () (display 1 (current-error-port))))", "failed");
    NOTED("");
    OK(segue_engine_free(engine));
    NOTED("closed;");

    segue_options options = {.streams = &streams};
    EXPECT(segue_engine_new(&options, NULL) == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_engine_from_image("", 0, &options, &engine) == SEGUE_BAD_IMAGE);
    options.reserved[0] = 1;
    EXPECT(segue_engine_new(&options, &engine) == SEGUE_MISUSE);
    NOTED("closed;closed;closed;");

    streams = (segue_streams){.error = write_notes, .data = "closed"};
    OK(segue_engine_new(&(segue_options){.sandboxed = true, .streams = &streams}, &engine));
    GIVES("(display 'oops (current-error-port)) (eof-object? (read-char))", "#t");
    NOTED("oops");
    OK(segue_engine_free(engine));
    engine = outer;
}

/* Green threads */

static void threads_are_run_and_cancelled(void) {
    double seconds;
    eval("(define mail (make-channel 1))"
         "(fork (lambda () (note (channel-get mail)) (unwind-protect (sleep 9000) (note \"end\"))))");
    OK(segue_run_threads(engine, &seconds));
    EXPECT(seconds == INFINITY);
    eval("(channel-put! mail \"hello\")");
    NOTED("");
    OK(segue_run_threads(engine, &seconds));
    NOTED("hello;");
    EXPECT(seconds > 4500 && seconds <= 9000);
    OK(segue_cancel_threads(engine));
    NOTED("end;");
    OK(segue_run_threads(engine, &seconds));
    EXPECT(seconds == INFINITY);
}

static uint64_t failed_task;

static void note_failure(segue_engine *engine, void *data, uint64_t task, const char *origin) {
    EXPECT(segue_error_status(engine) == SEGUE_RAISED);
    OK(segue_error_object(engine, &made));
    note((void *)shown(keep(made)));
    note((void *)origin);
    failed_task = task;
    EXPECT(segue_engine_free(engine) == SEGUE_MISUSE);
}

static void a_failure_goes_to_the_handler_with_its_origin(void) {
    char wanted[64];
    EXPECT(segue_on_thread_failure(engine, NULL, "refused", note) == SEGUE_NULL_ARGUMENT);
    OK(segue_on_thread_failure(engine, note_failure, "replaced", note));
    OK(segue_on_thread_failure(engine, note_failure, "handler freed", note));
    NOTED("refused;replaced;");
    eval("(fork (lambda () (yield) (raise 'lost)))");
    segue_fail(engine, "earlier");
    failed_task = 99;
    OK(segue_run_threads(engine, NULL));
    NOTED("lost;top level at <eval>:1:1;");
    EXPECT(failed_task == 0);
    SAME(segue_error_message(engine), "earlier");

    SAME(run(start("(lambda () (unwind-protect (sleep 9000) (raise 'late)))", INFINITY)), "waiting");
    uint64_t id = segue_task_id(task);
    OK(segue_task_free(task));
    snprintf(wanted, sizeof wanted, "late;task %d;", (int)id);
    NOTED(wanted);
    EXPECT(id != 0 && failed_task == id);
}

/* Tasks */

static void a_task_runs_a_turn_at_a_time(void) {
    segue_value *argument = integer(5), *add = eval("(lambda (n) (+ n (channel-get mail)))");
    OK(segue_task_new(engine, add, 1, &argument, INFINITY, &task));
    EXPECT(next_run(task) == 0);
    SAME(run(task), "waiting");
    EXPECT(next_run(task) == INFINITY);
    eval("(channel-put! mail 2)");
    EXPECT(next_run(task) == 0);
    EXPECT(segue_task_run(task, NULL) == SEGUE_NULL_ARGUMENT);
    SAME(run(task), "7");
    EXPECT(next_run(task) == INFINITY);
    FAILS(segue_task_run(task, &made), SEGUE_MISUSE, "this task has ended");
    OK(segue_task_free(task));
    FAILS(segue_task_run(start("(lambda () (error \"no\"))", INFINITY), &made), SEGUE_RAISED, "no");
    OK(segue_task_free(task));
    EXPECT(segue_task_new(engine, add, 0, NULL, NAN, &task) == SEGUE_MISUSE);
}

static void a_task_has_a_time_limit(void) {
    TIMED_OUT(segue_task_run(start("(lambda () " SPIN ")", 0.01), &made));
    OK(segue_task_free(task));
    GIVES("(length (iota 9))", "9");
    OK(segue_task_set_time_slice(start("(lambda () " SPIN ")", INFINITY), 0.001));
    SAME(run(task), "waiting");
    EXPECT(next_run(task) == 0);
    FAILS(segue_task_set_time_slice(task, 1), SEGUE_MISUSE, "the task has begun");
    OK(segue_task_free(task));
}

static segue_task *bystander;

HOST(meddle) {
    FAILS(segue_task_run(task, &made), SEGUE_MISUSE, "the task is running");
    FAILS(segue_task_free(task), SEGUE_MISUSE, "the task is running");
    FAILS(segue_task_run(bystander, &made), SEGUE_MISUSE, NESTED);
    FAILS(segue_run_threads(engine, NULL), SEGUE_MISUSE, NESTED);
    FAILS(segue_cancel_threads(engine), SEGUE_MISUSE, NESTED);
    EXPECT(segue_engine_free(engine) == SEGUE_MISUSE);
    note("meddled");
    return SEGUE_OK;
}

HOST(free_task) { return segue_task_free(task); }

static void freeing_a_task_runs_its_cleanups(void) {
    OK(segue_define_function(engine, "meddle", 0, meddle, NULL, NULL));
    bystander = start("(lambda () 'unharmed)", INFINITY);
    SAME(run(start("(lambda () (meddle) (unwind-protect (sleep 9000) (meddle)))", 9000)), "waiting");
    NOTED("meddled;");
    EXPECT(next_run(task) > 4500 && next_run(task) <= 9000);
    OK(segue_task_free(task));
    NOTED("meddled;");
    SAME(run(bystander), "unharmed");
    OK(segue_task_free(bystander));

    SAME(run(start("(lambda () (unwind-protect (sleep 9000) (note \"later\")))", 9000)), "waiting");
    call(MAKE(function, "free-task", 0, free_task, NULL, NULL));
    NOTED("");
    OK(segue_run_threads(engine, NULL));
    NOTED("later;");
}

/* Pending calls */

/* Gives a number back at once, and leaves anything else to the test. */
static void fetch(segue_engine *engine, segue_pending *call, void *data, size_t count,
                  segue_value *const *arguments) {
    int64_t number;
    EXPECT(segue_error_status(engine) == SEGUE_OK);
    OK(segue_pending_on_cancel(call, note, "cancelled"));
    if (segue_to_integer(engine, arguments[0], &number) == SEGUE_OK)
        OK(segue_pending_complete(call, SEGUE_OK, arguments[0]));
    else
        pending = call;
}

static void start_fetching(void) {
    SAME(run(start("(lambda () (guard (e ((error-object? e) (error-object-message e)) (#t (list e)))"
                   "  (fetch 'later)))", INFINITY)), "waiting");
    EXPECT(next_run(task) == INFINITY);
}

static void complete(int status, const segue_value *value, const char *wanted) {
    OK(segue_pending_complete(pending, status, value));
    EXPECT(next_run(task) == 0);
    OK(segue_collect(engine));
    SAME(run(task), wanted);
    OK(segue_task_free(task));
    NOTED("");
}

static void a_function_completes_now_or_later(void) {
    EXPECT(segue_make_async(engine, "", 1, NULL, "refused", note, &made) == SEGUE_NULL_ARGUMENT);
    NOTED("refused;");
    OK(segue_define(engine, "fetch", MAKE(async, "fetch", 1, fetch, "fetch freed", note)));
    SAME(run(start("(lambda () (list (fetch 1) (fetch 'later) (fetch 3)))", INFINITY)), "waiting");
    complete(SEGUE_OK, MAKE(string, "two", 3), "(1 \"two\" 3)");
    start_fetching();
    complete(SEGUE_OK, NULL, shown(eval("(if #f #f)")));
    start_fetching();
    complete(segue_fail(engine, "no such item"), NULL, "\"fetch: no such item\"");
    start_fetching();
    complete(segue_raise(engine, eval("(vector 404)")), NULL, "(#(404))");
    start_fetching();
    complete(SEGUE_FILE_ERROR, NULL, "\"fetch: a file could not be read\"");
    start_fetching();
    complete(-3, NULL, "\"fetch: failed with the status -3\"");
    EXPECT(segue_task_run(start("fetch", INFINITY), &made) == SEGUE_RAISED);
    EXPECT(strstr(segue_error_message(engine), "expected 1 argument"));
    OK(segue_task_free(task));

    eval("(fork (lambda () (note (fetch 'later))))");
    OK(segue_run_threads(engine, NULL));
    OK(segue_pending_complete(pending, SEGUE_OK, MAKE(string, "forked", 6)));
    OK(segue_run_threads(engine, NULL));
    NOTED("forked;");
}

static void give_up(void *call) {
    OK(segue_pending_complete(call, SEGUE_OK, NULL));
    note("gave up");
}

static void the_host_learns_that_nothing_waits(void) {
    start_fetching();
    OK(segue_task_free(task));
    NOTED("cancelled;");
    OK(segue_pending_on_cancel(pending, give_up, pending));
    NOTED("gave up;");

    start_fetching();
    OK(segue_pending_on_cancel(pending, give_up, pending));
    OK(segue_task_free(task));
    NOTED("gave up;");

    start_fetching();
    OK(segue_pending_complete(pending, SEGUE_OK, NULL));
    OK(segue_task_free(task));
    NOTED("");

    EVAL_FAILS("(fetch 'later)", SEGUE_RAISED,
               "fetch: only a task or a forked thread can call an async function");
    NOTED("cancelled;");
    OK(segue_pending_complete(pending, SEGUE_OK, NULL));
    OK(segue_run_threads(engine, NULL));
}

static void call_back(segue_engine *engine, segue_pending *call, void *data, size_t count,
                      segue_value *const *arguments) {
    EXPECT(segue_call(engine, arguments[0], 0, NULL, NULL) == SEGUE_ESCAPING);
    OK(segue_pending_complete(call, SEGUE_ESCAPING, NULL));
}

static void an_escape_passes_an_async_function(void) {
    OK(segue_define(engine, "call-back", MAKE(async, "call-back", 1, call_back, NULL, NULL)));
    SAME(run(start("(lambda () (let/ec k (call-back (lambda () (k 'out))) 'in))", INFINITY)), "out");
    OK(segue_task_free(task));
}

/* Misuse */

static void *intrude(void *unused) {
    double seconds;
    EXPECT(segue_set_deadline(engine, 0) == SEGUE_WRONG_THREAD);
    EXPECT(segue_task_run(task, &made) == SEGUE_WRONG_THREAD);
    EXPECT(segue_task_next_run(task, &seconds) == SEGUE_WRONG_THREAD);
    EXPECT(segue_task_free(task) == SEGUE_WRONG_THREAD);
    EXPECT(segue_pending_complete(pending, SEGUE_OK, NULL) == SEGUE_WRONG_THREAD);
    EXPECT(segue_pending_on_cancel(pending, NULL, NULL) == SEGUE_WRONG_THREAD);
    EXPECT(segue_environment_find(environment, "car", &made) == SEGUE_WRONG_THREAD);
    EXPECT(segue_environment_free(environment) == SEGUE_WRONG_THREAD);
    return NULL;
}

static void other_threads_and_engines_are_refused(void) {
    pthread_t thread;
    segue_engine *other;
    segue_value *foreign;
    start_fetching();
    EXPECT(pthread_create(&thread, NULL, intrude, NULL) == 0 && pthread_join(thread, NULL) == 0);
    OK(segue_engine_new(NULL, &other));
    OK(segue_make_string(other, "theirs", 6, &foreign));
    FAILS(segue_pending_complete(pending, SEGUE_OK, keep(foreign)), SEGUE_MISUSE,
          "this value belongs to another engine");
    EXPECT(segue_environment_define(environment, "x", foreign) == SEGUE_MISUSE);
    EXPECT(segue_task_new(engine, foreign, 0, NULL, INFINITY, &task) == SEGUE_MISUSE);
    EXPECT(segue_task_new(engine, eval("car"), 1, &foreign, INFINITY, &task) == SEGUE_MISUSE);
    OK(segue_engine_free(other));
    complete(SEGUE_OK, integer(1), "1");
}

static void nulls_are_refused(void) {
    const segue_status statuses[] = {
        segue_set_deadline(NULL, 1),
        segue_find(engine, NULL, &made),
        segue_find(engine, "car", NULL),
        segue_compile(engine, NULL, "1", &made),
        segue_compile(engine, "", "1", NULL),
        segue_define_library(engine, "(a)", 1, NULL, NULL),
        segue_environment_new(engine, "", NULL),
        segue_environment_define(environment, "x", NULL),
        segue_environment_find(NULL, "car", &made),
        segue_environment_compile(environment, "", "1", NULL),
        segue_run_threads(NULL, NULL),
        segue_cancel_threads(NULL),
        segue_task_new(engine, NULL, 0, NULL, 1, &task),
        segue_task_new(engine, integer(1), 0, NULL, 1, NULL),
        segue_task_run(NULL, &made),
        segue_task_next_run(NULL, NULL),
        segue_pending_complete(NULL, SEGUE_OK, NULL),
        segue_pending_on_cancel(NULL, NULL, NULL),
    };
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        EXPECT(statuses[i] == SEGUE_NULL_ARGUMENT);
    EXPECT(segue_task_id(NULL) == 0);
    OK(segue_task_free(NULL));
    OK(segue_environment_free(NULL));
}

static void free_bystander(void *text) {
    OK(segue_task_free(bystander));
    note(text);
}

static void handles_outlive_their_engine(void) {
    const char *ends[] = {"bystander freed;", "handler freed;", "fetch freed;", "cancelled;"};
    size_t length = 0;
    double seconds;
    bystander = start("(lambda () (unwind-protect (sleep 9000) (note \"never\")))", INFINITY);
    SAME(run(bystander), "waiting");
    MAKE(data, "", "bystander freed", free_bystander);
    segue_task *unstarted = start("list", INFINITY);
    SAME(run(start("(lambda () (unwind-protect (fetch 'later) (note \"never\")))", 9000)), "waiting");
    segue_value *value = eval("(list 1)");
    OK(segue_set_deadline(engine, 9000));
    OK(segue_engine_free(engine));

    EXPECT(segue_task_run(task, &made) == SEGUE_MISUSE);
    EXPECT(segue_task_next_run(task, &seconds) == SEGUE_MISUSE);
    EXPECT(segue_environment_find(environment, "car", &made) == SEGUE_MISUSE);
    OK(segue_pending_complete(pending, SEGUE_OK, value));
    OK(segue_task_free(task));
    OK(segue_task_free(unstarted));
    OK(segue_environment_free(environment));
    for (size_t i = 0; i < sizeof ends / sizeof *ends; length += strlen(ends[i++]))
        EXPECT(strstr(notes, ends[i]));
    EXPECT(strlen(notes) == length);
}

int main(void) {
    OK(segue_engine_new(&(segue_options){.gc_stress = true}, &engine));
    OK(segue_define_function(engine, "note", 1, note_text, NULL, NULL));
    RUN(a_deadline_ends_calls_until_it_is_cleared);
    RUN(the_host_limits_workers);
    RUN(a_missing_name_is_no_error);
    RUN(a_script_is_compiled_once_and_has_a_name);
    RUN(the_host_defines_libraries);
    RUN(an_environment_has_only_what_is_granted);
    RUN(streams_are_callbacks);
    RUN(threads_are_run_and_cancelled);
    RUN(a_failure_goes_to_the_handler_with_its_origin);
    RUN(a_task_runs_a_turn_at_a_time);
    RUN(a_task_has_a_time_limit);
    RUN(freeing_a_task_runs_its_cleanups);
    RUN(a_function_completes_now_or_later);
    RUN(the_host_learns_that_nothing_waits);
    RUN(an_escape_passes_an_async_function);
    RUN(other_threads_and_engines_are_refused);
    RUN(nulls_are_refused);
    RUN(handles_outlive_their_engine);
    while (kept_count > 0) OK(segue_value_free(kept[--kept_count]));
}
