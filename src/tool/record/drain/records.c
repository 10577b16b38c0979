#include "record/drain/records.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/drain/call_records.h"
#include "record/drain/catches.h"
#include "record/drain/decoder.h"
#include "record/drain/gl_groups.h"
#include "record/drain/heap_records.h"
#include "record/drain/image_records.h"
#include "record/drain/nesting.h"
#include "record/flight/flight.h"
#include "record/patcher.h"
#include "record/tasks/deferred_events.h"

enum { MOST_NOTES = 100 };

// Puts the text with that serial number first. A new one takes the place of a finished one, or
// else of the oldest, which a longjmp or a full buffer has left unfinished.
static struct bytes *partial_text(struct stream *stream, uint32_t serial) {
    if (!stream->texts)
        stream->texts = memory_zeroed(PARTIAL_TEXTS, sizeof *stream->texts);
    size_t index = 0;
    while (index < PARTIAL_TEXTS - 1 && stream->texts[index].serial != serial)
        index++;
    for (size_t i = 0; stream->texts[index].serial != serial && i < PARTIAL_TEXTS; i++)
        index = stream->texts[i].serial ? index : i;
    struct partial_text text = stream->texts[index];
    if (text.serial != serial)
        text = (struct partial_text){serial, {text.bytes.items, 0, text.bytes.capacity}};
    memmove(stream->texts + 1, stream->texts, index * sizeof text);
    stream->texts[0] = text;
    return &stream->texts[0].bytes;
}

static size_t fields_for(size_t bytes) {
    return (bytes + WIRE_FIELD_BYTES - 1) / WIRE_FIELD_BYTES;
}

static bool read_text(struct stream *stream, struct record *record, const uint64_t *values,
                      uint32_t count) {
    size_t length = (uint32_t)values[0], fields = count - 1;
    struct bytes *text = partial_text(stream, (uint32_t)(values[0] >> 32));
    if (fields_for(length) == fields)
        text->count = 0;
    if (length > WIRE_MAX_TEXT_BYTES || length < text->count ||
        fields_for(length - text->count) != fields)
        return false;
    ARRAY_RESERVE(text, length + 2 * sizeof *values);
    for (size_t i = 0; i < fields; i++)
        memcpy(text->items + text->count + i * WIRE_FIELD_BYTES, &values[1 + i], sizeof *values);
    text->items[length] = '\0';
    text->count = length;
    record->text = (const char *)text->items;
    record->length = length;
    if (record->kind != WIRE_PIECE)
        stream->texts[0].serial = 0;
    return true;
}

static bool parse(struct stream *stream, struct record *record, const uint64_t *values,
                  uint32_t count) {
    if (!wire_is_kind(record->kind))
        return false;
    struct wire_shape shape = wire_shape(record->kind);
    uint32_t at = shape.has_site + shape.values, text_at = at + 2 * shape.has_wide_value;
    if (count < text_at + shape.has_text + shape.has_stack)
        return false;
    record->wire_id = shape.has_site ? (uint32_t)(values[0] % WIRE_SITE_WORDS) : 0;
    record->values = values + shape.has_site;
    record->value_count = count - shape.has_site;
    if (shape.has_wide_value)
        record->wide_value = values[at] | values[at + 1] << 32;
    if (shape.has_stack)
        return live_stacks_take(&stream->context->stacks, &stream->stacks,
                                stream->identity.image.outer_pid, values + text_at, count - text_at,
                                &record->stack);
    return !shape.has_text || read_text(stream, record, values + text_at, count - text_at);
}

static uint32_t site_of(struct stream *stream, const struct record *record) {
    struct site_table *sites = &stream->context->sites;
    return record->text ? site_table_named(sites, record->wire_id, record->text)
                        : site_table_id(sites, record->wire_id);
}

static void annotate(struct stream *stream, const struct record *record) {
    struct zone_track *track = nesting_track_to_annotate(stream);
    if (track && record->kind == WIRE_ZONE_TEXT)
        zone_track_add_text(track, record->text);
    else if (track && record->kind == WIRE_ZONE_VALUE)
        zone_track_set_value(track, (int64_t)record->wide_value);
    else if (track && record->kind == WIRE_ZONE_STACK)
        zone_track_set_stack(track, record->stack);
    else if (track && record->kind == WIRE_ZONE_NAME)
        zone_track_rename(track, site_table_named(&stream->context->sites,
                                                  *ARRAY_LAST(&stream->open), record->text));
    else if (track)
        zone_track_set_color(track, record->values[0] & 0xffffff);
}

void records_apply_to_zones(struct stream *stream, const struct record *record) {
    if (record->kind == WIRE_BEGIN_NAMED)
        nesting_begin(stream, record->wire_id, site_of(stream, record));
    else
        annotate(stream, record);
}

