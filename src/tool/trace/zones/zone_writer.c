#include "trace/zone_writer.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "leaves.h"
#include "trace/writer_internal.h"
#include "trace/zones/zone_blocks.h"

enum {
    RUN_TEXT_BYTES = 1 << 20,
    ZONE_TEXT_BYTES = 64 << 10,
};

// In the `step` of a zone that an earlier run began: its site is at that offset of the opening.
#define IN_OPENING (UINT32_C(1) << 31)

struct zone_note {
    size_t depth;
    unsigned flags; // enum zone_note_flag
    uint32_t color, stack;
    int64_t value;
    struct bytes text; // without a NUL
};

struct zone_track {
    struct trace_writer *writer;
    size_t place; // among the writer's tracks
    uint32_t thread;
    int64_t time_ns;
    ARRAY(struct open_zone) open;
    ARRAY(struct zone_note) notes; // of those open zones that have one, outermost first
    uint64_t hidden_depth;         // open zones past the deepest that is kept
    struct zone_track_counts counts;

    bool in_run;
    struct zone_run run;
    struct bytes opening; // the run's open zones, encoded
    uint64_t ends_since_begin, note_count, ends_at_last_note;
    struct zone_blocks blocks;
};

struct zone_track *zone_track_open(struct trace_writer *writer, uint32_t thread) {
    struct zone_track *track = memory_zeroed(1, sizeof *track);
    track->writer = writer;
    track->thread = thread;
    pthread_mutex_lock(&writer->lock);
    track->place = writer->tracks.count;
    ARRAY_PUSH(&writer->tracks, track);
    pthread_mutex_unlock(&writer->lock);
    return track;
}

static void leave_writer(const struct zone_track *track) {
    struct trace_writer *writer = track->writer;
    pthread_mutex_lock(&writer->lock);
    INVARIANT(writer->tracks.items[track->place] == track);
    struct zone_track *last = writer->tracks.items[--writer->tracks.count];
    writer->tracks.items[last->place = track->place] = last;
    pthread_mutex_unlock(&writer->lock);
}

// Where zones are open, a run starts as the previous one ended, so that runs cover all their time.
static void start_run(struct zone_track *track, int64_t first_event_ns) {
    if (!track->open.count)
        track->time_ns = first_event_ns;
    track->in_run = true;
    track->run.start_ns = track->time_ns;
    track->run.header = (struct block_header){
        .type = BLOCK_ZONES, .track = track->thread, .first_ns = track->time_ns};
    track->note_count = track->ends_at_last_note = track->opening.count = 0;
    bytes_put_varint(&track->opening, track->open.count);
    ARRAY_EACH (zone, &track->open) {
        zone->step = IN_OPENING | (uint32_t)track->opening.count;
        bytes_put_varint(&track->opening, zone->site);
        bytes_put_varint(&track->opening, (uint64_t)(track->time_ns - zone->start_ns));
        bytes_put_varint(&track->opening, (uint64_t)zone->child_ns);
    }
}

static inline uint8_t *write_step(uint8_t *out, uint32_t site, uint64_t ends) {
    out = varint_write(out, (uint64_t)site << STEP_END_BITS | min_u64(ends, STEP_MANY_ENDS));
    return ends < STEP_MANY_ENDS ? out : varint_write(out, ends - STEP_MANY_ENDS);
}

static uint8_t *make_room(struct bytes *column, size_t varints) {
    ARRAY_RESERVE(column, column->count + varints * VARINT_MAX_BYTES);
    return column->items + column->count;
}

static void keep_up_to(struct bytes *column, const uint8_t *end) {
    column->count = (size_t)(end - column->items);
    INVARIANT(column->count <= column->capacity);
}

static void finish_run(struct zone_track *track) {
    if (!track->in_run)
        return;
    struct bytes *runs = &track->run.columns[ZONE_RUNS], *steps = &track->run.columns[ZONE_STEPS];
    keep_up_to(steps, write_step(make_room(steps, 2), 0, track->ends_since_begin));
    bytes_put_varint(runs, track->thread);
    bytes_put_varint(runs, zigzag_encode(track->run.start_ns));
    bytes_put_varint(runs, track->note_count);
    bytes_put(runs, track->opening.items, track->opening.count);
    track->run.header.last_ns = track->time_ns;
    zone_blocks_write(&track->blocks, track->writer, &track->run);
    columns_clear(track->run.columns, ZONE_COLUMNS);
    track->ends_since_begin = 0;
    track->in_run = false;
}

