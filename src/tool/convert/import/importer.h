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
};

#define ENDLESS INT64_MAX // as the end of a span: it lasts as long as the trace

// Each has a name and an explanation in finish.c.
enum import_fault {
    FAULT_UNREADABLE_LINE,
    FAULT_MALFORMED,
    FAULT_UNSUPPORTED,
    FAULT_OTHER_EVENT,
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
    import_warner *warn;
    int64_t first_ns, last_ns; // of all events, as the file counts time

    struct sorter edges, items;
    uint64_t position;
    struct import_result result;
    uint64_t faults[FAULT_KINDS];
    bool has_rounded_times;
    uint32_t counted_event; // the site that names what the samples count, unless that is time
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

// `pid` and `tid` are as the file spells them.
uint32_t importer_process(struct importer *importer, const char *pid);
uint32_t importer_thread(struct importer *importer, const char *pid, const char *tid);
void importer_name_process(struct importer *importer, uint32_t process, const char *name);
void importer_name_thread(struct importer *importer, uint32_t thread, const char *name);
uint32_t importer_site(struct importer *importer, const char *name);
// `function` is NULL if it is unknown.
uint32_t importer_stack(struct importer *importer, uint32_t caller, const char *module,
                        const char *function, uint64_t address);

// Sets the item's position, and for all but beginnings and ends its track.
void importer_add(struct importer *importer, struct item *item, const char *text);
void importer_note(struct importer *importer, const char *format, ...) PRINTF_LIKE(2, 3);
bool importer_has_no_failure(struct importer *importer, struct error *error);
bool importer_can_go_on(struct importer *importer, struct error *error);

bool importer_finish(struct importer *importer, const char *format, struct error *error);
void importer_free(struct importer *importer);

// The steps of importer_finish().
void importer_pair_edges(struct importer *importer);
void importer_write_items(struct importer *importer);
