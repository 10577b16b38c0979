// What the readers of all formats fill, and what turns it into a trace.
//
// Readers add items in any order. Beginnings and ends are then sorted and paired into spans, and
// all is sorted again and written, track by track.
#pragma once

#include "base/interner.h"
#include "base/memory.h"
#include "convert/import.h"
#include "convert/import/sorter.h"

enum {
    IMPORT_LONGEST_STRING = 16 << 20, // or line; a file with a longer one is refused
    IMPORT_LONGEST_TEXT = 64 << 10,   // of a name or of arguments; longer ones are cut
    IMPORT_MOST_THREADS = 1 << 19,
    IMPORT_MOST_FRAMES = 1 << 14, // in one stack
    IMPORT_MOST_HELD = 256 << 20, // bytes, of formats that make sense only once all is read
};

#define IMPORT_LATEST_NS ((INT64_C(1) << 62) - 1) // so that sums of two times fit
#define ENDLESS INT64_MAX // as the end of a span: it lasts as long as the trace

// Each has a name and an explanation in finish.c.
enum import_fault {
    FAULT_UNREADABLE_LINE,
    FAULT_MALFORMED,
    FAULT_UNSUPPORTED,
    FAULT_OTHER_EVENT,
    FAULT_UNKNOWN_FRAME,
    FAULT_NEGATIVE_WEIGHT,
    FAULT_CUT_EVENT,
    FAULT_CUT_TEXT,
    FAULT_BAD_COUNTER,
    FAULT_NO_DURATION,
    FAULT_UNMATCHED_END,
    FAULT_MISSING_END,
    FAULT_MISNAMED_END,
    FAULT_OVERLAP,
    FAULT_TOO_DEEP,
    FAULT_TOO_CROWDED,
    FAULT_KINDS
};

// Gives ids to keys. When it has grown large it forgets them all, so that a file of ever new names
// needs no more memory; a key then gets a second id, which reports merge with the first by name.
struct forgetful_ids {
    struct interner keys;
    uint32_t forgotten;
};

// Zero-initialised but for the first five fields it is ready.
struct importer {
    const char *path;
    struct trace_writer *writer;
    struct import_options options;
    int64_t first_ns, last_ns; // of all events, as the file counts time

    struct sorter edges, items;
    uint64_t position;
    struct import_result result;
    uint64_t faults[FAULT_KINDS];
    bool has_rounded_times;
    const char *refusal; // the limit that the file has passed, or NULL
    uint64_t held_bytes;
    const char *unit;       // the event that samples count, "" for time, or NULL before the first
    uint32_t counted_event; // the site that names it, unless it is time
    double tallied;         // the sum of all tallies

    struct interner process_keys, thread_keys, names;
    ARRAY(struct trace_process) processes; // by id - 1
    ARRAY(struct trace_thread) threads;    // likewise; the keyed ones come first
    struct forgetful_ids sites, locations;
    struct interner modules;
    struct map stacks;
    uint32_t stack_count;
    struct bytes key;
};

struct import_frame {
    const char *function, *file; // NULL counts as ""
    uint32_t line;
};

// `pid` and `tid` are as the file spells them.
uint32_t importer_process(struct importer *importer, const char *pid);
uint32_t importer_thread(struct importer *importer, const char *pid, const char *tid);
void importer_name_process(struct importer *importer, uint32_t process, const char *name);
void importer_name_thread(struct importer *importer, uint32_t thread, const char *name);
uint32_t importer_site(struct importer *importer, const char *name);
uint32_t importer_site_at(struct importer *importer, const struct import_frame *frame);
// `frames` are the functions at that address, innermost first; there are none if it is unknown.
uint32_t importer_location(struct importer *importer, const char *module, uint64_t address,
                           const struct import_frame *frames, size_t count);
uint32_t importer_stack(struct importer *importer, uint32_t caller, uint32_t location);
// A copy that lasts as long as the importer, and counts as held. A long text is cut.
const char *importer_keep(struct importer *importer, const char *text, size_t length);

// For importer_hold(): one text in the file may be that of many frames, and the trace has it in
// each.
static inline uint64_t import_frame_bytes(const struct import_frame *frame) {
    return sizeof *frame + (frame->function ? strlen(frame->function) : 0) +
           (frame->file ? strlen(frame->file) : 0);
}

// Each gives false once the file has passed any limit. importer_can_go_on() then names it.
bool importer_allows_depth(struct importer *importer, uint64_t frames);
bool importer_hold(struct importer *importer, uint64_t bytes);

// ARRAY_PUSH for what a reader holds until the end of the file.
#define IMPORTER_HOLD(importer, array, ...)                                                        \
    (importer_hold(importer, sizeof *(array)->items), ARRAY_PUSH(array, __VA_ARGS__))

// Whether samples of `event`, or of time if that is "", can be added. A trace has one unit, and
// the first call sets it.
bool importer_takes_unit(struct importer *importer, const char *event);
// For a sample that has a weight but no time. It follows `*now_ns`, which it moves on.
void importer_lay_sample(struct importer *importer, struct item sample, int64_t *now_ns);
// Makes the trace reach to that time.
void importer_cover(struct importer *importer, int64_t time_ns);

// Sets the item's position, and for all but beginnings and ends its track.
void importer_add(struct importer *importer, struct item *item, const char *text);
void importer_note(struct importer *importer, const char *format, ...) PRINTF_LIKE(2, 3);
bool importer_has_no_failure(struct importer *importer, struct error *error);
bool importer_can_go_on(struct importer *importer, struct error *error);

bool importer_finish(struct importer *importer, struct error *error);
void importer_free(struct importer *importer);

// The steps of importer_finish().
void importer_pair_edges(struct importer *importer);
void importer_write_items(struct importer *importer);
