#include "sql/functions.h"

#include "base/numbers.h"
#include "base/text.h"
#include "trace/shown_stacks.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <regex.h>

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

struct pattern {
    regex_t compiled;
    locale_t locale; // in which a character is one of UTF-8
};

static void free_pattern(void *argument) {
    struct pattern *pattern = argument;
    regfree(&pattern->compiled);
    if (pattern->locale)
        freelocale(pattern->locale);
    free(pattern);
}

// What stands between brackets for an escape, or NULL.
static const char *class_of(char letter) {
    static const char letters[] = "dwsDWStnr";
    static const char *const classes[] = {
        "0-9", "[:alnum:]_", "[:space:]", "^0-9", "^[:alnum:]_", "^[:space:]", "\t", "\n", "\r"};
    return letter && strchr(letters, letter) ? classes[strchr(letters, letter) - letters] : NULL;
}

// libc unrolls counted repeats, and backtracks for a reference: either can take without end.
static const char *translate_pattern(const char *given, struct bytes *out) {
    enum { LARGEST_UNROLLED = 20000 };
    double size = (double)strlen(given);
    bool is_in_class = false;
    for (const char *at = given; *at; at++) {
        const char *class = *at == '\\' ? class_of(at[1]) : NULL;
        if (*at == '\\' && at[1] >= '1' && at[1] <= '9' && !is_in_class)
            return "regexp has no back-references";
        if (class ? is_in_class && *class == '^'
                  : *at == '\\' && isalnum((unsigned char)at[1]) &&
                        (is_in_class || (at[1] | 0x20) != 'b'))
            return "regexp knows \\d, \\w, \\s, \\t, \\n and \\r, and outside brackets \\D, \\W, \\S, \\b and \\B";
        if (*at == '{' && !is_in_class) {
            char *end;
            double least = strtod(at + 1, &end);
            size *= fmax(fmax(least, *end == ',' ? strtod(end + 1, NULL) : 0), 1);
        }
        size_t length = *at == '\\' && at[1] && (!is_in_class || class) ? 2 : 1;
        if (class) {
            bytes_put_text(out, is_in_class ? "" : "[");
            bytes_put_text(out, class);
            bytes_put_text(out, is_in_class ? "" : "]");
        } else {
            bytes_put(out, at, length);
            is_in_class = length == 1 && (*at == '[' || *at == ']')
                              ? *at == '[' || at[-(at > given)] == ':'
                              : is_in_class;
        }
        at += length - 1;
    }
    ARRAY_PUSH(out, '\0');
    return size <= LARGEST_UNROLLED
               ? NULL
               : "regexp: the pattern's length times its counts of repeats is over 20,000";
}

static struct pattern *compile_pattern(sqlite3_context *context, const char *given) {
    struct bytes text = {0};
    char message[128] = "regexp: ";
    const char *fault = translate_pattern(given, &text);
    struct pattern *pattern = memory_zeroed(1, sizeof *pattern);
    locale_t usual = uselocale(pattern->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
    int status =
        fault ? 0 : regcomp(&pattern->compiled, (const char *)text.items, REG_EXTENDED | REG_NOSUB);
    uselocale(usual);
    ARRAY_FREE(&text);
    if (!fault && !status)
        return pattern;
    if (status)
        regerror(status, &pattern->compiled, message + strlen(message),
                 sizeof message - strlen(message));
    sqlite3_result_error(context, fault ? fault : message, -1);
    if (pattern->locale)
        freelocale(pattern->locale);
    free(pattern);
    return NULL;
}

// SQLite turns `text REGEXP pattern` into regexp(pattern, text).
static void regexp(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const char *given = (const char *)sqlite3_value_text(arguments[0]),
               *text = (const char *)sqlite3_value_text(arguments[1]);
    struct pattern *kept = sqlite3_get_auxdata(context, 0),
                   *pattern = kept || !given || !text ? kept : compile_pattern(context, given);
    if (pattern && text) {
        locale_t usual = uselocale(pattern->locale);
        sqlite3_result_int(context, regexec(&pattern->compiled, text, 0, NULL, 0) == 0);
        uselocale(usual);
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
