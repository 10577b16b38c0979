// Joins the chunks of each of V8's profiles, and makes samples of them.
#include "base/numbers.h"
#include "base/units.h"
#include "convert/import/v8_profiles.h"
#include "output/nouns.h"

#include <ctype.h>
#include <inttypes.h>

struct timed_sample {
    int64_t time_ns;
    uint64_t node;
    uint32_t line, position;
};

struct joining {
    const struct v8_profiles *profiles;
    struct importer *importer;
    uint64_t idle_samples;
    // Of one profile.
    struct frame_tree tree;
    ARRAY(struct timed_sample) samples;
    struct map stacks_by_line; // by the node's stack and the line
};

// A file's URL becomes its path, so that its source can be shown.
static const char *path_of(struct importer *importer, const char *url) {
    if (strncmp(url, "file:///", strlen("file:///")) != 0)
        return url;
    char *path = string_copy(url + strlen("file://")), *out = path;
    for (const char *in = path; *in; in++, out++) {
        bool is_escape =
            *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        *out = (char)(is_escape ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : *in);
        in += is_escape ? 2 : 0;
    }
    const char *kept = importer_keep(importer, path, (size_t)(out - path));
    free(path);
    return kept;
}

// Reports tell functions apart by name, so one without a name is called after its place.
static const char *name_of(struct importer *importer, const struct import_frame *frame) {
    if (*frame->function)
        return strcmp(frame->function, "(root)") == 0 ? NULL : frame->function;
    const char *slash = strrchr(frame->file, '/'),
               *file = slash && slash[1] ? slash + 1 : frame->file;
    char *name = frame->line ? string_format("(anonymous %s:%" PRIu32 ")", file, frame->line)
                             : string_format("(anonymous%s%s)", *file ? " " : "", file);
    const char *kept = importer_keep(importer, name, strlen(name));
    free(name);
    return kept;
}

static void add_nodes(struct joining *joining, const struct v8_chunk *chunk) {
    const struct v8_node *nodes = joining->profiles->nodes.items;
    for (size_t i = chunk->first.nodes; i < chunk->end.nodes; i++) {
        struct frame_node node = {.frame = nodes[i].frame, .id = nodes[i].id};
        node.parent = nodes[i].enclosing ? nodes[nodes[i].enclosing - 1].id : nodes[i].parent;
        node.module = node.frame.file = path_of(joining->importer, node.frame.file);
        node.frame.function = name_of(joining->importer, &node.frame);
        importer_hold(joining->importer, sizeof node);
        frame_tree_add(&joining->tree, node);
    }
}

static void link_children(struct joining *joining, const struct v8_chunk *chunk) {
    const struct v8_profiles *profiles = joining->profiles;
    for (size_t i = chunk->first.children; i < chunk->end.children; i++) {
        const struct v8_child *child = &profiles->children.items[i];
        struct frame_node *node = frame_tree_find(&joining->tree, child->id);
        if (node)
            node->parent = profiles->nodes.items[child->parent - 1].id;
    }
}

static int64_t time_after(int64_t time_ns, int64_t difference_ns) {
    return max_i64(-IMPORT_LATEST_NS, min_i64(time_ns + difference_ns, IMPORT_LATEST_NS));
}

// Where the profile's own start is lost, its first chunk is taken to end at its event's time.
static int64_t start_of(const struct v8_profiles *profiles, const struct v8_chunk *chunk) {
    if (chunk->has_start)
        return chunk->start_ns;
    int64_t start_ns = chunk->time_ns;
    for (size_t i = chunk->first.times; i < chunk->end.times; i++)
        if (profiles->times.items[i] != V8_NO_TIME)
            start_ns = time_after(start_ns, -profiles->times.items[i]);
    return start_ns;
}

static void time_samples(struct joining *joining, const struct v8_chunk *chunk, int64_t *now_ns) {
    const struct v8_profiles *profiles = joining->profiles;
    struct v8_marks at = chunk->first;
    for (; at.samples < chunk->end.samples; at.samples++, at.times++, at.lines++) {
        int64_t time_ns =
            at.times < chunk->end.times ? profiles->times.items[at.times] : V8_NO_TIME;
        if (time_ns == V8_NO_TIME) {
            joining->importer->faults[FAULT_MALFORMED]++;
            continue;
        }
        *now_ns = chunk->has_whole_times ? time_ns : time_after(*now_ns, time_ns);
        ARRAY_PUSH(
            &joining->samples,
            (struct timed_sample){*now_ns, profiles->samples.items[at.samples],
                                  at.lines < chunk->end.lines ? profiles->lines.items[at.lines] : 0,
                                  (uint32_t)joining->samples.count});
    }
}

