#include "sql/functions.h"

#include "base/numbers.h"
#include "base/text.h"
#include "sql/percentiles.h"
#include "trace/shown_stacks.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static void shown_stack(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const struct trace *trace = sqlite3_user_data(context);
    int64_t stack = sqlite3_value_int64(arguments[0]);
    if (stack > 0 && stack <= trace_last_id(trace, TRACE_STACKS))
        sqlite3_result_int64(context, trace_shown_stack(trace, (uint32_t)stack));
}

static void has_text(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    const char *part = (const char *)sqlite3_value_text(arguments[1]);
    if (text && part)
        sqlite3_result_int(context, text_contains(text, part));
}

// Bounds on the search of one text, which can otherwise take without end.
enum { MOST_MATCH_STEPS = 5 * 1000 * 1000, MOST_MATCH_KIB = 16 << 10 };

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
};

static void free_pattern(void *argument) {
    struct pattern *pattern = argument;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

static void fail_regexp(sqlite3_context *context, int cause) {
    char message[256] = "regexp: ";
    pcre2_get_error_message(cause, (PCRE2_UCHAR *)message + strlen(message),
                            sizeof message - strlen(message));
    sqlite3_result_error(context, message, -1);
}

static struct pattern *compile_pattern(sqlite3_context *context, PCRE2_SPTR given) {
    int cause;
    pcre2_code *code =
        pcre2_compile(given, PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF,
                      &cause, &(PCRE2_SIZE){0}, NULL);
    if (!code) {
        fail_regexp(context, cause);
        return NULL;
    }
    struct pattern *pattern = memory_zeroed(1, sizeof *pattern);
    *pattern =
        (struct pattern){code, pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL)};
    if (!pattern->match || !pattern->limits)
        memory_fail();
    pcre2_set_match_limit(pattern->limits, MOST_MATCH_STEPS);
    pcre2_set_heap_limit(pattern->limits, MOST_MATCH_KIB);
    return pattern;
}

// SQLite turns `text REGEXP pattern` into regexp(pattern, text).
static void regexp(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    PCRE2_SPTR given = sqlite3_value_text(arguments[0]), text = sqlite3_value_text(arguments[1]);
    struct pattern *kept = sqlite3_get_auxdata(context, 0),
                   *pattern = kept || !given || !text ? kept : compile_pattern(context, given);
    if (pattern && text) {
        int result = pcre2_match(pattern->code, text, PCRE2_ZERO_TERMINATED, 0, 0, pattern->match,
                                 pattern->limits);
        if (result >= PCRE2_ERROR_NOMATCH)
            sqlite3_result_int(context, result >= 0);
        else
            fail_regexp(context, result);
    }
    if (pattern && !kept)
        sqlite3_set_auxdata(context, 0, pattern, free_pattern);
}

bool sql_functions_create(sqlite3 *database, struct trace *trace) {
    static const struct {
        const char *name;
        int arguments;
        void (*compute)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"has_text", 2, has_text}, {"shown_stack", 1, shown_stack}, {"regexp", 2, regexp}};
    bool is_done = sql_percentiles_create(database);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        is_done &= sqlite3_create_function(database, functions[i].name, functions[i].arguments,
                                           SQLITE_UTF8 | SQLITE_DETERMINISTIC, trace,
                                           functions[i].compute, NULL, NULL) == SQLITE_OK;
    return is_done;
}
