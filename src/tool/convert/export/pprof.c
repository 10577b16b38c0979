// pprof's profile.proto, in gzip.
#include "analysis/numbering.h"
#include "analysis/selection.h"
#include "base/interner.h"
#include "base/numbers.h"
#include "convert/export/profile.h"
#include "convert/export/protobuf.h"
#include "patterns/glob.h"
#include "trace/labels.h"
#include "trace/periods.h"

#include <zlib.h>

enum {
    SAMPLE_TYPES = 1,
    SAMPLES = 2,
    MAPPINGS = 3,
    LOCATIONS = 4,
    FUNCTIONS = 5,
    STRINGS = 6,
    TIME = 9,
    DURATION = 10,
    PERIOD_TYPE = 11,
    PERIOD = 12,
    DEFAULT_SAMPLE_TYPE = 14,
};
enum { ID = 1 }; // of a mapping, a location and a function
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABELS = 3 };
enum { LABEL_NAME = 1, LABEL_TEXT = 2 };
enum {
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    HAS_FUNCTIONS = 7,
    HAS_INLINE_FRAMES = 10
};
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINES = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { CHUNK_BYTES = 64 << 10, GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

struct pprof {
    const struct profile *profile;
    FILE *file;
    z_stream gzip;
    struct bytes out;
    struct interner strings;
    struct map functions, mappings;
};

static void compress_pending(struct pprof *pprof, int flush) {
    if (flush != Z_FINISH && pprof->out.count < CHUNK_BYTES)
        return;
    pprof->gzip.next_in = pprof->out.items;
    pprof->gzip.avail_in = (uInt)pprof->out.count;
    uint8_t chunk[CHUNK_BYTES];
    do {
        pprof->gzip.next_out = chunk;
        pprof->gzip.avail_out = sizeof chunk;
        deflate(&pprof->gzip, flush);
        fwrite(chunk, 1, sizeof chunk - pprof->gzip.avail_out, pprof->file);
    } while (!pprof->gzip.avail_out);
    pprof->out.count = 0;
}

static uint32_t string_index(struct pprof *pprof, const char *text) {
    return interner_add(&pprof->strings, text, strlen(text)) - 1;
}

static void put_string(struct pprof *pprof, unsigned field, const char *text) {
    proto_integer(&pprof->out, field, string_index(pprof, text));
}

// All are texts, since Pyroscope and Parca make series of those alone.
static void put_label(struct pprof *pprof, struct label label) {
    size_t start = proto_begin(&pprof->out, SAMPLE_LABELS);
    proto_integer(&pprof->out, LABEL_NAME,
                  interner_add(&pprof->strings, label.key, (size_t)label.key_length) - 1);
    proto_integer(&pprof->out, LABEL_TEXT,
                  interner_add(&pprof->strings, label.value, (size_t)label.value_length) - 1);
    proto_end(&pprof->out, start);
}

// The labels of the trace, and then those of the process.
static bool given_label(const struct trace *trace, uint32_t process, size_t index,
                        struct label *label) {
    size_t common = 0;
    while (common <= index && trace_label(trace, 0, common, label))
        common++;
    return common > index || (process && trace_label(trace, process, index - common, label));
}

static bool is_given(const struct trace *trace, uint32_t process, const char *key) {
    struct label label;
    for (size_t i = 0; given_label(trace, process, i, &label); i++)
        if ((size_t)label.key_length == strlen(key) && memcmp(label.key, key, strlen(key)) == 0)
            return true;
    return false;
}

static void put_labels(struct pprof *pprof, const struct profile_node *node) {
    const struct trace *trace = pprof->profile->trace;
    const struct trace_thread *thread = trace_thread(trace, node->thread);
    const struct trace_process *process = trace_process(trace, thread->process);
    char *program = program_of_process(process), tid[16], pid[16];
    snprintf(tid, sizeof tid, "%.0u", thread->tid);
    snprintf(pid, sizeof pid, "%.0u", process->pid);
    const struct trace_host *host = trace_definition(
        trace, TRACE_HOSTS, trace_last_id(trace, TRACE_HOSTS) == 1 ? 1 : process->host);
    const char *const own[][2] = {{"thread_name", thread->name},
                                  {"tid", tid},
                                  {"process", program},
                                  {"pid", pid},
                                  {"zone", trace_site(trace, node->zone)->name},
                                  {"host", host->name}};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (*own[i][1] && !is_given(trace, process->id, own[i][0]))
            put_label(pprof, (struct label){own[i][0], own[i][1], (int)strlen(own[i][0]),
                                            (int)strlen(own[i][1])});
    free(program);
    struct label label;
    for (size_t i = 0; given_label(trace, process->id, i, &label); i++)
        put_label(pprof, label);
}

static void put_sample(struct pprof *pprof, const struct profile_node *leaf) {
    const struct profile *profile = pprof->profile;
    struct bytes *out = &pprof->out;
    size_t sample = proto_begin(out, SAMPLES), list = proto_begin(out, SAMPLE_LOCATIONS);
    for (const struct profile_node *node = leaf; node != profile->nodes.items;
         node = &profile->nodes.items[node->caller])
        bytes_put_varint(out, node->place);
    proto_end(out, list);
    list = proto_begin(out, SAMPLE_VALUES);
    for (size_t i = 0; i < profile->value_count; i++)
        bytes_put_varint(out, (uint64_t)leaf->values[i]);
    proto_end(out, list);
    put_labels(pprof, leaf);
    proto_end(out, sample);
}

static void put_location(struct pprof *pprof, uint32_t id) {
    const struct place *place = &pprof->profile->places.items[id];
    const struct trace_location *location = trace_location(pprof->profile->trace, place->location);
    struct bytes *out = &pprof->out;
    size_t message = proto_begin(out, LOCATIONS), count;
    proto_integer(out, ID, id);
    if (location->module)
        proto_integer(out, LOCATION_MAPPING, number_key(&pprof->mappings, location->module) + 1);
    proto_integer(out, LOCATION_ADDRESS, location->offset);
    for (const struct trace_symbol *symbol = place_symbols(pprof->profile, place, &count); count--;
         symbol++) {
        uint64_t key =
            map_pair_key(string_index(pprof, symbol->function), string_index(pprof, symbol->file));
        size_t line = proto_begin(out, LOCATION_LINES);
        proto_integer(out, LINE_FUNCTION, number_key(&pprof->functions, key) + 1);
        proto_integer(out, LINE_NUMBER, symbol->line);
        proto_end(out, line);
    }
    proto_end(out, message);
}

// The flags say that all is named already, so that pprof looks for no binaries.
static void put_mapping(struct pprof *pprof, uint64_t id, const struct trace_module *module) {
    size_t mapping = proto_begin(&pprof->out, MAPPINGS);
    proto_integer(&pprof->out, ID, id);
    proto_integer(&pprof->out, MAPPING_LIMIT, UINT64_MAX);
    put_string(pprof, MAPPING_FILE, module->path);
    put_string(pprof, MAPPING_BUILD_ID, module->build_id);
    for (unsigned flag = HAS_FUNCTIONS; flag <= HAS_INLINE_FRAMES; flag++)
        proto_integer(&pprof->out, flag, true);
    proto_end(&pprof->out, mapping);
}

static bool is_program(const struct trace_module *module) {
    return !glob_list_matches("[[]* *.so *.so.* *.[dD][lL][lL]", module->path);
}

static void put_mappings(struct pprof *pprof, bool of_programs) {
    const struct trace *trace = pprof->profile->trace;
    for (uint32_t module = 1; module <= trace_last_id(trace, TRACE_MODULES); module++)
        if (map_get(&pprof->mappings, module) &&
            is_program(trace_module(trace, module)) == of_programs)
            put_mapping(pprof, map_get(&pprof->mappings, module), trace_module(trace, module));
}

static void put_definitions(struct pprof *pprof) {
    struct bytes *out = &pprof->out;
    put_mappings(pprof, true); // pprof takes the first for the program
    put_mappings(pprof, false);
    MAP_EACH (entry, &pprof->functions) {
        size_t function = proto_begin(out, FUNCTIONS);
        proto_integer(out, ID, entry->value);
        proto_integer(out, FUNCTION_NAME, entry->key >> 32);
        proto_integer(out, FUNCTION_FILE, (uint32_t)entry->key);
        proto_end(out, function);
    }
    ARRAY_EACH (string, &pprof->strings.strings) {
        proto_text(out, STRINGS, *string);
        compress_pending(pprof, Z_NO_FLUSH);
    }
}

static void put_types(struct pprof *pprof) {
    const struct profile *profile = pprof->profile;
    for (size_t i = 0; i < profile->value_count; i++) {
        size_t type = proto_begin(&pprof->out, SAMPLE_TYPES);
        put_string(pprof, TYPE_NAME, profile->values[i].name);
        put_string(pprof, TYPE_UNIT, profile->values[i].unit);
        proto_end(&pprof->out, type);
    }
    put_string(pprof, DEFAULT_SAMPLE_TYPE, profile->values[profile->chosen_value].name);
    proto_integer(&pprof->out, DURATION, (uint64_t)trace_end_ns(profile->trace));
    proto_integer(&pprof->out, TIME, (uint64_t)trace_wall_ns(profile->trace));
    // Those servers name a profile after its period.
    const struct profile_value *unit = &profile->values[profile->value_count > 1];
    const char *rate =
        strcmp(unit->name, "cpu") == 0 ? trace_info(profile->trace, "sample_hz", 0) : NULL;
    size_t type = proto_begin(&pprof->out, PERIOD_TYPE);
    put_string(pprof, TYPE_NAME, strcmp(unit->unit, "bytes") == 0 ? "space" : unit->name);
    put_string(pprof, TYPE_UNIT, unit->unit);
    proto_end(&pprof->out, type);
    proto_integer(&pprof->out, PERIOD,
                  rate ? (uint64_t)(NS_PER_S / max_i64(strtoll(rate, NULL, 10), 1)) : 1);
}

void pprof_write(const struct profile *profile, FILE *file) {
    static const int64_t nothing[PROFILE_MOST_VALUES];
    struct pprof pprof = {.profile = profile, .file = file};
    deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    string_index(&pprof, ""); // must be the first
    put_types(&pprof);
    ARRAY_EACH (node, &profile->nodes) {
        if (memcmp(node->values, nothing, sizeof nothing) != 0)
            put_sample(&pprof, node);
        compress_pending(&pprof, Z_NO_FLUSH);
    }
    for (uint32_t id = 1; id < profile->places.count; id++) {
        put_location(&pprof, id);
        compress_pending(&pprof, Z_NO_FLUSH);
    }
    put_definitions(&pprof);
    compress_pending(&pprof, Z_FINISH);
    deflateEnd(&pprof.gzip);
    ARRAY_FREE(&pprof.out);
    interner_free(&pprof.strings);
    map_free(&pprof.functions);
    map_free(&pprof.mappings);
}
