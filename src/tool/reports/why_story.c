// Puts the tree of a story into words.
#include "base/memory.h"
#include "reports/why.h"
#include "trace/labels.h"

enum { USUAL_LINES = 14, MOST_LINES = 200, WORD_WIDTH = 80, LEAST_PERCENT = 2 };

static const char *quoted(struct report *report, const char *name) {
    return text_of(report, "`%s`", text_cut_to(report, name, WORD_WIDTH));
}

static uint32_t process_of(const struct report *report, const struct story_node *node) {
    return trace_thread(report->trace, node->thread)->process;
}

static const char *text_of_who(struct report *report, const struct story *story,
                               const struct story_node *node) {
    const struct trace_thread *thread = trace_thread(report->trace, node->thread);
    uint32_t pid = trace_process(report->trace, thread->process)->pid;
    const struct story_node *waiter = &story->nodes.items[node->parent];
    const char *who = quoted(report, node->who);
    if (node->has_other_threads)
        return who;
    if (trace_process(report->trace, process_of(report, waiter))->host !=
        trace_host_of(report->trace, node->thread)->id)
        return text_of(report, "%s (pid %u%s)", who, pid, text_of_host(report, node->thread));
    if (trace_process(report->trace, process_of(report, waiter))->pid != pid)
        return text_of(report, "%s (pid %u)", who, pid);
    return strcmp(thread->name, trace_thread(report->trace, waiter->thread)->name) == 0
               ? text_of(report, "%s (thread %u)", who, thread->tid)
               : who;
}

// " in `compact` (store.c:88)", or as much of that as is known.
static const char *text_of_place(struct report *report, const struct story_node *node) {
    const struct trace_symbol *symbol = story_frame_of(report->trace, node->stack);
    const char *function =
        symbol && !function_is_nameless(symbol->function) ? symbol->function : NULL;
    bool is_named = !node->is_wait && (node->state == STATE_RUNNING || node->state == STATE_SLEEP ||
                                       node->state == STATE_FAULT);
    function = is_named && node->name ? node->name : function;
    const char *source = symbol && symbol->function == function
                             ? text_of_source(report, symbol->file, symbol->line)
                             : NULL;
    const char *place = node->zone ? text_of(report, " in %s", quoted(report, node->zone)) : "";
    if (function && !(node->zone && strcmp(function, node->zone) == 0))
        place = text_of(report, "%s%s in %s", place, *place ? "," : "", quoted(report, function));
    return source ? text_of(report, "%s (%s)", place, source) : place;
}

static const char *text_of_lock_name(struct report *report, const char *name) {
    if (!name)
        return "a lock";
    return strstr(name, " lock") && !strchr(name, '/')
               ? text_of(report, "the %s", name)
               : text_of(report, "the lock %s", quoted(report, name));
}

static const char *text_of_wait(struct report *report, const struct story *story,
                                const struct story_node *node, bool is_brief) {
    static const char *const ways[WAIT_KINDS] = {[WAIT_FOR_CONDITION] = "on a condition",
                                                 [WAIT_FOR_SEMAPHORE] = "on a semaphore",
                                                 [WAIT_FOR_FUTEX] = "on a futex",
                                                 [WAIT_FOR_BARRIER] = "at a barrier",
                                                 [WAIT_FOR_THREAD] = "to end",
                                                 [WAIT_FOR_CHILD] = "to end",
                                                 [WAIT_FOR_SIGNAL] = "to send a signal",
                                                 [WAIT_FOR_PIPE] = "on a pipe",
                                                 [WAIT_FOR_EVENT] = "on an eventfd",
                                                 [WAIT_FOR_SOCKET] = "on a socket"};
    const char *who = text_of_who(report, story, node);
    if (node->is_lock)
        return text_of(report, "for %s, held by %s", text_of_lock_name(report, node->name), who);
    if (is_brief || !ways[node->kind])
        return text_of(report, "for %s", who);
    bool is_named = node->name && strcmp(node->name, "socket pair") != 0;
    return text_of(report, "for %s %s%s", who, ways[node->kind],
                   is_named ? text_of(report, ", %s", quoted(report, node->name)) : "");
}

// As "sleeping in `f`", or with `is_past` as "slept in `f`".
static const char *text_of_node(struct report *report, const struct story *story,
                                const struct story_node *node, bool is_past, bool is_brief) {
    const char *waiting = is_past ? "waited" : "waiting", *place = text_of_place(report, node);
    const char *name = node->name ? node->name : "";
    // Those of weft's own making start with an article.
    const char *what =
        strncmp(name, "a ", 2) == 0 || strncmp(name, "an ", 3) == 0 || strncmp(name, "the ", 4) == 0
            ? name
            : quoted(report, name);
    if (node->is_wait)
        return text_of(report, "%s %s%s", waiting, text_of_wait(report, story, node, is_brief),
                       is_brief || !*place ? "" : text_of(report, ";%s", place));
    switch (node->state) {
    case STATE_STALLED:
        return text_of(report, "%s for weft's recorder", waiting);
    case STATE_RUNNING:
        if (is_past && what != name && !*place)
            return "was running";
        return text_of(report, "%s%s", is_past ? "ran" : "running",
                       what == name ? text_of(report, " in %s", name) : place);
    case STATE_PREEMPTED:
        return text_of(report, "%spreempted by %s", is_past ? "was " : "", what);
    case STATE_SLEEP:
        return text_of(report, "%s%s", is_past ? "slept" : "sleeping", place);
    case STATE_IDLE:
        return text_of(report, "%sidle%s", is_past ? "was " : "", place);
    case STATE_FAULT:
        return text_of(report, "%s for a page%s", waiting, place);
    case STATE_UNKNOWN:
        return node->who ? text_of(report, "%s for an unknown cause (%s)%s", waiting, what, place)
                         : text_of(report, "%sunknown: %s", is_past ? "did something " : "", name);
    default:
        return text_of(report, "%s for %s%s%s", waiting,
                       node->state == STATE_FILE && what != name && node->kind == WAIT_FOR_FILE
                           ? "the file "
                           : "",
                       what, place);
    }
}

