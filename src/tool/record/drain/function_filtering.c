#include "record/drain/function_filtering.h"

void filtering_show_pending(struct stream *stream) {
    size_t first = stream->filtered.count;
    while (first && stream->filtered.items[first - 1].state != ZONE_SHOWN)
        first--;
    for (; first < stream->filtered.count; first++) {
        struct filtered_zone *zone = &stream->filtered.items[first];
        if (zone->state != ZONE_PENDING)
            continue;
        zone->state = ZONE_SHOWN;
        zone_track_append(stream->track, &(struct zone_event){zone->start_ns, zone->site}, 1);
    }
}

void filtering_push(struct stream *stream, uint32_t wire_id, uint32_t site) {
    const struct function_sites *functions = &stream->context->functions;
    enum function_verdict verdict = site ? functions->verdicts[wire_id] : FUNCTION_REFUSED;
    size_t depth = (stream->filtered.count ? ARRAY_LAST(&stream->filtered)->functions : 0) +
                   (verdict == FUNCTION_ADMITTED);
    size_t most_depth = functions->filter->most_depth;
    bool is_hidden = verdict == FUNCTION_REFUSED ||
                     (verdict == FUNCTION_ADMITTED && most_depth && depth > most_depth);
    ARRAY_PUSH(&stream->filtered, (struct filtered_zone){is_hidden ? ZONE_HIDDEN : ZONE_PENDING,
                                                         site, depth, stream->time_ns});
    if (!is_hidden && (verdict == NO_FUNCTION || !functions->filter->least_ns))
        filtering_show_pending(stream);
}

bool filtering_pop(struct stream *stream) {
    const struct filtered_zone *zone = ARRAY_LAST(&stream->filtered);
    if (zone->state == ZONE_PENDING &&
        stream->time_ns - zone->start_ns >= stream->context->functions.filter->least_ns)
        filtering_show_pending(stream);
    stream->filtered.count--;
    return zone->state == ZONE_SHOWN;
}
