// The columns of a zone block, and their decoder. zone_writer.c is the encoder.
//
// A block holds runs. A run is a stretch of one track's events, and starts with the zones that
// are open then, so that it decodes alone. A zone belongs to the run in which it ends.
#pragma once

#include "trace/block.h"
#include "trace/zones.h"

enum zone_column {
    ZONE_RUNS,         // per run: track, start, notes, open zones (each: site, age, child time)
    ZONE_STEPS,        // per beginning: its site, and how many zones end before it
    ZONE_BEGIN_DELTAS, // time since the previous event
    ZONE_END_DELTAS,
    ZONE_NOTES, // per annotated zone: how many ends since the last such, flags, colour, stack
    ZONE_VALUES,
    ZONE_TEXTS,
    ZONE_COLUMNS
};

enum { ZONE_NOISY_COLUMNS = 1 << ZONE_BEGIN_DELTAS | 1 << ZONE_END_DELTAS };

// A step is `site << 2 | ends`. At 3 ends a second varint adds the rest. Site 0 ends the run.
enum { STEP_END_BITS = 2, STEP_MANY_ENDS = 3 };

enum zone_note_flag {
    NOTE_TEXT = 1,
    NOTE_VALUE = 2,
    NOTE_COLOR = 4,
    NOTE_UNENDED = 8,
    NOTE_STACK = 16
};

struct open_zone {
    int64_t start_ns, child_ns;
    uint32_t site;
    uint32_t step; // for the encoder: the offset of its beginning in ZONE_STEPS
};

// Zero-initialised it is ready, and it can be used for one block after another.
struct zone_decoder {
    struct byte_reader columns[ZONE_COLUMNS];
    bool failed;

    uint32_t track;
    int64_t run_start_ns;
    int64_t time_ns;
    ARRAY(struct open_zone) open;
    uint32_t inherited; // how many of the open zones began before the run

    uint64_t ends_due;
    uint32_t site_due; // begins after those ends; 0 if the run ends there
    uint64_t notes_left, ends_to_note;
};

void zone_decoder_start(struct zone_decoder *decoder, const struct byte_reader *columns);
// False after the last run. Call it only when the previous run has been read to its end.
bool zone_decoder_next_run(struct zone_decoder *decoder);
// Fills `zones` with the run's next ones. Returns 0 at its end, where `open` has those still open.
size_t zone_decoder_read(struct zone_decoder *decoder, struct trace_zone *zones, size_t room);
// Takes off the innermost open zone, as one that lasts until `end_ns` and never ends.
struct trace_zone zone_decoder_abandon(struct zone_decoder *decoder, int64_t end_ns);
void zone_decoder_free(struct zone_decoder *decoder);

enum { ZONE_BATCH = 128 };

// A zone as far as it lies within one run, which is what the pyramid is made of.
struct zone_piece {
    int64_t from_ns, to_ns;
    int64_t dur_ns; // from the zone's true start
    uint32_t depth, site;
    bool starts_here;
};

// Give it each zone of the run in turn, and then those that are abandoned.
static inline struct zone_piece zone_piece_of(struct zone_decoder *decoder,
                                              const struct trace_zone *zone) {
    bool inherited = zone->depth < decoder->inherited;
    decoder->inherited -= inherited;
    return (struct zone_piece){inherited ? decoder->run_start_ns : zone->start_ns,
                               zone->start_ns + zone->dur_ns,
                               zone->dur_ns,
                               zone->depth,
                               zone->site,
                               !inherited};
}
