#include "sql/functions.h"

#include "base/numbers.h"
#include "base/text.h"
#include "trace/shown_stacks.h"

#include <math.h>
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

// In SQLite's memory, so that its limit holds.
struct gathered {
    double *values, percent;
    size_t count, capacity;
    bool has_reals;
};

static bool is_number(sqlite3_value *value) {
    return sqlite3_value_numeric_type(value) == SQLITE_INTEGER ||
           sqlite3_value_type(value) == SQLITE_FLOAT;
}

static void gather(sqlite3_context *context, int count, sqlite3_value **arguments) {
    struct gathered *all = sqlite3_aggregate_context(context, sizeof *all);
    double percent = count == 1                ? 50
                     : is_number(arguments[1]) ? sqlite3_value_double(arguments[1])
                                               : NAN;
    if (!all || sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    const char *fault = !(percent >= 0 && percent <= 100)
                            ? "percentile() takes a percentage from 0 to 100"
                        : all->count && percent != all->percent
                            ? "percentile() takes the same percentage for each row"
                        : !is_number(arguments[0]) ? "median() and percentile() take numbers"
                                                   : NULL;
    if (fault) {
        sqlite3_result_error(context, fault, -1);
        return;
    }
    if (all->count == all->capacity) {
        double *larger =
            sqlite3_realloc64(all->values, (all->capacity * 3 / 2 + 16) * (uint64_t)sizeof *larger);
        if (!larger) {
            sqlite3_result_error_nomem(context);
            return;
        }
        all->values = larger;
        all->capacity = all->capacity * 3 / 2 + 16;
    }
    all->percent = percent;
    all->has_reals |= sqlite3_value_type(arguments[0]) == SQLITE_FLOAT;
    all->values[all->count++] = sqlite3_value_double(arguments[0]);
}

// Quickselect: afterwards no earlier value is larger than that at `rank`, and no later one smaller.
static void select_rank(double *values, int64_t count, int64_t rank) {
    uint64_t random = 1;
    for (int64_t first = 0, last = count - 1; first < last;) {
        random = random * UINT64_C(6364136223846793005) + 1;
        double pivot = values[first + (int64_t)((random >> 24) % (uint64_t)(last - first + 1))];
        int64_t left = first, right = last;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        first = rank > right ? left : first;
        last = rank < left ? right : last;
    }
}

// Between two values it interpolates, as DuckDB's quantile_cont and Spark's percentile do.
static void give_percentile(sqlite3_context *context) {
    struct gathered *all = sqlite3_aggregate_context(context, 0);
    if (!all || !all->count)
        return;
    double place = all->percent * (double)(all->count - 1) / 100, next = INFINITY;
    size_t rank = (size_t)place;
    select_rank(all->values, (int64_t)all->count, (int64_t)rank);
    for (size_t i = rank + 1; i < all->count; i++)
        next = fmin(next, all->values[i]);
    double value = all->values[rank];
    value += place > (double)rank && next > value ? (next - value) * (place - (double)rank) : 0;
    if (!all->has_reals && value == floor(value) && fabs(value) < 0x1p62)
        sqlite3_result_int64(context, (int64_t)value);
    else
        sqlite3_result_double(context, value);
    sqlite3_free(all->values);
}

bool sql_functions_create(sqlite3 *database, struct trace *trace) {
    static const struct {
        const char *name;
        int arguments;
        void (*plain)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {{"has_text", 2, has_text},
                     {"shown_stack", 1, shown_stack},
                     {"regexp", 2, regexp},
                     {"median", 1, NULL},
                     {"percentile", 2, NULL}};
    bool is_done = true;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        is_done &=
            sqlite3_create_function(database, functions[i].name, functions[i].arguments,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC, trace, functions[i].plain,
                                    functions[i].plain ? NULL : gather,
                                    functions[i].plain ? NULL : give_percentile) == SQLITE_OK;
    return is_done;
}
