// A call tree as a table. In text, guides in front of the names show its shape.
#include "base/bytes.h"
#include "base/numbers.h"
#include "reports/report.h"

enum { USUAL_ROOTS = 15, USUAL_CALLER_LEVELS = 6 };

struct guides {
    struct bytes text;
    ARRAY(size_t) lengths; // by depth: how much of the text the children of that row inherit
};

// An only child stays below its parent, so that a long chain of calls needs no room to the right.
static const char *guided_name(struct report *report, struct guides *guides,
                               const struct call_path *path) {
    const char *branch = path->is_last ? "└ " : "├ ", *below = path->is_last ? "  " : "│ ";
    if (!path->depth || path->is_only_child) {
        branch = path->depth ? "· " : "";
        below = "";
    }
    ARRAY_EXTEND(&guides->lengths, (size_t)path->depth + 1);
    size_t inherited = path->depth ? guides->lengths.items[path->depth - 1] : 0;
    guides->text.count = inherited;
    bytes_put_string(&guides->text, below);
    guides->lengths.items[path->depth] = guides->text.count - 1;
    return text_of(report, "%.*s%s%s", (int)inherited, (const char *)guides->text.items, branch,
                   path->function->name);
}

static struct tree_limits limits_of(const struct report *report, const struct call_tree *tree) {
    size_t usual_levels =
        report->tree == TREE_BOTTOM_UP ? all_unless_text(report, USUAL_CALLER_LEVELS) : SIZE_MAX;
    double total = (double)min_i64(max_i64(0, tree->total.weight), INT64_MAX / 2);
    return (struct tree_limits){
        .least_weight = (int64_t)(total * report->least_share),
        .most_children = rows_to_show(report, SIZE_MAX, all_unless_text(report, USUAL_ROOTS)),
        .most_levels = report->depth ? report->depth : usual_levels};
}

void put_call_tree(struct report *report, const struct call_tree *tree, enum column_style style,
                   const char *count_key) {
    bool is_time = style == STYLE_DURATION, is_size = style == STYLE_SIZE;
    bool is_top_down = report->tree == TREE_TOP_DOWN;
    const struct column columns[] = {
        {.key = "depth"},
        {.key = "function"},
        {"share", "total", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 3},
        {is_time   ? "total_ns"
         : is_size ? "total_bytes"
                   : "total_count",
         "", .style = style, .spare = 1},
        {is_time   ? "self_ns"
         : is_size ? "self_bytes"
                   : "self_count",
         is_top_down ? "self" : NULL, .style = style, .blank_if_zero = true},
        {.key = count_key},
        {NULL, is_top_down ? "function, and what it called" : "function, and what called it",
         .widest = 2 * NAME_WIDTH},
        {NULL, "module", .style = STYLE_DETAIL, .widest = 40, .spare = 2},
        {.key = "module"},
    };
    struct tree_limits limits = limits_of(report, tree);
    struct call_paths paths = call_paths_of(tree, report->tree, &limits);
    struct guides guides = {0};
    bool is_text = document_is_text(report->out);
    BEGIN_TABLE(report, "tree", columns);
    ARRAY_EACH (path, &paths) {
        struct value share = value_share(path->total.weight, tree->total.weight);
        uint32_t module = path->function->module;
        PUT_ROW(report, value_integer(path->depth), value_text(path->function->name), share, share,
                value_integer(path->total.weight), value_integer(path->self.weight),
                value_count(path->total.count),
                value_text(is_text ? guided_name(report, &guides, path) : NULL),
                value_text(module_name(report, module)),
                value_unless_empty(trace_module(report->trace, module)->path));
    }
    document_end_table(report->out);
    if (report->least_share > 0 && paths.count)
        document_line(report->out, TONE_FAINT, "Paths under %g%% are left out (--min-share).",
                      report->least_share * 100);
    ARRAY_FREE(&guides.text);
    ARRAY_FREE(&guides.lengths);
    ARRAY_FREE(&paths);
}
