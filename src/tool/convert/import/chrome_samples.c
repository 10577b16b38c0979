#include "convert/import/chrome_samples.h"

#include "base/numbers.h"
#include "base/units.h"
#include "convert/import/decimal.h"

#include <xxhash.h>

// Spelled as the parser spells those of events.
static const char *keep_id(struct importer *importer, const char *text, size_t length) {
    struct plain_number plain;
    if (decimal_respell(text, length, &plain))
        return importer_keep(importer, plain.text, strlen(plain.text));
    return length ? importer_keep(importer, text, length) : NULL;
}

// Any event may have a stack, so only its largest counts as held.
static void add_to_stack(struct bytes *stack, struct importer *importer, const char *text,
                         size_t length) {
    size_t room = stack->capacity;
    bytes_put(stack, text, strnlen(text, length));
    ARRAY_PUSH(stack, '\0');
    importer_hold(importer, stack->capacity - room);
}

void chrome_samples_value(struct chrome_samples *samples, struct importer *importer,
                          enum json_place place, const char *text, size_t length) {
    struct chrome_sample *sample = &samples->listed.sample;
    bool is_rounded = false;
    if (place == CHROME_FRAME_NAME && length)
        samples->frame.frame.function = importer_keep(importer, text, length);
    else if (place == CHROME_FRAME_CATEGORY)
        samples->frame.module = importer_keep(importer, text, length);
    else if (place == CHROME_FRAME_PARENT)
        samples->frame.parent = frame_tree_id(text, length);
    else if (place == CHROME_STACK_FRAME)
        add_to_stack(&samples->stack, importer, text, length);
    else if (place == CHROME_SAMPLE_TIME)
        samples->listed.has_time = chrome_parse_time(importer, text, length, &sample->time_ns);
    else if (place == CHROME_SAMPLE_PID)
        samples->listed.pid = keep_id(importer, text, length);
    else if (place == CHROME_SAMPLE_TID)
        samples->listed.tid = keep_id(importer, text, length);
    else if (place == CHROME_SAMPLE_FRAME)
        sample->frame = frame_tree_id(text, length);
    else if (place == CHROME_SAMPLE_EVENT)
        samples->listed.event = importer_keep(importer, text, length);
    else if (place == CHROME_SAMPLE_WEIGHT &&
             !decimal_parse(text, length, 0, &sample->weight, &is_rounded))
        sample->weight = 1;
}

void chrome_samples_start_frame(struct chrome_samples *samples, const char *id, size_t length) {
    samples->frame =
        (struct frame_node){.frame.function = "(unnamed)", .id = frame_tree_id(id, length)};
}

static void add_node(struct chrome_samples *samples, struct importer *importer,
                     struct frame_node node) {
    importer_hold(importer, sizeof node);
    frame_tree_add(&samples->tree, node);
}

void chrome_samples_end_frame(struct chrome_samples *samples, struct importer *importer) {
    add_node(samples, importer, samples->frame);
}

void chrome_samples_start_sample(struct chrome_samples *samples) {
    memset(&samples->listed, 0, sizeof samples->listed);
    samples->listed.sample.weight = 1;
    samples->listed.event = "";
}

void chrome_samples_end_sample(struct chrome_samples *samples, struct importer *importer) {
    struct chrome_sample sample = samples->listed.sample;
    const char *pid = samples->listed.pid, *tid = samples->listed.tid ? samples->listed.tid
                                                  : pid               ? pid
                                                                      : "0";
    if (!samples->listed.has_time || sample.weight < 0) {
        importer->faults[samples->listed.has_time ? FAULT_NEGATIVE_WEIGHT : FAULT_MALFORMED]++;
        return;
    }
    samples->event = samples->event ? samples->event : samples->listed.event;
    if (strcmp(samples->event, samples->listed.event) != 0) {
        importer->faults[FAULT_OTHER_EVENT]++;
        return;
    }
    samples->has_weights |= sample.weight != 1;
    sample.lacks_process = !pid;
    sample.thread = pid ? importer_thread(importer, pid, tid)
                        : interner_add(&samples->lone_tids, tid, strlen(tid));
    IMPORTER_HOLD(importer, &samples->samples, sample);
}

void chrome_samples_start_event(struct chrome_samples *samples) {
    samples->stack.count = 0;
}

