#include "convert/import/importer.h"

#include "base/numbers.h"
#include "base/units.h"
#include "trace/block.h"
#include "trace/counted_events.h"

#include <inttypes.h>

void importer_add(struct importer *importer, struct item *item, const char *text) {
    bool is_edge = item->kind == ITEM_BEGIN || item->kind == ITEM_END;
    bool has_end = item->kind == ITEM_SPAN && item->end_ns != ENDLESS;
    importer->first_ns = min_i64(importer->first_ns, item->time_ns);
    importer->last_ns = max_i64(importer->last_ns, has_end ? item->end_ns : item->time_ns);
    item->position = importer->position++;
    item->track = is_edge ? item->track : item->thread;
    sorter_add(is_edge ? &importer->edges : &importer->items, item, text);
}

void importer_cover(struct importer *importer, int64_t time_ns) {
    importer->first_ns = min_i64(importer->first_ns, time_ns);
    importer->last_ns = max_i64(importer->last_ns, time_ns);
}

bool importer_takes_unit(struct importer *importer, const char *event) {
    if (!importer->unit) {
        importer->unit = interner_keep(&importer->names, event);
        if (*event) {
            importer->counted_event = importer_site(importer, event);
            trace_writer_add(importer->writer, TRACE_INFO,
                             &(struct trace_info){SAMPLE_EVENT_KEY, event});
        }
    }
    return strcmp(importer->unit, event) == 0;
}

// A sample lies at the end of the time that it stands for.
void importer_lay_sample(struct importer *importer, struct item sample, int64_t *now_ns) {
    importer_cover(importer, *now_ns);
    int64_t step_ns =
        importer->counted_event ? NS_PER_MS : min_i64(sample.integer, IMPORT_LATEST_NS);
    sample.kind = ITEM_SAMPLE;
    sample.time_ns = *now_ns = min_i64(*now_ns + step_ns, IMPORT_LATEST_NS);
    importer_add(importer, &sample, NULL);
}

bool importer_allows_depth(struct importer *importer, uint64_t frames) {
    if (frames > IMPORT_MOST_FRAMES && !importer->refusal)
        importer->refusal = "a stack has more than 16,384 frames";
    return !importer->refusal;
}

bool importer_hold(struct importer *importer, uint64_t bytes) {
    if ((importer->held_bytes += bytes) > IMPORT_MOST_HELD && !importer->refusal)
        importer->refusal = "the profile takes more than 256 MiB, the most that is held in memory";
    return !importer->refusal;
}

void importer_note(struct importer *importer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *note = string_vformat(format, arguments);
    va_end(arguments);
    trace_writer_note(importer->writer, "%s", note);
    importer->options.warn("%s", note);
    free(note);
}

bool importer_has_no_failure(struct importer *importer, struct error *error) {
    const struct sorter *sorter = importer->edges.has_failed ? &importer->edges : &importer->items;
    if (sorter->has_failed)
        *error = sorter->error;
    return !sorter->has_failed && !trace_writer_failed(importer->writer, error);
}

bool importer_can_go_on(struct importer *importer, struct error *error) {
    if (importer->refusal)
        return error_set(error, "%s: %s", importer->path, importer->refusal);
    if (max_u64(importer->threads.count, importer->processes.count) > IMPORT_MOST_THREADS)
        return error_set(error, "%s has more than %s threads", importer->path,
                         format_count(IMPORT_MOST_THREADS).text);
    return importer_has_no_failure(importer, error);
}

void importer_free(struct importer *importer) {
    sorter_free(&importer->edges);
    sorter_free(&importer->items);
    struct interner *interners[] = {&importer->process_keys,   &importer->thread_keys,
                                    &importer->names,          &importer->sites.keys,
                                    &importer->locations.keys, &importer->modules};
    for (size_t i = 0; i < COUNT_OF(interners); i++)
        interner_free(interners[i]);
    ARRAY_FREE(&importer->processes);
    ARRAY_FREE(&importer->threads);
    ARRAY_FREE(&importer->key);
    map_free(&importer->stacks);
}
