#include "trace/reader_internal.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"

static bool check_header(struct trace *trace, const char *path, struct error *error) {
    uint8_t header[FILE_HEADER_BYTES];
    size_t size = fread(header, 1, sizeof header, trace->file);
    if (ferror(trace->file))
        return error_set_errno(error, "cannot read %s", path);
    if (size == 0)
        return error_set(error, "%s is not a weft trace: it is empty", path);
    if (memcmp(header, FILE_MAGIC, min_u64(size, FILE_MAGIC_BYTES)) != 0)
        return error_set(error, "%s is not a weft trace", path);
    if (size == sizeof header && file_header_version(header) > TRACE_FORMAT_VERSION)
        return error_set(error,
                         "%s is from a newer weft: its format is version %u, and this weft reads "
                         "up to version %d",
                         path, file_header_version(header), TRACE_FORMAT_VERSION);
    if (fseeko(trace->file, 0, SEEK_END) != 0)
        return error_set(error, "cannot read %s: a trace must be a file, not a pipe", path);
    trace->file_size = (uint64_t)ftello(trace->file);
    return true;
}

struct trace *trace_open(const char *path, struct error *error) {
    FILE *file = file_read_as_stream(path);
    if (!file) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }
    struct trace *trace = memory_zeroed(1, sizeof *trace);
    trace->file = file;
    if (!check_header(trace, path, error)) {
        trace_close(trace);
        return NULL;
    }
    blocks_scan(trace);
    definitions_load(trace);
    if (!trace->finished)
        zones_find_left_open(trace);
    return trace;
}

void *trace_derived(struct trace *trace, const struct trace_derivation *derivation) {
    size_t at = 0;
    while (at < trace->derived.count && trace->derived.items[at].how != derivation)
        at++;
    ARRAY_EXTEND(&trace->derived, at + 1);
    struct derived derived = trace->derived.items[at];
    if (derived.how && (!derived.is_partial || trace_is_interrupted(trace)))
        return derived.made;
    if (derived.how)
        derivation->destroy(derived.made);
    trace->derived.items[at].how = derivation;
    void *made = derivation->create(trace);
    trace->derived.items[at] = (struct derived){derivation, made, trace_is_interrupted(trace)};
    return made;
}

struct trace *trace_share(struct trace *trace) {
    INVARIANT(trace->file);
    if (!trace->sharing) {
        trace->sharing = memory_zeroed(1, sizeof *trace->sharing);
        trace->sharing->traces = 1;
        trace->file_lock = &trace->sharing->file_lock;
        pthread_mutex_init(trace->file_lock, NULL);
    }
    trace->sharing->traces++;
    struct trace *copy = memory_zeroed(1, sizeof *copy);
    *copy = (struct trace){.sharing = trace->sharing,
                           .file = trace->file,
                           .file_lock = trace->file_lock,
                           .file_size = trace->file_size,
                           .zone_blocks = trace->zone_blocks,
                           .zone_spans = trace->zone_spans,
                           .amendment_offset = trace->amendment_offset,
                           .finished = trace->finished,
                           .end_ns = trace->end_ns,
                           .definitions = trace->definitions,
                           .left_open = trace->left_open};
    ARRAY_EACH (block, &trace->blocks)
        ARRAY_PUSH(&copy->blocks, (struct block){.header = block->header,
                                                 .offset = block->offset,
                                                 .damaged = block->damaged});
    ARRAY_EACH (warning, &trace->warnings)
        ARRAY_PUSH(&copy->warnings, string_copy(*warning));
    return copy;
}

static void free_shared_parts(struct trace *trace) {
    if (trace->file)
        fclose(trace->file);
    blocks_free(&trace->zone_blocks);
    ARRAY_FREE(&trace->zone_spans);
    ARRAY_FREE(&trace->left_open);
    definitions_free(&trace->definitions);
    if (trace->sharing)
        pthread_mutex_destroy(&trace->sharing->file_lock);
    free(trace->sharing);
}

void trace_close(struct trace *trace) {
    ARRAY_EACH (derived, &trace->derived)
        derived->how->destroy(derived->made);
    ARRAY_FREE(&trace->derived);
    ARRAY_EACH (warning, &trace->warnings)
        free(*warning);
    ARRAY_FREE(&trace->warnings);
    blocks_free(&trace->blocks);
    wait_calls_free(&trace->wait_calls);
    ARRAY_FREE(&trace->fiber_runs);
    if (!trace->sharing || !--trace->sharing->traces)
        free_shared_parts(trace);
    free(trace);
}

void trace_interrupt_when(struct trace *trace, bool (*is_given_up)(void *context), void *context) {
    trace->is_given_up = is_given_up;
    trace->interruption_context = context;
}

bool trace_is_interrupted(const struct trace *trace) {
    return trace->is_given_up && trace->is_given_up(trace->interruption_context);
}

int64_t trace_end_ns(const struct trace *trace) {
    return trace->end_ns;
}

uint64_t trace_file_size(const struct trace *trace) {
    return trace->file_size;
}

static uint64_t bytes_within(const struct blocks *blocks, int64_t from_ns, int64_t to_ns) {
    uint64_t bytes = 0;
    ARRAY_EACH (block, blocks)
        if (block->header.type >= TRACE_FIRST_EVENT_TABLE && block->header.first_ns >= from_ns &&
            block->header.last_ns < to_ns)
            bytes += BLOCK_HEADER_BYTES + block->header.size;
    return bytes;
}

uint64_t trace_bytes_within(const struct trace *trace, int64_t from_ns, int64_t to_ns) {
    return bytes_within(&trace->blocks, from_ns, to_ns) +
           bytes_within(&trace->zone_blocks, from_ns, to_ns);
}

bool trace_is_finished(const struct trace *trace) {
    return trace->finished;
}

const char *trace_warning(const struct trace *trace, size_t index) {
    return index < trace->warnings.count ? trace->warnings.items[index] : NULL;
}

bool trace_is_of_windows(const struct trace *trace) {
    const char *system = trace_info(trace, "system", 0);
    return system && strstr(system, "Windows");
}