// For the zone that ends now, after `ends` others of the run.
static void encode_note(struct zone_track *track, uint64_t ends) {
    INVARIANT(track->notes.count && ends >= track->ends_at_last_note);
    struct zone_note *note = &track->notes.items[--track->notes.count];
    struct bytes *columns = track->run.columns;
    bytes_put_varint(&columns[ZONE_NOTES], ends - track->ends_at_last_note);
    bytes_put_varint(&columns[ZONE_NOTES], note->flags);
    if (note->flags & NOTE_COLOR)
        bytes_put_varint(&columns[ZONE_NOTES], note->color);
    if (note->flags & NOTE_STACK)
        bytes_put_varint(&columns[ZONE_NOTES], note->stack);
    if (note->flags & NOTE_VALUE)
        bytes_put_varint(&columns[ZONE_VALUES], zigzag_encode(note->value));
    if (note->flags & NOTE_TEXT) {
        bytes_put(&columns[ZONE_TEXTS], note->text.items, note->text.count);
        bytes_put_string(&columns[ZONE_TEXTS], "");
    }
    if (note->flags & NOTE_UNENDED)
        track->run.header.flags |= BLOCK_HAS_UNENDED_ZONES;
    ARRAY_FREE(&note->text);
    track->ends_at_last_note = ends + 1;
    track->note_count++;
}

static size_t noted_depth(const struct zone_track *track) {
    return track->notes.count ? ARRAY_LAST(&track->notes)->depth : SIZE_MAX;
}

// How many zones of the run have ended after `events` more, which leave `depth` open.
static uint64_t ended_after(const struct zone_track *track, size_t events, size_t depth) {
    INVARIANT((events + track->open.count - depth) % 2 == 0);
    return track->run.header.count + (events + track->open.count - depth) / 2;
}

// Only a zone from before the present events can have a note, or a start before the run.
static void end_earlier_zone(struct zone_track *track, size_t depth, size_t event) {
    struct block_header *header = &track->run.header;
    header->first_ns = min_i64(header->first_ns, track->open.items[depth].start_ns);
    if (depth == noted_depth(track))
        encode_note(track, ended_after(track, event + 1, depth) - 1);
}

// Stores of bytes may alias anything, so the hot loops keep their state in locals like this.
struct encoder {
    uint8_t *steps, *begins, *ends;
    int64_t time_ns;
    int64_t child_ns; // that the innermost open zone has yet to be told of
};

// Returns how many events it took.
static inline size_t encode_short_leaves(struct encoder *out, const int64_t *times_ns,
                                         const uint32_t *sites, size_t count) {
    struct packed_leaves packed = arch_pack_leaves(times_ns, sites, count, out->begins, out->ends);
    size_t events = 2 * packed.zones;
    for (size_t i = 0; i < events; i += 2)
        out->steps = write_step(out->steps, sites[i], 1);
    out->begins += packed.zones;
    out->ends += packed.zones;
    out->child_ns += packed.total_ns;
    out->time_ns = *(times_ns + events - 1);
    return events;
}

// At the highest rates, zones without children follow one another. They need no stack. Call it
// after a single end. Returns how many events it took.
static inline size_t encode_leaves(struct encoder *out, const int64_t *times_ns,
                                   const uint32_t *sites, size_t count) {
    enum { LEAVES_BETWEEN_TRIES = 4 }; // most rows of leaves are too short for vectors
    size_t i = 0;
    for (size_t leaves = 1; i + 1 < count && sites[i] && !sites[i + 1]; leaves++) {
        int64_t start_ns = times_ns[i], end_ns = times_ns[i + 1];
        out->steps = write_step(out->steps, sites[i], 1);
        out->begins = varint_write(out->begins, (uint64_t)(start_ns - out->time_ns));
        out->ends = varint_write(out->ends, (uint64_t)(end_ns - start_ns));
        out->child_ns += end_ns - start_ns;
        out->time_ns = end_ns;
        i += 2;
        if (leaves % LEAVES_BETWEEN_TRIES == 0)
            i += encode_short_leaves(out, times_ns + i, sites + i, count - i);
    }
    return i;
}

