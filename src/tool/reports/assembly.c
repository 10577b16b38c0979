// The instructions of an annotated function.
#include "analysis/code/loops.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "reports/annotate.h"

// Of a longer function, text has only what lies near samples.
enum { LONGEST_WHOLE = 300, MARGIN = 4, USUAL_PARTS = 4, USUAL_LOOPS = 5, SMALLEST_LOOP_PART = 50 };

static const struct column instruction_columns[] = {
    {.key = "part"},
    {.key = "offset"},
    {.key = "address"},
    {.key = "text"},
    {.key = "target"},
    {.key = "jumps_to"},
    {.key = "file"},
    {.key = "line"},
    {.key = "inlined"},
    {.key = "function_file"},
    {.key = "function_line"},
    {.key = "loop_depth"},
    {.key = "precedes_hot"},
    {"share", "total", .style = STYLE_SHARE},
    {"self_ns", "self", .style = STYLE_DURATION, .blank_if_zero = true},
    {.key = "total_ns"},
    {NULL, "", .style = STYLE_PLAIN, .hide_if_blank = true},
    {NULL, "offset", .style = STYLE_DETAIL},
    {"arrows", "", .style = STYLE_DETAIL, .hide_if_blank = true},
    {NULL, "instruction", .widest = NAME_WIDTH},
    {NULL, "source", .style = STYLE_DETAIL, .hide_if_blank = true, .widest = NAME_WIDTH},
};

static bool is_shown(const struct report *report, const struct listed_part *part, size_t index) {
    const struct listed_instruction *all = part->instructions.items;
    if (!document_is_text(report->out) || report->top >= INT32_MAX ||
        part->instructions.count <= LONGEST_WHOLE)
        return all[index].is_own;
    for (size_t i = index - min_u64(index, MARGIN);
         i <= index + MARGIN && i < part->instructions.count; i++)
        if (all[i].total)
            return all[index].is_own;
    return false;
}

// Its target, which is the last operand, goes by its name or its offset.
static const char *text_of_instruction(struct report *report, const struct listed_part *part,
                                       const struct listed_instruction *instruction) {
    const char *text = instruction->code.text, *operand = strrchr(text, ' ');
    int kept = operand ? (int)(operand - text) : 0;
    if (instruction->jump && operand)
        return text_of(report, "%.*s +%x", kept, text,
                       part->instructions.items[instruction->jump - 1].code.offset);
    if (instruction->target_name && instruction->code.target && operand)
        return text_of(report, "%.*s %s", kept, text, instruction->target_name);
    return instruction->target_name ? text_of(report, "%s  ; %s", text, instruction->target_name)
                                    : text;
}

static const char *text_of_origin(struct report *report, const struct annotation *annotation,
                                  const struct listed_instruction *instruction) {
    const char *source =
        text_of_source_line(report, annotation, instruction->file, instruction->line);
    const char *inlined =
        instruction->inlined
            ? text_of(report, " in %s", text_cut_to(report, instruction->inlined, 60))
            : "";
    return instruction->file ? text_of(report, "%s%s  %s",
                                       text_of_source(report, instruction->file, instruction->line),
                                       inlined, source ? source + strspn(source, " ") : "")
                             : NULL;
}

static void put_instructions(struct report *report, const struct annotation *annotation,
                             const struct listed_part *part, size_t number, int64_t total) {
    struct arrow_text *arrows = arrows_draw(part);
    const struct listed_instruction *last = NULL;
    for (size_t i = 0; i < part->instructions.count; i++) {
        const struct listed_instruction *at = &part->instructions.items[i];
        if (!is_shown(report, part, i))
            continue;
        if (last && last + 1 != at && document_is_text(report->out))
            put_row(report, (const struct value[COUNT_OF(instruction_columns)]){
                                [COUNT_OF(instruction_columns) - 2] = value_text("…")});
        bool has_new_source =
            last != at - 1 || !last || last->line != at->line || last->inlined != at->inlined;
        const char *text = text_of_instruction(report, part, at);
        PUT_ROW(report, value_count(number), value_integer(at->code.offset),
                value_count(part->code.start + at->code.offset), value_text(text),
                value_text(at->target_name),
                at->jump ? value_integer(part->instructions.items[at->jump - 1].code.offset)
                         : value_null(),
                value_text(at->file), value_unless_zero(at->line), value_text(at->inlined),
                value_text(at->own_file), value_unless_zero(at->own_line),
                value_integer(at->loop_depth), value_boolean(at->precedes_hot),
                at->total ? value_share(at->total, total) : value_null(), value_integer(at->self),
                value_integer(at->total), value_text(at->precedes_hot ? "?" : NULL),
                value_text(text_of(report, "+%x", at->code.offset)),
                value_unless_empty(arrows[i].text), value_text(text),
                value_text(has_new_source ? text_of_origin(report, annotation, at) : NULL));
        last = at;
    }
    free(arrows);
}

struct ranked_loop {
    const struct listed_part *part;
    struct loop loop;
};

// Of loops that cost the same, the inner one tells more.
static int compare_loops(const void *first, const void *second) {
    const struct loop *a = &((const struct ranked_loop *)first)->loop,
                      *b = &((const struct ranked_loop *)second)->loop;
    return a->total != b->total ? COMPARE(b->total, a->total)
                                : COMPARE(a->last - a->first, b->last - b->first);
}

