#include "runtime/live_scripts.h"

#include "runtime/live_modules.h"

bool (*live_scripts_reader)(struct script_walk *walk);

static bool is_sample(enum wire_kind kind) {
    return kind == WIRE_TIMER_SAMPLE || kind == WIRE_SCRIPT_SAMPLE;
}

// A sample's innermost native frame travels apart from its stack, unless script frames follow it.
static bool includes_origin(const struct script_walk *walk) {
    return is_sample(walk->kind) && walk->count &&
           (!walk->depth || walk->frames[0].anchor < walk->native[walk->depth - 1].sp);
}

uint64_t live_scripts_read(struct script_walk *walk, struct fields *fields) {
    walk->count = 0;
    walk->first_value = fields->count ? fields->values[0] : 0;
    walk->is_interrupted |= is_sample(walk->kind);
    // Acquire: the interpreter that set it is described.
    if (!__atomic_load_n(&live_scripts_reader, __ATOMIC_ACQUIRE)(walk))
        return 0;
    uint64_t hash = 1;
    if (includes_origin(walk)) {
        hash = walk->origin->ip;
        fields->values[0] = 0;
    }
    for (const struct script_frame *at = walk->frames; at < walk->frames + walk->count; at++)
        hash = ((hash << 27 | hash >> 37) + at->frame + (at->anchor << 13)) *
               UINT64_C(0x9e3779b97f4a7c15);
    return ((hash ^ hash >> 32) * UINT64_C(0xbf58476d1ce4e5b9)) | 1;
}

struct speller {
    struct writer *writer;
    struct fields *fields;
    union wire_stack_label label; // of the next piece
    uint32_t leading;
    bool has_failed;
};

static void put(struct speller *speller, uint64_t frame) {
    struct fields *fields = speller->fields;
    if (speller->has_failed)
        return;
    if (fields->count - speller->leading > PIECE_FIELDS) {
        speller->has_failed =
            !append_piece(speller->writer, WIRE_STACK_PIECE, fields, speller->leading);
        fields_add(fields, speller->label.word);
    }
    fields_add(fields, frame);
    speller->label.kept++;
}

bool live_scripts_spell_out(struct writer *writer, struct fields *fields,
                            union wire_stack_label label, const struct script_walk *walk,
                            bool is_truncated) {
    struct module_range module = {0};
    label.is_spelled_out = true;
    label.kept = 0;
    struct speller speller = {writer, fields, label, fields->count, false};
    fields_add(fields, label.word);
    if (is_truncated)
        put(&speller, WIRE_FRAMES_LEFT_OUT);
    uint32_t left = walk->count;
    for (const struct live_frame *at = walk->native; at < walk->native + walk->depth; at++) {
        put(&speller, live_modules_frame(&module, at->ip - 1));
        while (left && walk->frames[left - 1].anchor >= at->sp)
            put(&speller, walk->frames[--left].frame);
    }
    if (includes_origin(walk))
        put(&speller, walk->first_value);
    while (left)
        put(&speller, walk->frames[--left].frame);
    return !speller.has_failed && append_fields(writer, walk->kind, fields);
}