// The events must all nest: none ends a zone that is not open, and none goes too deep.
static void encode_events(struct zone_track *track, const int64_t *times_ns, const uint32_t *sites,
                          size_t count) {
    struct bytes *columns = track->run.columns;
    struct encoder out = {make_room(&columns[ZONE_STEPS], count + 1),
                          make_room(&columns[ZONE_BEGIN_DELTAS], count),
                          make_room(&columns[ZONE_END_DELTAS], count), track->time_ns, 0};
    struct open_zone *open = track->open.items;
    size_t depth = track->open.count, earlier = depth;
    uint64_t ends_since_begin = track->ends_since_begin;
    for (size_t i = 0; i < count; i++) {
        uint64_t delta = (uint64_t)(times_ns[i] - out.time_ns);
        out.time_ns = times_ns[i];
        INVARIANT(sites[i] ? depth < track->open.capacity : depth > 0);
        if (sites[i]) {
            if (depth)
                open[depth - 1].child_ns += out.child_ns;
            open[depth++] = (struct open_zone){out.time_ns, 0, sites[i],
                                               (uint32_t)(out.steps - columns[ZONE_STEPS].items)};
            out.steps = write_step(out.steps, sites[i], ends_since_begin);
            out.begins = varint_write(out.begins, delta);
            out.child_ns = 0;
            ends_since_begin = 0;
            continue;
        }
        out.ends = varint_write(out.ends, delta);
        out.child_ns = out.time_ns - open[--depth].start_ns;
        if (depth < earlier)
            end_earlier_zone(track, earlier = depth, i);
        if (!ends_since_begin++)
            i += encode_leaves(&out, times_ns + i + 1, sites + i + 1, count - i - 1);
    }
    if (depth)
        open[depth - 1].child_ns += out.child_ns;
    keep_up_to(&columns[ZONE_STEPS], out.steps);
    keep_up_to(&columns[ZONE_BEGIN_DELTAS], out.begins);
    keep_up_to(&columns[ZONE_END_DELTAS], out.ends);
    track->run.header.count = ended_after(track, count, depth);
    track->open.count = depth;
    track->time_ns = out.time_ns;
    track->ends_since_begin = ends_since_begin;
}

static void leave_out(struct zone_track *track, const struct zone_event *event) {
    if (event->site) {
        track->hidden_depth++;
        track->counts.too_deep++;
    } else if (track->hidden_depth) {
        track->hidden_depth--;
    } else {
        track->counts.unmatched_ends++;
    }
}

void zone_track_append_nested(struct zone_track *track, const int64_t *times_ns,
                              const uint32_t *sites, size_t count, size_t deepest) {
    INVARIANT(count);
    if (!track->in_run)
        start_run(track, *times_ns);
    size_t depth = track->open.count;
    ARRAY_RESERVE(&track->open, deepest);
    encode_events(track, times_ns, sites, count);
    track->counts.zones += (count + track->open.count - depth) / 2;
    if (track->run.header.count >= track->writer->block_events ||
        track->run.columns[ZONE_TEXTS].count >= RUN_TEXT_BYTES)
        finish_run(track);
}

void zone_track_append(struct zone_track *track, const struct zone_event *events, size_t count) {
    for (const struct zone_event *event = events; event < events + count; event++) {
        size_t depth = track->open.count;
        if (track->hidden_depth || depth == (event->site ? TRACE_MAX_ZONE_DEPTH : 0))
            leave_out(track, event);
        else
            zone_track_append_nested(track, &event->time_ns, &event->site, 1, depth + 1);
    }
}

// NULL if the innermost zone is not kept.
static struct zone_note *innermost_note(struct zone_track *track, enum zone_note_flag flag) {
    if (!track->open.count || track->hidden_depth)
        return NULL;
    if (noted_depth(track) != track->open.count - 1)
        ARRAY_PUSH(&track->notes, (struct zone_note){.depth = track->open.count - 1});
    ARRAY_LAST(&track->notes)->flags |= flag;
    return ARRAY_LAST(&track->notes);
}

bool zone_track_add_text(struct zone_track *track, const char *text) {
    struct zone_note *note = innermost_note(track, NOTE_TEXT);
    if (!note)
        return false;
    if (note->text.count && note->text.count < ZONE_TEXT_BYTES)
        bytes_put(&note->text, "\n", 1);
    size_t length = strlen(text), room = ZONE_TEXT_BYTES - note->text.count;
    bytes_put(&note->text, text, min_u64(length, room));
    track->counts.cut_texts += length > room;
    return true;
}

bool zone_track_set_value(struct zone_track *track, int64_t value) {
    struct zone_note *note = innermost_note(track, NOTE_VALUE);
    if (note)
        note->value = value;
    return note;
}

