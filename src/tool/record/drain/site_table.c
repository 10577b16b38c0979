#include "record/drain/site_table.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "symbols/demangling.h"

// A program can make up names without end. Past this, old ones are forgotten and may get a new id.
enum { NAME_MEMORY_BYTES = 16 << 20 };

// Acquire: whoever stored the id had given its row to the writer, so no event gets ahead of it.
static uint32_t known_id(const struct site_table *table, uint32_t wire_id) {
    return __atomic_load_n(&table->ids[wire_id], __ATOMIC_ACQUIRE);
}

void site_table_init(struct site_table *table, const struct wire_memory *memory,
                     struct trace_writer *writer) {
    *table = (struct site_table){.ids = memory_zeroed(WIRE_SITE_WORDS, sizeof *table->ids),
                                 .memory = memory,
                                 .writer = writer,
                                 .most_name_bytes = NAME_MEMORY_BYTES,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void forget_names(struct site_table *table) {
    interner_free(&table->named);
    ARRAY_FREE(&table->named_ids);
}

void site_table_free(struct site_table *table) {
    free(table->ids);
    forget_names(table);
}

bool site_table_read(const struct site_table *table, uint32_t wire_id, union site_copy *copy,
                     struct trace_site *row) {
    size_t header = sizeof copy->header;
    if (!wire_id || wire_id > WIRE_SITE_WORDS - header / sizeof(uint64_t))
        return false;
    const char *stored = (const char *)&table->memory->sites[wire_id];
    memcpy(&copy->header, stored, header);
    size_t bytes = copy->header.bytes;
    if (bytes < header || bytes > sizeof *copy ||
        bytes > (WIRE_SITE_WORDS - wire_id) * sizeof(uint64_t))
        return false;
    memcpy(copy->bytes + header, stored + header, bytes - header);
    size_t skipped = sizeof copy->header.checksum;
    if (wire_checksum(WIRE_CHECKSUM_START, copy->bytes + skipped, bytes - skipped) !=
        copy->header.checksum)
        return false;
    struct byte_reader texts = byte_reader_of(copy->bytes + header, bytes - header);
    *row = (struct trace_site){.line = copy->header.line, .color = copy->header.color & 0xffffff};
    row->name = read_string(&texts);
    row->file = read_string(&texts);
    row->function = read_string(&texts);
    return !texts.failed;
}

static uint32_t add_row(struct site_table *table, struct trace_site *row) {
    row->id = trace_writer_new_id(table->writer, TRACE_SITES, &table->count);
    trace_writer_add(table->writer, TRACE_SITES, row);
    return row->id;
}

uint32_t site_table_add(struct site_table *table, struct trace_site *row) {
    pthread_mutex_lock(&table->lock);
    uint32_t id = add_row(table, row);
    pthread_mutex_unlock(&table->lock);
    return id;
}

static uint32_t add_stored(struct site_table *table, const union site_copy *copy,
                           struct trace_site row) {
    char *plain = copy->header.color & WIRE_SITE_OF_CALL ? symbol_demangled(row.name) : NULL;
    row.name = plain ? plain : row.name;
    uint32_t id = add_row(table, &row);
    free(plain);
    return id;
}

bool site_table_exists(struct site_table *table, uint32_t wire_id) {
    union site_copy copy;
    struct trace_site row;
    return known_id(table, wire_id) || site_table_read(table, wire_id, &copy, &row);
}

uint32_t site_table_id(struct site_table *table, uint32_t wire_id) {
    if (known_id(table, wire_id))
        return known_id(table, wire_id);
    union site_copy copy;
    struct trace_site row;
    pthread_mutex_lock(&table->lock);
    if (!known_id(table, wire_id) && site_table_read(table, wire_id, &copy, &row))
        __atomic_store_n(&table->ids[wire_id], add_stored(table, &copy, row), __ATOMIC_RELEASE);
    pthread_mutex_unlock(&table->lock);
    return known_id(table, wire_id);
}

static uint32_t add_named(struct site_table *table, uint32_t wire_id, const char *name) {
    union site_copy copy;
    struct trace_site row;
    if (!site_table_read(table, wire_id, &copy, &row))
        row = (struct trace_site){0};
    row.name = name;
    return add_row(table, &row);
}

uint32_t site_table_named(struct site_table *table, uint32_t wire_id, const char *name) {
    char key[sizeof wire_id + WIRE_MAX_TEXT_BYTES];
    size_t length = strnlen(name, WIRE_MAX_TEXT_BYTES);
    memcpy(key, &wire_id, sizeof wire_id);
    memcpy(key + sizeof wire_id, name, length); // NOLINT(bugprone-not-null-terminated-result)
    pthread_mutex_lock(&table->lock);
    if (table->named.total_bytes > table->most_name_bytes) {
        ARRAY_EACH (old, &table->named_ids)
            trace_writer_retire_id(table->writer, TRACE_SITES, *old);
        forget_names(table);
    }
    uint32_t number = interner_add(&table->named, key, sizeof wire_id + length);
    if (number > table->named_ids.count)
        ARRAY_PUSH(&table->named_ids, add_named(table, wire_id, name));
    uint32_t id = table->named_ids.items[number - 1];
    pthread_mutex_unlock(&table->lock);
    return id;
}
