// Ids for the processes, threads, names and stacks of an imported file.
#include "convert/import/importer.h"

#include "base/numbers.h"

enum { REMEMBERED_BYTES = 24 << 20, REMEMBERED_STACKS = 1 << 19 };

// Returns whether the key is new.
static bool find_id(struct forgetful_ids *ids, const void *key, size_t length, uint32_t *id) {
    if (ids->keys.total_bytes > REMEMBERED_BYTES) {
        ids->forgotten += (uint32_t)ids->keys.strings.count;
        interner_free(&ids->keys);
    }
    size_t known = ids->keys.strings.count;
    *id = ids->forgotten + interner_add(&ids->keys, key, length);
    return ids->keys.strings.count > known;
}

// False for an id that is a name, or has more than 32 bits.
static bool is_plain_number(const char *text, uint32_t *number) {
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    *number = *end || value > UINT32_MAX ? 0 : (uint32_t)value;
    return *text && !*end && value <= UINT32_MAX;
}

static const char *default_name(struct importer *importer, const char *kind, const char *id,
                                uint32_t *number) {
    char *name = is_plain_number(id, number) ? string_format("%s %s", kind, id) : string_copy(id);
    const char *kept = interner_keep(&importer->names, name);
    free(name);
    return kept;
}

uint32_t importer_process(struct importer *importer, const char *pid) {
    uint32_t id = interner_add(&importer->process_keys, pid, strlen(pid));
    if (id > importer->processes.count) {
        struct trace_process process = {.id = id};
        process.command = default_name(importer, "process", pid, &process.pid);
        ARRAY_PUSH(&importer->processes, process);
    }
    return id;
}

static void start_key(struct importer *importer, const char *first, const char *second) {
    importer->key.count = 0;
    bytes_put_string(&importer->key, first);
    bytes_put_string(&importer->key, second);
}

uint32_t importer_thread(struct importer *importer, const char *pid, const char *tid) {
    start_key(importer, pid, tid);
    uint32_t id = interner_add(&importer->thread_keys, importer->key.items, importer->key.count);
    if (id > importer->threads.count) {
        struct trace_thread thread = {.id = id, .process = importer_process(importer, pid)};
        thread.name = default_name(importer, "thread", tid, &thread.tid);
        ARRAY_PUSH(&importer->threads, thread);
    }
    return id;
}

void importer_name_process(struct importer *importer, uint32_t process, const char *name) {
    importer->processes.items[process - 1].command = interner_keep(&importer->names, name);
}

void importer_name_thread(struct importer *importer, uint32_t thread, const char *name) {
    importer->threads.items[thread - 1].name = interner_keep(&importer->names, name);
}

uint32_t importer_site(struct importer *importer, const char *name) {
    uint32_t id;
    if (find_id(&importer->sites, name, strlen(name), &id))
        trace_writer_add(importer->writer, TRACE_SITES,
                         &(struct trace_site){.id = id, .name = name});
    return id;
}

const char *importer_keep(struct importer *importer, const char *text, size_t length) {
    struct interner *names = &importer->names;
    size_t known_bytes = names->total_bytes;
    importer->faults[FAULT_CUT_TEXT] += length > IMPORT_LONGEST_TEXT;
    uint32_t id = interner_add(names, text, min_u64(length, IMPORT_LONGEST_TEXT));
    importer_hold(importer, names->total_bytes - known_bytes);
    return interner_text(names, id);
}

static inline void put_cut_text(struct importer *importer, const char *text) {
    struct bytes *key = &importer->key;
    size_t length = text && *text ? strlen(text) : 0;
    importer->faults[FAULT_CUT_TEXT] += length > IMPORT_LONGEST_TEXT;
    length = min_u64(length, IMPORT_LONGEST_TEXT);
    ARRAY_RESERVE(key, key->count + length + 1);
    if (length)
        memcpy(key->items + key->count, text, length);
    key->count += length;
    key->items[key->count++] = '\0';
}

static inline void put_frame(struct importer *importer, const struct import_frame *frame) {
    put_cut_text(importer, frame->function);
    put_cut_text(importer, frame->file);
    bytes_put_varint(&importer->key, frame->line);
}

uint32_t importer_site_at(struct importer *importer, const struct import_frame *frame) {
    struct trace_site site = {.name = frame->function, .file = frame->file, .line = frame->line};
    importer->key.count = 0;
    put_frame(importer, frame);
    if (find_id(&importer->sites, importer->key.items, importer->key.count, &site.id))
        trace_writer_add(importer->writer, TRACE_SITES, &site);
    return site.id;
}

static uint32_t module_of(struct importer *importer, const char *path) {
    size_t known = importer->modules.strings.count;
    uint32_t id = *path ? interner_add(&importer->modules, path, strlen(path)) : 0;
    if (id > known)
        trace_writer_add(importer->writer, TRACE_MODULES,
                         &(struct trace_module){.id = id, .path = path});
    return id;
}

// From the key, in which the texts are cut.
static void write_location(struct importer *importer, uint32_t id, size_t frame_count) {
    struct byte_reader key = byte_reader_of(importer->key.items, importer->key.count);
    uint32_t module = module_of(importer, read_string(&key));
    trace_writer_add(importer->writer, TRACE_LOCATIONS,
                     &(struct trace_location){id, module, read_varint(&key)});
    for (uint32_t depth = 0; depth < frame_count; depth++) {
        struct trace_symbol symbol = {
            .location = id, .depth = depth, .inlined = depth + 1 < frame_count};
        symbol.function = read_string(&key);
        symbol.file = read_string(&key);
        symbol.line = (uint32_t)read_varint(&key);
        trace_writer_add(importer->writer, TRACE_SYMBOLS, &symbol);
    }
}

uint32_t importer_location(struct importer *importer, const char *module, uint64_t address,
                           const struct import_frame *frames, size_t count) {
    uint32_t id;
    importer->key.count = 0;
    put_cut_text(importer, module);
    bytes_put_varint(&importer->key, address);
    for (size_t i = 0; i < count; i++)
        put_frame(importer, &frames[i]);
    if (find_id(&importer->locations, importer->key.items, importer->key.count, &id))
        write_location(importer, id, count);
    return id;
}

uint32_t importer_stack(struct importer *importer, uint32_t caller, uint32_t location) {
    uint32_t id = (uint32_t)map_get(&importer->stacks, map_pair_key(caller, location));
    if (id)
        return id;
    if (importer->stacks.count >= REMEMBERED_STACKS)
        map_clear(&importer->stacks);
    id = ++importer->stack_count;
    map_put(&importer->stacks, map_pair_key(caller, location), id);
    trace_writer_add(importer->writer, TRACE_STACKS, &(struct trace_stack){id, caller, location});
    return id;
}
