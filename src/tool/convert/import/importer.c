#include "convert/import/importer.h"

#include "base/numbers.h"
#include "base/units.h"
#include "trace/block.h"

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

void importer_note(struct importer *importer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *note = string_vformat(format, arguments);
    va_end(arguments);
    trace_writer_note(importer->writer, "%s", note);
    importer->warn("%s", note);
    free(note);
}

bool importer_has_no_failure(struct importer *importer, struct error *error) {
    const struct sorter *sorter = importer->edges.has_failed ? &importer->edges : &importer->items;
    if (sorter->has_failed)
        *error = sorter->error;
    return !sorter->has_failed && !trace_writer_failed(importer->writer, error);
}

bool importer_can_go_on(struct importer *importer, struct error *error) {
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