static bool add_frame_mark(struct stream *stream, const struct record *record) {
    struct trace_frame_mark row = {stream->time_ns, stream->task.thread, site_of(stream, record),
                                   record->kind == WIRE_FRAME_EDGE ? records_step(record)
                                                                   : TRACE_STEP_BETWEEN};
    if (row.site)
        trace_writer_add(stream->context->writer, TRACE_FRAME_MARKS, &row);
    return row.site;
}

static bool add_counter(struct stream *stream, const struct record *record) {
    struct trace_counter row = {stream->time_ns, stream->task.thread, site_of(stream, record), 0};
    memcpy(&row.value, &record->wide_value, sizeof row.value);
    if (row.site)
        trace_writer_add(stream->context->writer, TRACE_COUNTERS, &row);
    return row.site;
}

static void add_message(struct stream *stream, struct trace_message row) {
    row.time_ns = stream->time_ns;
    row.thread = stream->task.thread;
    row.stack = stream->message_stack;
    trace_writer_add(stream->context->writer, TRACE_MESSAGES, &row);
    stream->message_stack = 0;
}

static void add_log(struct stream *stream, const struct record *record) {
    static const char *const severities[] = {
        [WIRE_SEVERITY_TRACE] = "trace", [WIRE_SEVERITY_DEBUG] = "debug",
        [WIRE_SEVERITY_INFO] = "info",   [WIRE_SEVERITY_WARNING] = "warning",
        [WIRE_SEVERITY_ERROR] = "error", [WIRE_SEVERITY_FATAL] = "fatal"};
    uint64_t level = record->values[0];
    union site_copy copy;
    struct trace_site site;
    if (!site_table_read(&stream->context->sites, record->wire_id, &copy, &site))
        site = (struct trace_site){0};
    add_message(stream, (struct trace_message){
                            .text = record->text,
                            .severity = level < COUNT_OF(severities) ? severities[level] : NULL,
                            .file = site.file,
                            .line = site.line});
}

static void add_note(struct stream_context *context, const char *text, size_t length) {
    pthread_mutex_lock(&context->notes_lock);
    size_t known = context->notes.strings.count;
    if (known < MOST_NOTES && interner_add(&context->notes, text, length) > known)
        trace_writer_note(context->writer, "%s", text);
    pthread_mutex_unlock(&context->notes_lock);
}

void records_add_stall(struct stream *stream, int64_t end_ns, uint64_t ticks) {
    end_ns = max_i64(end_ns, 0);
    int64_t dur_ns = (int64_t)min_u64(
        (uint64_t)clock_span_ns(stream->context->clock, (int64_t)ticks), (uint64_t)end_ns);
    uint32_t site =
        stream->track && !stream->fiber_depth ? zone_track_innermost_site(stream->track) : 0;
    __atomic_fetch_add(&stream->context->stalled_ns, (uint64_t)dur_ns, __ATOMIC_RELAXED);
    trace_writer_add(stream->context->writer, TRACE_STALLS,
                     &(struct trace_stall){end_ns - dur_ns, stream->task.thread, site, dur_ns});
}

static void pass_on_deferred_event(struct stream *stream, const struct record *record,
                                   enum deferred_event_kind kind) {
    deferred_event_add(stream->context->tasks,
                       &(struct deferred_event){.kind = kind,
                                                .time_ns = stream->time_ns,
                                                .author = stream->task.process,
                                                .about = (uint32_t)record->values[0],
                                                .detail = wire_shape(record->kind).values > 1
                                                              ? (uint32_t)record->values[1]
                                                              : 0,
                                                .text = record->text});
}

static void take_task_record(struct stream *stream, const struct record *record) {
    struct tasks *tasks = stream->context->tasks;
    if (record->kind == WIRE_CHILD_ENDED)
        blocking_records_add_reaping(stream, record->values[0]);
    if (record->kind == WIRE_COMMAND)
        images_set_command(tasks, stream->task.process, record->text, record->length);
    else if (record->kind == WIRE_LAUNCH)
        pass_on_deferred_event(stream, record, DEFERRED_EVENT_LAUNCH);
    else if (record->kind == WIRE_LAUNCH_FAILED)
        pass_on_deferred_event(stream, record, DEFERRED_EVENT_LAUNCH_FAILED);
    else if (record->kind == WIRE_CHILD_ENDED)
        pass_on_deferred_event(stream, record, DEFERRED_EVENT_ENDED);
    else if (record->kind == WIRE_SYSTEM_NAME && record->values[0])
        pass_on_deferred_event(stream, record, DEFERRED_EVENT_NAME);
    else
        images_name_thread(tasks, stream->task.thread, record->text,
                           record->kind == WIRE_THREAD_NAME, stream->time_ns);
}

static void take_patch_request(struct stream *stream, const struct record *record) {
    const struct wire_image *image = &stream->identity.image;
    struct patch_request request = {.task = {image->outer_pid, (uint32_t)stream->identity.tid},
                                    .has_inner_tid = image->flags & WIRE_IMAGE_OWN_NAMESPACE,
                                    .process = stream->task.process,
                                    .is_for_probes = record->kind == WIRE_PROBE_REQUEST,
                                    .patching = record->values[0],
                                    .answer = &stream->slot->waiting};
    if (stream->context->patcher)
        patcher_answer(stream->context->patcher, &request);
}

