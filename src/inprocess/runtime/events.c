#include "runtime/events.h"

#include "runtime/append.h"
#include "runtime/functions.h"
#include "runtime/live_modules.h"
#include "runtime/live_stack.h"
#include "runtime/sites.h"
#include "wire/waits.h"

#include <string.h>

enum { PIECE_BYTES = PIECE_FIELDS * WIRE_FIELD_BYTES };

// The thread that next enters a fiber may be heard from before the one that dropped its last run.
static uint32_t dropped_fiber_changes;

static void add_text(struct fields *fields, uint32_t serial, const char *text, size_t from,
                     size_t to) {
    fields_add(fields, wire_text_label(serial, (uint32_t)to));
    for (; from + 8 <= to; from += WIRE_FIELD_BYTES) {
        uint64_t bytes;
        memcpy(&bytes, text + from, sizeof bytes);
        fields_add(fields, bytes << 8 >> 8);
    }
    uint64_t rest = 0;
    for (size_t i = to; i > from; i--)
        rest = rest << 8 | (uint8_t)text[i - 1];
    if (from < to)
        fields_add(fields, rest);
}

// Appends all but the last piece, which goes into `last`.
static bool append_pieces(struct writer *writer, const struct event *event, struct fields *last) {
    uint32_t serial = event->length > PIECE_BYTES ? ++writer->texts | 1 << 23 : 0;
    size_t from = 0;
    for (; event->length - from > PIECE_BYTES; from += PIECE_BYTES) {
        uint32_t leading = last->count;
        add_text(last, serial, event->text, from, from + PIECE_BYTES);
        if (!append_piece(writer, WIRE_PIECE, last, leading))
            return false;
    }
    add_text(last, serial, event->text, from, event->length);
    return true;
}

// Returns how many there are ahead of a stack or a text.
static inline uint32_t put_leading_fields(uint64_t *values, const struct event *event,
                                          uint32_t site) {
    struct wire_shape shape = wire_shape((enum wire_kind)event->kind);
    uint32_t count = 0;
    if (shape.has_site)
        values[count++] = site;
    for (uint32_t i = 0; i < shape.values; i++)
        values[count++] = event->values[i];
    if (event->kind == WIRE_FIBER)
        values[count - 1] = __atomic_load_n(&dropped_fiber_changes, __ATOMIC_RELAXED);
    if (shape.has_code && event->values[0])
        values[shape.has_site] = live_modules_frame(&(struct module_range){0}, event->values[0]);
    if (shape.has_wide_value) {
        values[count++] = (uint32_t)event->values[shape.values];
        values[count++] = event->values[shape.values] >> 32;
    }
    return count;
}

// Apart, so that only a text takes that much of the stack.
__attribute__((noinline)) static bool append_with_text(struct writer *writer,
                                                       const struct event *event, uint32_t site) {
    struct fields fields;
    fields.count = put_leading_fields(fields.values, event, site);
    return append_pieces(writer, event, &fields) &&
           append_fields(writer, (enum wire_kind)event->kind, &fields);
}

static bool append_long_record(struct writer *writer, const struct event *event, uint32_t site) {
    enum wire_kind kind = (enum wire_kind)event->kind;
    if (wire_shape(kind).has_text)
        return append_with_text(writer, event, site);
    uint64_t values[MOST_LEADING_FIELDS];
    uint32_t count = put_leading_fields(values, event, site);
    return wire_shape(kind).has_stack
               ? live_stack_append(writer, kind, values, count, event->origin)
               : append_record(writer, wire_head(kind, count), values, count);
}

// With no room left for sites, the name travels with each event instead.
__attribute__((noinline)) static bool append_without_site(struct writer *writer,
                                                          const struct event *event) {
    if (event->kind == WIRE_SPAN || event->kind == WIRE_FLOW || event->kind == WIRE_FRAME_EDGE)
        return false; // only their sites pair them
    struct event named = *event;
    named.kind = event->kind == EVENT_BEGIN    ? WIRE_BEGIN_NAMED
                 : event->kind == WIRE_FRAME   ? WIRE_FRAME_NAMED
                 : event->kind == WIRE_COUNTER ? WIRE_COUNTER_NAMED
                                               : event->kind;
    if (named.kind != event->kind) {
        named.text = event->site->name ? event->site->name : "";
        named.length = strnlen(named.text, WIRE_MAX_SITE_TEXT);
    }
    return append_long_record(writer, &named, 0);
}

static bool append_function(struct writer *writer, const struct event *event) {
    uint32_t site = functions_site_id(event->values[0]);
    enum wire_tag tag = event->kind == EVENT_BEGIN ? WIRE_TAG_BEGIN : WIRE_TAG_END;
    return site && append_record(writer, wire_zone(tag, site), NULL, 0);
}

