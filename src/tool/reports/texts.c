// How reports word threads, places and counts.
#include "analysis/own_code.h"
#include "base/command.h"
#include "base/text.h"
#include "output/abbreviation.h"
#include "output/nouns.h"
#include "patterns/glob.h"
#include "reports/report.h"

#include <math.h>

enum { CALLERS_IN_TEXT = 4, MOST_CALLERS = 32 };

void forget_texts(struct report *report) {
    ARRAY_EACH (text, &report->texts)
        free(*text);
    report->texts.count = 0;
}

void release_texts(struct report *report) {
    interner_free(&report->keys);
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
    return text_of(report, "%s", format_counted(count, noun).text);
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
    return text_of(report, "%s (%u)%s",
                   *thread->name ? text_cut_to(report, thread->name, 40) : "thread", thread->tid,
                   text_of_host(report, id));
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

const char *text_of_walk(struct report *report, const char *callee, struct cut_walk cut) {
    struct bytes text = {0};
    bytes_put_text(&text, callee ? callee : "");
    while (cut_walk_next(&cut)) {
        bytes_put_text(&text, !text.count ? "" : cut.follows_gap ? " < … < " : " < ");
        bytes_put_text(&text, cut.walk.symbol->function);
    }
    bytes_put_string(&text, "");
    ARRAY_PUSH(&report->texts, (char *)text.items);
    return *text.items ? (const char *)text.items : NULL;
}

// A line has no room for the insides of std::mutex or of a Rust channel.
static struct cut_walk walk_of_callers(const struct report *report, uint32_t stack) {
    bool is_text = document_is_text(report->out);
    return (struct cut_walk){is_text ? stack_walk_near_own_code(report->trace, stack)
                                     : stack_walk_as_shown(report->trace, stack),
                             .room = report->depth ? report->depth
                                     : is_text     ? CALLERS_IN_TEXT
                                                   : MOST_CALLERS};
}

const char *text_of_callers(struct report *report, const char *callee, uint32_t stack) {
    return text_of_walk(report, callee, walk_of_callers(report, stack));
}

// The first frame of `stack` that the other has not, or NULL.
static const char *text_of_difference(struct report *report, uint32_t stack, uint32_t other) {
    struct stack_walk walk = walk_of_callers(report, stack).walk;
    struct stack_walk others = walk_of_callers(report, other).walk;
    while (stack_walk_next(&walk)) {
        const struct trace_symbol *own = walk.symbol;
        if (!stack_walk_next(&others) || own->function != others.symbol->function)
            return own->function;
        if (own->line != others.symbol->line)
            return text_of(report, "%s:%u", own->function, own->line);
    }
    return NULL;
}

struct row_text row_text_of(const char *text, uint32_t stack) {
    return (struct row_text){text ? string_copy(text) : NULL, stack};
}

void row_texts_free(struct row_text *rows, size_t count) {
    while (count)
        free(rows[--count].text);
    free(rows);
}

const char *text_told_apart(struct report *report, const struct row_text *rows, size_t count,
                            size_t index) {
    struct row_text own = rows[index];
    const char *differences = NULL;
    for (size_t i = 0; own.text && document_is_text(report->out) && i < count; i++) {
        if (i == index || !rows[i].text || strcmp(rows[i].text, own.text) != 0)
            continue;
        const char *difference = text_of_difference(report, own.stack, rows[i].stack);
        if (difference && !(differences && strstr(differences, difference)))
            differences =
                differences ? text_of(report, "%s, %s", differences, difference) : difference;
    }
    return differences ? text_of(report, "%s (via %s)", own.text, differences) : own.text;
}

const char *text_cut_to(struct report *report, const char *text, size_t columns) {
    char *printable = text_printable(text), *brief = abbreviate(printable, columns);
    free(printable);
    ARRAY_PUSH(&report->texts, brief);
    return brief;
}

const char *text_of_brief_command(struct report *report, const struct trace_process *process) {
    enum { SHORT_ENOUGH = 60, MOST_FILES = 3 };
    static const char takes_value[] = "-M? -I -D -isystem -include -dump* -plugin -dynamic-linker";
    const char *command = short_command(process), *option = "";
    const char *brief = text_of(report, "%.*s …", (int)strcspn(command, " "), command);
    int files = 0;
    for (const char *at = strchr(command, ' '); at && files < MOST_FILES;
         at = strchr(at + 1, ' ')) {
        const char *word = text_of(report, "%.*s", (int)strcspn(at + 1, " "), at + 1);
        bool is_file = *word != '-' && strchr(last_component(word), '.') &&
                       !glob_list_matches("/tmp/cc* /usr/lib/* /lib*", word) &&
                       !glob_list_matches(takes_value, option);
        if (is_file || (strcmp(option, "-o") == 0 && !glob_list_matches("/tmp/cc*", word)))
            brief = text_of(report, "%s %s", brief, last_component(word)), files++;
        option = word;
    }
    return strlen(command) <= SHORT_ENOUGH || !files ? command : brief;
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

const char *text_of_levels(struct report *report, const int64_t *levels, size_t count,
                           int64_t top) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    enum { TOP_BAR = COUNT_OF(bars) - 1 };
    const char *line = "";
    for (size_t i = 0; i < count; i++) {
        double share = fmax(0, fmin(1, (double)levels[i] / (double)max_i64(1, top)));
        line = text_of(report, "%s%s", line, bars[lround(share * TOP_BAR)]);
    }
    return line;
}