static void put_loops(struct report *report, const struct listing *listing, int64_t total) {
    static const struct column columns[] = {
        {.key = "part"},
        {.key = "first_offset"},
        {.key = "last_offset"},
        {"share", "total", .style = STYLE_SHARE},
        {"total_ns", "", .style = STYLE_DURATION},
        {"instructions", "instructions", .style = STYLE_COUNT},
        {"depth", "depth", .style = STYLE_COUNT},
        {.heading = "offsets"},
        {NULL, "closed at", .style = STYLE_DETAIL, .hide_if_blank = true},
    };
    ARRAY(struct ranked_loop) ranked = {0};
    ARRAY_EACH (part, &listing->parts)
        ARRAY_EACH (loop, &part->loops)
            if (loop->total > total / SMALLEST_LOOP_PART &&
                part->instructions.items[loop->last].is_own)
                ARRAY_PUSH(&ranked, (struct ranked_loop){part, *loop});
    ARRAY_SORT(&ranked, compare_loops);
    if (ranked.count)
        document_heading(report->out, TONE_STRONG, "Loops", NULL);
    BEGIN_SAMPLED_TABLE(report, "loops", columns);
    for (size_t i = 0; i < ranked.count &&
                       i < rows_to_show(report, ranked.count, all_unless_text(report, USUAL_LOOPS));
         i++) {
        const struct listed_part *part = ranked.items[i].part;
        struct loop loop = ranked.items[i].loop;
        const struct listed_instruction *first = &part->instructions.items[loop.first],
                                        *last = &part->instructions.items[loop.last];
        PUT_ROW(report, value_integer(part - listing->parts.items),
                value_integer(first->code.offset), value_integer(last->code.offset),
                value_share(loop.total, total), value_integer(loop.total),
                value_count(loop.last + 1 - loop.first), value_integer(first->loop_depth),
                value_text(text_of(report, "+%x to +%x", first->code.offset, last->code.offset)),
                value_text(last->file ? text_of_source(report, last->file, last->line) : NULL));
    }
    document_end_table(report->out);
    ARRAY_FREE(&ranked);
}

static void put_parts(struct report *report, const struct listing *listing) {
    static const struct column columns[] = {{.key = "symbol"},  {.key = "module"},
                                            {.key = "address"}, {.key = "bytes"},
                                            {.key = "stored"},  {.key = "total_ns"}};
    BEGIN_SAMPLED_TABLE(report, "parts", columns);
    ARRAY_EACH (part, &listing->parts)
        PUT_ROW(report, value_text(part->name),
                value_text(trace_module(report->trace, part->module)->path),
                value_count(part->code.start), value_count(part->code.bytes.count),
                value_boolean(part->is_stored), value_integer(part->total));
    document_end_table(report->out);
}

static void put_remarks(struct report *report, const struct listing *listing) {
    const struct trace_module *module = trace_module(report->trace, listing->unlisted_module);
    const char *why =
        module->language ? "it is a script"
        : module->pid    ? "generated code needs a jitdump"
        : *module->path == '['
            ? text_of(report, "weft stores no code of %s", module->path)
            : text_of(report, "the trace lacks that code, and the same build is not at %s",
                      module->path);
    const char *absence = listing->unlisted
                              ? text_of(report, "%s has no instructions: %s.",
                                        text_of_sampled(report, listing->unlisted), why)
                              : NULL;
    put_field(report, "absence", value_text(absence));
    put_field(report, "samples_may_skid", value_boolean(samples_may_skid(report->trace)));
    if (absence)
        document_line(report->out, TONE_WARNING, "%s", absence);
    if (listing->parts.count && samples_may_skid(report->trace))
        document_line(
            report->out, TONE_FAINT,
            "A sample lands after the instruction that was costly: ? marks the one before a hot one.");
}

// Programs get one table for all parts.
void put_assembly(struct report *report, const struct annotation *annotation, int64_t total) {
    struct listing listing =
        listing_compute(report->trace, annotation->by_stack, annotation->function,
                        annotation->reader, annotation->syntax);
    bool is_text = document_is_text(report->out);
    size_t shown = rows_to_show(report, listing.parts.count, all_unless_text(report, USUAL_PARTS));
    put_parts(report, &listing);
    if (!is_text)
        BEGIN_SAMPLED_TABLE(report, "instructions", instruction_columns);
    for (size_t i = 0; i < shown; i++) {
        const struct listed_part *part = &listing.parts.items[i];
        if (is_text) {
            document_heading(report->out, TONE_STRONG,
                             text_of(report, "%s%s",
                                     part->name == annotation->function ? "" : "Inlined into ",
                                     text_cut_to(report, part->name, NAME_WIDTH)),
                             "%s+0x%llx, %s", module_name(report, part->module),
                             (unsigned long long)part->code.start,
                             text_of_count(report, part->instructions.count, "instruction"));
            BEGIN_SAMPLED_TABLE(report, "instructions", instruction_columns);
        }
        put_instructions(report, annotation, part, i, total);
        if (is_text)
            document_end_table(report->out);
    }
    if (!is_text)
        document_end_table(report->out);
    put_rest(report, listing.parts.count, shown);
    put_remarks(report, &listing);
    put_loops(report, &listing, total);
    listing_free(&listing);
}