static bool append_event(struct writer *writer, const struct event *event) {
    if ((event->kind == EVENT_BEGIN || event->kind == EVENT_END) && event->values[0])
        return append_function(writer, event);
    uint32_t site = event->site ? sites_id(writer, event->site) : 0;
    if (event->kind == EVENT_END)
        return append_record(writer, wire_zone(WIRE_TAG_END, site), NULL, 0);
    if (event->site && !site)
        return append_without_site(writer, event);
    if (event->kind == EVENT_BEGIN)
        return append_record(writer, wire_zone(WIRE_TAG_BEGIN, site), NULL, 0);
    return wire_is_kind(event->kind) && append_long_record(writer, event, site);
}

static enum wire_drop drop_kind(const struct event *event) {
    return event->kind == EVENT_BEGIN  ? WIRE_DROPPED_ZONES
           : wire_is_kind(event->kind) ? wire_shape((enum wire_kind)event->kind).drop
                                       : WIRE_DROPPED_TASK_EVENTS;
}

void events_count_dropped(uint32_t *counts, uint32_t *later_counts, const struct event *event) {
    if (event->kind == WIRE_FIBER)
        __atomic_fetch_add(&dropped_fiber_changes, 1, __ATOMIC_RELAXED);
    enum wire_drop kind = drop_kind(event);
    // The recorder counts the GPU zones that it did not get.
    if (event->kind != EVENT_END && event->kind != WIRE_GPU_CLOCK && event->kind != WIRE_GPU_ZONE)
        __atomic_fetch_add(
            &(kind < WIRE_DROP_GROUP ? counts : later_counts)[kind % WIRE_DROP_GROUP], 1,
            __ATOMIC_RELAXED);
}

static void record(struct writer *writer, const struct event *event) {
    if (append_event(writer, event)) {
        if (event->text_is_cut)
            __atomic_fetch_add(&writer->slot->dropped[WIRE_CUT_TEXTS], 1, __ATOMIC_RELAXED);
        return;
    }
    if (!__atomic_load_n(&writer->recording->is_over, __ATOMIC_RELAXED))
        events_count_dropped(writer->slot->dropped, writer->recording->memory->later_dropped,
                             event);
    if (event->kind == EVENT_END)
        append_note_dropped_zone(writer, WIRE_TAG_END);
    else if (drop_kind(event) == WIRE_DROPPED_ZONES)
        append_note_dropped_zone(writer, WIRE_TAG_BEGIN);
    else if (event->kind == WIRE_FIBER)
        append_note_dropped_zone(writer, WIRE_TAG_RECORD);
}

// If this is dropped the wait only lacks a name, so it counts as no loss.
__attribute__((noinline)) static void record_place_of_lock(struct writer *writer,
                                                           uint64_t address) {
    uint64_t frame = live_modules_frame(&(struct module_range){0}, address);
    if (frame & WIRE_FRAME_HAS_MODULE)
        append_event(writer, &(struct event){.kind = WIRE_LOCK_PLACE, .values = {frame, address}});
}

void events_record(struct writer *writer, const struct event *event) {
    static const struct event message_stack = {.kind = WIRE_MESSAGE_STACK},
                              zone_stack = {.kind = WIRE_ZONE_STACK};
    if (event->kind == WIRE_LOCK_WAIT && !event->site)
        record_place_of_lock(writer, event->values[1]);
    if (event->kind == WIRE_BLOCKING_CALL || event->kind == WIRE_BARE_BLOCKING_CALL) {
        union wire_subject subject = {.word = event->values[event->kind == WIRE_BLOCKING_CALL]};
        if (subject.kind >= WIRE_ON_MUTEX && subject.kind <= WIRE_ON_BARRIER)
            record_place_of_lock(writer, subject.id);
    }
    bool takes_stacks = writer->recording->settings.flags & WIRE_ALL_STACKS;
    if (takes_stacks && (event->kind == WIRE_MESSAGE || event->kind == WIRE_LOG))
        record(writer, &message_stack);
    record(writer, event);
    // The recorder can learn a Unix socket's peer only while both are open.
    if (event->kind == WIRE_SUBJECT_NAME && event->values[1] && !event->values[2])
        wire_ring_doorbell(writer->recording->memory);
    if (takes_stacks && (event->kind == EVENT_BEGIN || event->kind == WIRE_BEGIN_NAMED))
        record(writer, &zone_stack);
}

void events_record_stall(struct writer *writer, uint64_t ticks) {
    append_record(writer, wire_head(WIRE_STALL, 1), &ticks, 1);
}
