#include "convert/import/speedscope.h"

#include "convert/import/decimal.h"

#include <math.h>

void speedscope_open(struct speedscope *file, struct importer *importer, enum json_place place) {
    if (place == SCOPE_FRAME)
        IMPORTER_HOLD(importer, &file->frames, (struct scope_frame){.frame.function = "(unnamed)"});
    else if (place == SCOPE_PROFILE)
        IMPORTER_HOLD(importer, &file->profiles,
                      (struct scope_profile){NAN, NAN, "", "none", file->samples.count,
                                             file->weights.count, file->events.count});
    else if (place == SCOPE_STACK)
        IMPORTER_HOLD(importer, &file->samples, 0);
    else if (place == SCOPE_EVENT)
        IMPORTER_HOLD(importer, &file->events,
                      (struct scope_event){.at = NAN, .frame = SCOPE_NO_FRAME});
}

static long double number_of(const char *text, size_t length) {
    char copy[64], *end;
    if (!length || length >= sizeof copy)
        return NAN;
    memcpy(copy, text, length);
    copy[length] = '\0';
    long double number = strtold(copy, &end);
    return *end || !isfinite(number) ? NAN : number;
}

static uint32_t index_of(const char *text, size_t length) {
    uint32_t index;
    return decimal_parse_index(text, length, &index) ? index : SCOPE_NO_FRAME;
}

static uint32_t path_to(struct speedscope *file, struct importer *importer, uint32_t caller,
                        uint32_t frame) {
    uint32_t path = (uint32_t)map_get(&file->paths_by_call, map_pair_key(caller, frame));
    if (path)
        return path;
    uint32_t depth = caller ? file->paths.items[caller - 1].depth + 1 : 1;
    if (!importer_allows_depth(importer, depth) ||
        !importer_hold(importer, 2 * sizeof(struct map_entry)))
        return caller;
    IMPORTER_HOLD(importer, &file->paths, (struct scope_path){caller, frame, depth, 0});
    map_put(&file->paths_by_call, map_pair_key(caller, frame), file->paths.count);
    return (uint32_t)file->paths.count;
}

static void take_frame_member(struct import_frame *frame, struct importer *importer,
                              enum json_place place, const char *text, size_t length) {
    if (place == SCOPE_LINE)
        decimal_parse_index(text, length, &frame->line);
    else if (length)
        *(place == SCOPE_FILE ? &frame->file : &frame->function) =
            importer_keep(importer, text, length);
}

static void take_event_member(struct scope_event *event, enum json_place place, const char *text,
                              size_t length) {
    if (place == SCOPE_EVENT_AT)
        event->at = number_of(text, length);
    else if (place == SCOPE_EVENT_FRAME)
        event->frame = index_of(text, length);
    else if (length == 1)
        event->type = *text;
}

static void take_profile_member(struct scope_profile *profile, struct importer *importer,
                                enum json_place place, const char *text, size_t length) {
    if (place == SCOPE_START || place == SCOPE_END)
        *(place == SCOPE_START ? &profile->start : &profile->end) = number_of(text, length);
    else if (length)
        *(place == SCOPE_NAME ? &profile->name : &profile->unit) =
            importer_keep(importer, text, length);
}

void speedscope_value(struct speedscope *file, struct importer *importer, enum json_place place,
                      const char *text, size_t length) {
    if (place == SCOPE_STACK_FRAME) {
        uint32_t *path = ARRAY_LAST(&file->samples);
        *path = path_to(file, importer, *path, index_of(text, length));
    } else if (place == SCOPE_WEIGHT) {
        IMPORTER_HOLD(importer, &file->weights, (double)number_of(text, length));
    } else if (place == SCOPE_ACTIVE) {
        file->active = index_of(text, length);
    } else if (place == SCOPE_FUNCTION || place == SCOPE_FILE || place == SCOPE_LINE) {
        take_frame_member(&ARRAY_LAST(&file->frames)->frame, importer, place, text, length);
    } else if (place == SCOPE_EVENT_TYPE || place == SCOPE_EVENT_AT || place == SCOPE_EVENT_FRAME) {
        take_event_member(ARRAY_LAST(&file->events), place, text, length);
    } else {
        take_profile_member(ARRAY_LAST(&file->profiles), importer, place, text, length);
    }
}

void speedscope_free(struct speedscope *file) {
    ARRAY_FREE(&file->frames);
    ARRAY_FREE(&file->profiles);
    ARRAY_FREE(&file->paths);
    ARRAY_FREE(&file->samples);
    ARRAY_FREE(&file->weights);
    ARRAY_FREE(&file->events);
    map_free(&file->paths_by_call);
}