// The frames get ids that are made from their paths. Returns the innermost one's.
static uint64_t add_own_stack(struct chrome_samples *samples, struct importer *importer) {
    struct byte_reader names = byte_reader_of(samples->stack.items, samples->stack.count);
    uint64_t id = 0;
    for (size_t depth = 1; byte_reader_left(&names) && importer_allows_depth(importer, depth);
         depth++) {
        const char *name = read_string(&names);
        struct frame_node node = {.parent = id};
        node.id = id = XXH3_64bits_withSeed(name, strlen(name), id + 1);
        if (frame_tree_find(&samples->tree, id))
            continue;
        node.frame.function = *name ? importer_keep(importer, name, strlen(name)) : "(unnamed)";
        add_node(samples, importer, node);
    }
    return id;
}

void chrome_samples_take_event(struct chrome_samples *samples, struct importer *importer,
                               const struct chrome_event *event) {
    const char *time = chrome_member(event, MEMBER_TIME),
               *frame = chrome_member(event, MEMBER_FRAME);
    struct chrome_sample sample = {.weight = 1};
    if (!chrome_parse_time(importer, time, strlen(time), &sample.time_ns)) {
        importer->faults[FAULT_MALFORMED]++;
        return;
    }
    sample.frame = *frame ? frame_tree_id(frame, strlen(frame)) : add_own_stack(samples, importer);
    sample.thread = chrome_thread(importer, event);
    IMPORTER_HOLD(importer, &samples->samples, sample);
}

// A listed sample need not name its process. It then belongs to the first thread with its tid.
static void find_processes(struct chrome_samples *samples, struct importer *importer) {
    struct map threads = {0};
    for (size_t id = importer->thread_keys.strings.count; id; id--) {
        const char *pid = interner_text(&importer->thread_keys, (uint32_t)id),
                   *tid = pid + strlen(pid) + 1;
        map_put(&threads, interner_add(&samples->lone_tids, tid, strlen(tid)), id);
    }
    ARRAY_EACH (sample, &samples->samples) {
        if (!sample->lacks_process)
            continue;
        uint32_t known = (uint32_t)map_get(&threads, sample->thread);
        sample->thread = known
                             ? known
                             : importer_thread(importer, "0",
                                               interner_text(&samples->lone_tids, sample->thread));
    }
    map_free(&threads);
}

static int compare_samples(const void *first, const void *second) {
    const struct chrome_sample *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time_ns, b->time_ns);
}

// The median, since a thread that sleeps is not sampled.
static int64_t usual_interval_ns(struct chrome_samples *samples) {
    ARRAY(int64_t) intervals = {0};
    ARRAY_SORT(&samples->samples, compare_samples);
    for (size_t i = 1; i < samples->samples.count; i++) {
        const struct chrome_sample *sample = &samples->samples.items[i], *previous = sample - 1;
        if (sample->thread == previous->thread && sample->time_ns > previous->time_ns)
            ARRAY_PUSH(&intervals, sample->time_ns - previous->time_ns);
    }
    ARRAY_SORT(&intervals, compare_i64);
    int64_t interval_ns = intervals.count ? intervals.items[(intervals.count - 1) / 2] : NS_PER_MS;
    ARRAY_FREE(&intervals);
    return interval_ns;
}

// perf's clocks count nanoseconds.
static const char *unit_of(const struct chrome_samples *samples) {
    if (!samples->has_weights || strstr(samples->event, "-clock"))
        return "";
    return *samples->event ? samples->event : "events";
}

void chrome_samples_finish(struct chrome_samples *samples, struct importer *importer) {
    if (!samples->samples.count)
        return;
    if (!importer_takes_unit(importer, unit_of(samples))) {
        importer->faults[FAULT_OTHER_EVENT] += samples->samples.count;
        return;
    }
    find_processes(samples, importer);
    int64_t interval_ns = samples->has_weights ? 0 : usual_interval_ns(samples);
    if (interval_ns)
        importer_note(importer, "the samples have no durations: each is shown as %s",
                      format_duration(interval_ns).text);
    ARRAY_EACH (sample, &samples->samples) {
        const struct frame_node *node = frame_tree_resolve(&samples->tree, importer, sample->frame);
        if (importer->refusal)
            return;
        struct item item = {.kind = ITEM_SAMPLE,
                            .time_ns = sample->time_ns,
                            .thread = sample->thread,
                            .integer = interval_ns ? interval_ns : sample->weight,
                            .subject = node ? node->stack : 0,
                            .flags = node && node->is_complete ? ITEM_COMPLETE : 0};
        importer_add(importer, &item, NULL);
    }
}

void chrome_samples_free(struct chrome_samples *samples) {
    ARRAY_FREE(&samples->samples);
    ARRAY_FREE(&samples->stack);
    frame_tree_free(&samples->tree);
    interner_free(&samples->lone_tids);
}
