// How reports word threads, places and counts.
#include "analysis/own_code.h"
#include "base/command.h"
#include "base/text.h"
#include "output/abbreviation.h"
#include "reports/report.h"

enum { CALLERS_IN_TEXT = 4, MOST_CALLERS = 32 };

void forget_texts(struct report *report) {
    ARRAY_EACH (text, &report->texts)
        free(*text);
    report->texts.count = 0;
}

void release_texts(struct report *report) {
    forget_texts(report);
    ARRAY_FREE(&report->texts);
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
    if (thread->groups_of)
        return text_of(report, "%s (%u)", thread->name,
                       trace_thread(report->trace, thread->groups_of)->tid);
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
    // A line has no room for the insides of std::mutex or of a Rust channel.
    struct stack_walk walk = document_is_text(report->out)
                                 ? stack_walk_near_own_code(report->trace, stack)
                                 : stack_walk_of(report->trace, stack);
    while (room-- && stack_walk_next(&walk)) {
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
