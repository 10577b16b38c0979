// Gathers the chunks of V8's profiles.
#include "convert/import/decimal.h"
#include "convert/import/v8_profiles.h"

#include <xxhash.h>

static void take_node_member(struct v8_profiles *profiles, struct importer *importer,
                             enum json_place place, const char *text, size_t length) {
    struct v8_node *node = &profiles->nodes.items[profiles->open_node - 1];
    uint32_t line;
    if (place == V8_NODE_ID)
        node->id = frame_tree_id(text, length);
    else if (place == V8_PARENT)
        node->parent = frame_tree_id(text, length);
    else if (place == V8_CHILD)
        IMPORTER_HOLD(importer, &profiles->children,
                      (struct v8_child){frame_tree_id(text, length), profiles->open_node});
    else if (place == V8_FUNCTION)
        node->frame.function = importer_keep(importer, text, length);
    else if (place == V8_URL)
        node->frame.file = importer_keep(importer, text, length);
    else if (place == V8_FUNCTION_LINE && decimal_parse_index(text, length, &line))
        node->frame.line = line + 1;
}

void v8_profiles_value(struct v8_profiles *profiles, struct importer *importer,
                       enum json_place place, const char *text, size_t length) {
    int64_t time_ns;
    uint32_t line;
    if (place == V8_START) {
        profiles->open.has_start =
            chrome_parse_time(importer, text, length, &profiles->open.start_ns);
    } else if (place == V8_SAMPLE) {
        IMPORTER_HOLD(importer, &profiles->samples, frame_tree_id(text, length));
    } else if (place == V8_DELTA || place == V8_TIME) {
        bool is_time = chrome_parse_time(importer, text, length, &time_ns);
        profiles->open.has_whole_times = place == V8_TIME;
        IMPORTER_HOLD(importer, &profiles->times, is_time ? time_ns : V8_NO_TIME);
    } else if (place == V8_LINE) {
        IMPORTER_HOLD(importer, &profiles->lines,
                      decimal_parse_index(text, length, &line) ? line : 0);
    } else {
        take_node_member(profiles, importer, place, text, length);
    }
}

void v8_profiles_open_node(struct v8_profiles *profiles, struct importer *importer) {
    IMPORTER_HOLD(importer, &profiles->nodes,
                  (struct v8_node){.frame = {"", "", 0}, .enclosing = profiles->open_node});
    profiles->open_node = profiles->nodes.count;
}

void v8_profiles_close_node(struct v8_profiles *profiles) {
    profiles->open_node = profiles->nodes.items[profiles->open_node - 1].enclosing;
}

void v8_profiles_start_event(struct v8_profiles *profiles) {
    struct v8_marks kept =
        profiles->chunks.count ? ARRAY_LAST(&profiles->chunks)->end : (struct v8_marks){0};
    profiles->nodes.count = kept.nodes;
    profiles->children.count = kept.children;
    profiles->samples.count = kept.samples;
    profiles->times.count = kept.times;
    profiles->lines.count = kept.lines;
    profiles->open = (struct v8_chunk){.first = kept};
}

static void keep_chunk(struct v8_profiles *profiles, struct importer *importer) {
    profiles->open.position = (uint32_t)profiles->chunks.count;
    profiles->open.end =
        (struct v8_marks){profiles->nodes.count, profiles->children.count, profiles->samples.count,
                          profiles->times.count, profiles->lines.count};
    IMPORTER_HOLD(importer, &profiles->chunks, profiles->open);
}

static bool has_whole_profile(const struct v8_profiles *profiles) {
    return profiles->nodes.count > profiles->open.first.nodes &&
           (profiles->open.has_start || profiles->samples.count > profiles->open.first.samples);
}

bool v8_profiles_take_event(struct v8_profiles *profiles, struct importer *importer,
                            const struct chrome_event *event) {
    struct v8_chunk *chunk = &profiles->open;
    const char *name = chrome_member(event, MEMBER_NAME);
    bool is_sample = strcmp(chrome_member(event, MEMBER_PHASE), "P") == 0;
    chunk->starts_profile = is_sample
                                ? strcmp(name, "Profile") == 0
                                : has_whole_profile(profiles) && strcmp(name, "CpuProfile") == 0;
    if (!chunk->starts_profile && !(is_sample && strcmp(name, "ProfileChunk") == 0))
        return false;
    const char *time = chrome_member(event, MEMBER_TIME), *pid = chrome_pid(event),
               *id = chrome_member(event, MEMBER_ID);
    if (!chrome_parse_time(importer, time, strlen(time), &chunk->time_ns))
        return false;
    if (is_sample)
        chunk->profile = XXH3_64bits_withSeed(id, strlen(id), XXH3_64bits(pid, strlen(pid)));
    chunk->thread = chrome_thread(importer, event);
    keep_chunk(profiles, importer);
    return true;
}

bool v8_profiles_take_file(struct v8_profiles *profiles, struct importer *importer) {
    if (!has_whole_profile(profiles))
        return false;
    profiles->open.starts_profile = profiles->open.has_start = true;
    profiles->open.thread = importer_thread(importer, "JavaScript", "JavaScript");
    keep_chunk(profiles, importer);
    return true;
}

void v8_profiles_free(struct v8_profiles *profiles) {
    ARRAY_FREE(&profiles->chunks);
    ARRAY_FREE(&profiles->nodes);
    ARRAY_FREE(&profiles->children);
    ARRAY_FREE(&profiles->samples);
    ARRAY_FREE(&profiles->times);
    ARRAY_FREE(&profiles->lines);
}