static const struct story_node *largest_child(const struct story *story, uint32_t parent) {
    const struct story_node *largest = NULL;
    for (const struct story_node *node = story->nodes.items + parent + 1;
         node < story->nodes.items + story->nodes.count; node++)
        if (node->parent == parent && node->dur_ns > (largest ? largest->dur_ns : 0))
            largest = node;
    return largest;
}

static const struct story_node *next_in_chain(const struct story *story,
                                              const struct story_node *node) {
    return largest_child(story, (uint32_t)(node - story->nodes.items));
}

const char *text_of_story(struct report *report, const struct story *story, size_t subjects) {
    enum { FIRST_STEPS = 2, LAST_STEPS = 2 }; // of a long chain; the tree has the others
    const struct story_node *node = largest_child(story, 0), *above = NULL;
    const char *text = "";
    size_t steps = 0;
    for (const struct story_node *counted = node; counted; counted = next_in_chain(story, counted))
        steps++;
    for (size_t step = 0; node; above = node, node = next_in_chain(story, node), step++) {
        if (steps > FIRST_STEPS + LAST_STEPS + 1 && step >= FIRST_STEPS &&
            step < steps - LAST_STEPS) {
            if (step == FIRST_STEPS)
                text =
                    text_of(report, "%s, and so on through %s, the last of", text,
                            text_of_count(report, steps - FIRST_STEPS - LAST_STEPS, "more thread"));
            continue;
        }
        bool has_gap = steps > FIRST_STEPS + LAST_STEPS + 1 && step == steps - LAST_STEPS;
        const char *dur =
            text_of(report, "%s", format_duration(node->dur_ns / (int64_t)subjects).text);
        const char *place = text_of_place(report, node);
        if (!above)
            text = text_of(report, "%s %s", dur, text_of_node(report, story, node, false, true));
        else if (above->is_lock && !node->is_wait && node->state == STATE_RUNNING && *place &&
                 node->dur_ns > above->dur_ns / 2)
            text = text_of(report, "%s%s", text, place);
        else
            text = text_of(report, "%s%s which %s%s", text, has_gap ? "" : ",",
                           text_of_node(report, story, node, true, true),
                           node->dur_ns < above->dur_ns / 10 * 8 ? text_of(report, " for %s", dur)
                                                                 : "");
    }
    return text;
}

static int compare_nodes(const void *first, const void *second, void *context) {
    const struct story_node *nodes = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return nodes[a].dur_ns != nodes[b].dur_ns ? COMPARE(nodes[b].dur_ns, nodes[a].dur_ns)
                                              : COMPARE(a, b);
}

typedef ARRAY(uint32_t) node_ids;

// NOLINTNEXTLINE(misc-no-recursion): a story is a dozen levels deep at most
static void put_children(struct report *report, const struct story *story, const node_ids *shown,
                         uint32_t parent, int depth, size_t subjects) {
    ARRAY_EACH (id, shown) {
        const struct story_node *node = &story->nodes.items[*id];
        if (node->parent != parent)
            continue;
        const char *text = text_of_node(report, story, node, false, false);
        PUT_ROW(report, value_integer(node->dur_ns / (int64_t)subjects),
                value_share(node->dur_ns, story->nodes.items->dur_ns),
                value_text(text_of(report, "%*s%s", 2 * depth, "", text)), value_integer(depth),
                value_text(node->is_wait ? NULL : path_state_names[node->state]), value_text(text),
                value_unless_zero(node->stack));
        put_children(report, story, shown, *id, depth + 1, subjects);
    }
}

// A node is at least as large as its children, and comes before them.
void put_story_tree(struct report *report, const struct story *story, size_t subjects) {
    static const struct column columns[] = {
        {"dur_ns", "time", .style = STYLE_DURATION},
        {"share", "", .style = STYLE_SHARE},
        {NULL, "along the path", .widest = 2 * NAME_WIDTH},
        {.key = "depth"},
        {.key = "state"},
        {.key = "text"},
        {.key = "stack"},
    };
    node_ids shown = {0};
    int64_t least_ns = report->top ? 0 : story->nodes.items->dur_ns / 100 * LEAST_PERCENT;
    for (uint32_t id = 1; id < story->nodes.count; id++)
        if (story->nodes.items[id].dur_ns > least_ns)
            ARRAY_PUSH(&shown, id);
    ARRAY_SORT_WITH(&shown, compare_nodes, story->nodes.items);
    shown.count = min_u64(rows_to_show(report, shown.count, USUAL_LINES), MOST_LINES);
    BEGIN_TABLE(report, "steps", columns);
    put_children(report, story, &shown, 0, 0, subjects);
    document_end_table(report->out);
    ARRAY_FREE(&shown);
}