// A node has the line at which its function starts. A sample may know the one that ran.
static uint32_t stack_at_line(struct joining *joining, const struct frame_node *node,
                              uint32_t line) {
    if (!line || !node->frame.function)
        return node->stack;
    uint64_t key = map_pair_key(node->stack, line);
    uint32_t stack = (uint32_t)map_get(&joining->stacks_by_line, key);
    if (stack)
        return stack;
    struct importer *importer = joining->importer;
    struct import_frame frame = {node->frame.function, node->frame.file, line};
    importer_hold(importer, import_frame_bytes(&frame));
    stack = importer_stack(importer, node->caller_stack,
                           importer_location(importer, node->module, 0, &frame, 1));
    map_put(&joining->stacks_by_line, key, stack);
    return stack;
}

static void add_sample(struct joining *joining, const struct timed_sample *sample, uint32_t thread,
                       int64_t weight_ns) {
    struct importer *importer = joining->importer;
    const struct frame_node *node = frame_tree_resolve(&joining->tree, importer, sample->node);
    if (node && node->frame.function && strcmp(node->frame.function, "(idle)") == 0) {
        importer_cover(importer, sample->time_ns);
        joining->idle_samples++;
        return;
    }
    struct item item = {.kind = ITEM_SAMPLE,
                        .time_ns = sample->time_ns,
                        .thread = thread,
                        .integer = weight_ns,
                        .subject = node ? stack_at_line(joining, node, sample->line) : 0,
                        .flags = node && node->is_complete ? ITEM_COMPLETE : 0};
    importer_takes_unit(importer, "");
    importer_add(importer, &item, NULL);
}

static int compare_samples(const void *first, const void *second) {
    const struct timed_sample *a = first, *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->position, b->position);
}

// Differences may be negative. A sample lasts until the next, and the last one as long as the mean.
static void add_samples(struct joining *joining, uint32_t thread) {
    ARRAY_SORT(&joining->samples, compare_samples);
    const struct timed_sample *samples = joining->samples.items;
    size_t count = joining->samples.count;
    for (size_t i = 0; i < count && !joining->importer->refusal; i++)
        add_sample(joining, &samples[i], thread,
                   i + 1 < count ? samples[i + 1].time_ns - samples[i].time_ns
                   : i           ? (samples[i].time_ns - samples->time_ns) / (int64_t)i
                                 : NS_PER_MS);
}

// Later chunks come from the profiler's own thread, so the first says which one was sampled.
static void join(struct joining *joining, const struct v8_chunk *first,
                 const struct v8_chunk *end) {
    int64_t now_ns = start_of(joining->profiles, first);
    for (const struct v8_chunk *chunk = first; chunk < end; chunk++) {
        add_nodes(joining, chunk);
        time_samples(joining, chunk, &now_ns);
    }
    for (const struct v8_chunk *chunk = first; chunk < end; chunk++)
        link_children(joining, chunk);
    add_samples(joining, first->thread);
    frame_tree_free(&joining->tree);
    ARRAY_FREE(&joining->samples);
    map_free(&joining->stacks_by_line);
}

static int compare_chunks(const void *first, const void *second) {
    const struct v8_chunk *a = first, *b = second;
    return a->profile != b->profile                 ? COMPARE(a->profile, b->profile)
           : a->time_ns != b->time_ns               ? COMPARE(a->time_ns, b->time_ns)
           : a->starts_profile != b->starts_profile ? COMPARE(b->starts_profile, a->starts_profile)
                                                    : COMPARE(a->position, b->position);
}

void v8_profiles_finish(struct v8_profiles *profiles, struct importer *importer) {
    struct joining joining = {.profiles = profiles, .importer = importer};
    ARRAY_SORT(&profiles->chunks, compare_chunks);
    const struct v8_chunk *chunks = profiles->chunks.items;
    for (size_t first = 0, end = 1; end <= profiles->chunks.count; end++) {
        if (end < profiles->chunks.count && chunks[end].profile == chunks[first].profile &&
            !chunks[end].starts_profile)
            continue;
        join(&joining, &chunks[first], &chunks[end]);
        first = end;
    }
    if (joining.idle_samples)
        importer_note(importer, "left out %s of (idle), which is no CPU time",
                      format_counted(joining.idle_samples, "sample").text);
}
