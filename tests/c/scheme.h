/* What the tests of engines share. */

#include "expect.h"

#define SAME(text, wanted) same(__LINE__, text, wanted)
#define GIVES(text, wanted) SAME(shown(eval(text)), wanted)
#define FAILS(call, status, message) \
    (EXPECT((call) == status), EXPECT(segue_error_status(engine) == status), \
     SAME(segue_error_message(engine), message))
#define EVAL_FAILS(text, status, message) FAILS(segue_eval(engine, text, NULL), status, message)
#define MAKE(type, ...) (OK(segue_make_##type(engine, __VA_ARGS__, &made)), keep(made))
#define HOST(name) \
    static segue_status name(segue_engine *engine, void *data, size_t count, \
                             segue_value *const *arguments, segue_value **result)
#pragma GCC diagnostic ignored "-Wunused-parameter"

static segue_engine *engine;
static segue_value *made, *kept[256];
static size_t kept_count;
static char notes[256];

static void same(int line, const char *text, const char *wanted) {
    if (strcmp(text, wanted) == 0) return;
    fprintf(stderr, "got %s\n", text);
    fail(__FILE__, line, wanted);
}

/* Frees the handle at the end of `main`, after its engine. */
static segue_value *keep(segue_value *value) {
    EXPECT(kept_count < sizeof kept / sizeof *kept);
    return kept[kept_count++] = value;
}

static segue_value *eval(const char *text) {
    segue_value *value;
    if (segue_eval(engine, text, &value)) fail(text, 0, segue_error_message(engine));
    return keep(value);
}

static const char *shown(const segue_value *value) {
    const char *text;
    OK(segue_write(engine, value, &text, NULL));
    return text;
}

static segue_value *integer(int64_t number) { return MAKE(integer, number); }

static void note(void *text) { strcat(strcat(notes, text), ";"); }

#define NOTED(wanted) (SAME(notes, wanted), notes[0] = 0)