bool zone_track_set_color(struct zone_track *track, uint32_t color) {
    struct zone_note *note = innermost_note(track, NOTE_COLOR);
    if (note)
        note->color = color;
    return note;
}

bool zone_track_set_stack(struct zone_track *track, uint32_t stack) {
    struct zone_note *note = innermost_note(track, NOTE_STACK);
    if (note)
        note->stack = stack;
    return note;
}

// Replaces the site in the varint at `offset`, above `kept_bits` of something else.
static void replace_site(struct bytes *column, size_t offset, uint32_t site, unsigned kept_bits) {
    INVARIANT(offset < column->count);
    uint8_t encoded[VARINT_MAX_BYTES];
    uint64_t value =
        (uint64_t)site << kept_bits | (column->items[offset] & ((1U << kept_bits) - 1));
    size_t length = (size_t)(varint_write(encoded, value) - encoded), end = offset;
    while (column->items[end++] & 0x80)
        continue;
    make_room(column, 1);
    memmove(column->items + offset + length, column->items + end, column->count - end);
    memcpy(column->items + offset, encoded, length);
    column->count = column->count - end + offset + length;
}

bool zone_track_rename(struct zone_track *track, uint32_t site) {
    if (!track->open.count || track->hidden_depth)
        return false;
    struct open_zone *zone = ARRAY_LAST(&track->open);
    zone->site = site;
    if (track->in_run && zone->step & IN_OPENING)
        replace_site(&track->opening, zone->step - IN_OPENING, site, 0);
    else if (track->in_run)
        replace_site(&track->run.columns[ZONE_STEPS], zone->step, site, STEP_END_BITS);
    return true;
}

uint32_t zone_track_innermost_site(const struct zone_track *track) {
    return track->open.count ? ARRAY_LAST(&track->open)->site : 0;
}

struct zone_track_counts zone_track_take_counts(struct zone_track *track) {
    struct zone_track_counts counts = track->counts;
    track->counts = (struct zone_track_counts){0};
    return counts;
}

size_t zone_track_buffered_bytes(const struct zone_track *track) {
    size_t bytes = 0;
    for (size_t i = 0; i < ZONE_COLUMNS; i++)
        bytes += track->run.columns[i].capacity;
    return bytes;
}

void zone_track_flush(struct zone_track *track) {
    finish_run(track);
    columns_free(track->run.columns, ZONE_COLUMNS);
    ARRAY_FREE(&track->opening);
}

bool zone_track_abandon(struct zone_track *track, int64_t time_ns) {
    if (!innermost_note(track, NOTE_UNENDED))
        return false;
    zone_track_append(track, &(struct zone_event){max_i64(time_ns, track->time_ns), 0}, 1);
    return true;
}

void zone_track_close(struct zone_track *track, int64_t end_ns) {
    track->hidden_depth = 0;
    while (zone_track_abandon(track, end_ns)) {
    }
    INVARIANT(!track->open.count && !track->notes.count);
    zone_track_flush(track);
    zone_blocks_finish(&track->blocks, track->writer, track->thread);
    ARRAY_FREE(&track->open);
    ARRAY_FREE(&track->notes);
    leave_writer(track);
    free(track);
}

void zone_tracks_flush(struct trace_writer *writer) {
    ARRAY_EACH (track, &writer->tracks)
        zone_track_flush(*track);
}

static void copy_open(const struct zone_track *track, struct trace_writer *to, int64_t end_ns) {
    struct zone_track *copy = zone_track_open(to, track->thread);
    copy->time_ns = track->time_ns;
    ARRAY_EACH (zone, &track->open)
        ARRAY_PUSH(&copy->open, *zone);
    ARRAY_EACH (note, &track->notes) {
        ARRAY_PUSH(&copy->notes, *note);
        ARRAY_LAST(&copy->notes)->text = (struct bytes){0};
        bytes_put(&ARRAY_LAST(&copy->notes)->text, note->text.items, note->text.count);
    }
    zone_track_close(copy, end_ns);
}

void zone_tracks_copy_open(struct trace_writer *writer, struct trace_writer *to, int64_t end_ns) {
    ARRAY_EACH (track, &writer->tracks)
        if ((*track)->open.count)
            copy_open(*track, to, end_ns);
}

void zone_tracks_list_open_sites(struct trace_writer *writer, struct map *sites) {
    ARRAY_EACH (track, &writer->tracks)
        ARRAY_EACH (zone, &(*track)->open)
            map_put(sites, zone->site, 1);
}