static void take_gap(struct stream *stream, uint64_t head, const struct record *record) {
    int64_t before_ns = stream->time_ns;
    decoder_advance(stream, head);
    int64_t resumed_ns = stream->time_ns;
    stream->time_ns = before_ns;
    nesting_bridge_gap(stream, (union wire_gap){.word = record->values[0]}, record->values + 1,
                       record->value_count - 1, resumed_ns);
}

bool records_take(struct stream *stream, uint64_t head, const uint64_t *values, uint32_t count) {
    struct record record = {.kind = wire_head_kind(head)};
    if (!parse(stream, &record, values, count))
        return false;
    if (record.kind == WIRE_GAP)
        take_gap(stream, head, &record);
    decoder_advance(stream, head);
    switch (record.kind) {
    case WIRE_PIECE:
    case WIRE_STACK_PIECE:
    case WIRE_GAP:
        return true;
    case WIRE_MALLOC ... WIRE_POOL_FREE:
    case WIRE_POOL_RESET:
    case WIRE_EXIT:
        heap_records_take(stream, &record);
        return true;
    case WIRE_PATCH_REQUEST:
    case WIRE_PROBE_REQUEST:
        take_patch_request(stream, &record);
        return true;
    case WIRE_CALL ... WIRE_CALL_STACK:
    case WIRE_MARK:
    case WIRE_MARK_WITH:
        call_records_take(stream, &record);
        return true;
    case WIRE_CATCH:
        catches_take(stream, record.stack);
        return true;
    case WIRE_GL_GROUP:
        gl_groups_take(stream, &record);
        return true;
    case WIRE_GPU_CLOCK:
    case WIRE_GPU_ZONE:
    case WIRE_GPU_SUBMIT_CALL:
        gpu_records_take(stream, &record);
        return true;
    case WIRE_TIMER_SAMPLE:
    case WIRE_TIMER_END:
    case WIRE_THREAD_ROUTINE:
    case WIRE_SCRIPT_SAMPLE:
    case WIRE_INTERPRETER:
        sample_records_take(stream, &record);
        return true;
    case WIRE_LOCK_WAIT ... WIRE_LOCK_RELEASE:
    case WIRE_LOCK_PLACE:
        lock_records_take(stream, &record);
        return true;
    case WIRE_BLOCKING_CALL:
    case WIRE_BLOCKING_CALL_END:
    case WIRE_BARE_BLOCKING_CALL:
    case WIRE_WAKE:
    case WIRE_WAKE_WITH_STACK:
    case WIRE_SUBJECT_NAME:
        blocking_records_take(stream, &record);
        return true;
    case WIRE_MESSAGE_STACK:
        stream->message_stack = record.stack;
        return true;
    case WIRE_NOTE:
        add_note(stream->context, record.text, record.length);
        return true;
    case WIRE_BLIND_SPOT:
        images_add_blind_spot(stream->context->tasks, stream->task.process, record.text);
        return true;
    case WIRE_STALL:
        records_add_stall(stream, stream->time_ns, record.values[0]);
        return true;
    case WIRE_BEGIN_NAMED:
    case WIRE_ZONE_NAME:
    case WIRE_ZONE_TEXT:
    case WIRE_ZONE_VALUE:
    case WIRE_ZONE_COLOR:
    case WIRE_ZONE_STACK:
        if (stream->fiber_depth)
            relay_add(stream, &record);
        else
            records_apply_to_zones(stream, &record);
        return true;
    case WIRE_FIBER ... WIRE_FLOW:
        relay_add(stream, &record);
        return true;
    case WIRE_FRAME:
    case WIRE_FRAME_NAMED:
    case WIRE_FRAME_EDGE:
        return add_frame_mark(stream, &record);
    case WIRE_COUNTER:
    case WIRE_COUNTER_NAMED:
        return add_counter(stream, &record);
    case WIRE_SNAPSHOT:
        if (stream->context->flight)
            flight_save_for_program(stream->context->flight, stream->time_ns, record.text);
        __attribute__((fallthrough));
    case WIRE_MESSAGE:
        add_message(stream, (struct trace_message){.text = record.text});
        return true;
    case WIRE_LOG:
        add_log(stream, &record);
        return true;
    case WIRE_FRAME_IMAGE:
        return image_records_take(stream, &record);
    case WIRE_THREAD_NAME ... WIRE_CHILD_ENDED:
        take_task_record(stream, &record);
        return true;
    }
    return false;
}

void records_free(struct stream *stream) {
    for (size_t i = 0; stream->texts && i < PARTIAL_TEXTS; i++)
        ARRAY_FREE(&stream->texts[i].bytes);
    free(stream->texts);
    thread_stacks_free(&stream->stacks);
    if (stream->heap)
        stream->heap->is_closed = true;
}
