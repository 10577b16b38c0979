// The helpers that all reports use.
#include "analysis/stack_walk.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/output/abbreviation.h"
#include "cli/reports/report.h"
#include "record/tasks/command.h"

enum { CALLERS_IN_TEXT = 4, MOST_CALLERS = 32 };

size_t rows_to_show(const struct report *report, size_t count, size_t usual) {
    return min_u64(count, report->top ? report->top : usual);
}

size_t all_unless_text(const struct report *report, size_t usual) {
    return document_is_text(report->out) ? usual : SIZE_MAX;
}

void put_rest(struct report *report, size_t count, size_t shown) {
    if (shown < count)
        document_line(report->out, TONE_FAINT, "… and %s more (--top N)",
                      format_count(count - shown).text);
}

void put_nothing(struct report *report, const char *what, const char *advice) {
    const struct trace_filter *filter = &report->filter;
    if (filter->threads || filter->from_ns != INT64_MIN || filter->to_ns != INT64_MAX)
        document_line(report->out, TONE_PLAIN, "There are no %s within these filters.", what);
    else
        document_line(report->out, TONE_PLAIN, "This trace has no %s. %s", what, advice);
}

static void forget_texts(struct report *report) {
    ARRAY_EACH (text, &report->texts)
        free(*text);
    report->texts.count = 0;
}

void release_texts(struct report *report) {
    forget_texts(report);
    ARRAY_FREE(&report->texts);
}

void put_row(struct report *report, const struct value *values) {
    document_row(report->out, values);
    forget_texts(report);
}

void put_field(struct report *report, const char *key, struct value value) {
    document_field(report->out, key, value);
}

const char *text_of(struct report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    ARRAY_PUSH(&report->texts, text);
    return text;
}

const char *text_of_count(struct report *report, uint64_t count, const char *noun) {
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return text_of(report, "%s %s%s", format_count(count).text, noun, count == 1 ? "" : plural);
}

const char *text_of_thread(struct report *report, uint32_t id) {
    const struct trace_thread *thread = trace_thread(report->trace, id);
    if (!thread->id)
        return "unknown thread";
    if (thread->is_fiber)
        return text_of(report, "%s (fiber %u)", text_cut_to(report, thread->name, 40), id);
    return text_of(report, "%s (%u)",
                   *thread->name ? text_cut_to(report, thread->name, 40) : "thread", thread->tid);
}

static const char *last_component(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *text_of_source(struct report *report, const char *file, uint32_t line) {
    if (!*file)
        return NULL;
    return line ? text_of(report, "%s:%u", last_component(file), line) : last_component(file);
}

const char *text_of_callers(struct report *report, const char *callee, uint32_t stack) {
    const char *text = callee;
    size_t room = document_is_text(report->out) ? CALLERS_IN_TEXT : MOST_CALLERS;
    for (struct stack_walk walk = stack_walk_of(report->trace, stack);
         room-- && stack_walk_next(&walk);) {
        const char *function = walk.symbol->function;
        text = text ? text_of(report, "%s < %s", text, function) : function;
        if (strcmp(function, "main") == 0)
            break;
    }
    return text;
}

const char *text_cut_to(struct report *report, const char *text, size_t columns) {
    char *printable = text_printable(text), *brief = abbreviate(printable, columns);
    free(printable);
    ARRAY_PUSH(&report->texts, brief);
    return brief;
}

const char *text_of_path(struct report *report) {
    const char *path = report->path;
    path = text_of(report, "%s%s", path[0] == '-' && path[1] ? "./" : "", path);
    char *word = command_of_arguments((char *[]){(char *)path, NULL});
    const char *text = text_of(report, "%s", word);
    free(word);
    return text;
}

const char *module_name(const struct report *report, uint32_t module) {
    const char *path = trace_module(report->trace, module)->path;
    return *path ? last_component(path) : NULL;
}

struct time_split time_split_of(const struct report *report, int64_t total_ns, struct off_cpu off) {
    if (!trace_has_waits(report->trace))
        return (struct time_split){0};
    add_capped(&total_ns, -off.preempted_ns);
    add_capped(&total_ns, -off.blocked_ns);
    return (struct time_split){value_integer(total_ns), value_integer(off.preempted_ns),
                               value_integer(off.blocked_ns)};
}
