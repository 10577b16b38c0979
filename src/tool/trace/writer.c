#include "trace/writer_internal.h"

#include "base/memory.h"
#include "os/host.h"
#include "trace/write_behind.h"

#include <errno.h>

enum {
    ROW_BLOCK_BYTES = 256 << 10,
    BLOCK_EVENTS = 64 << 10,
    NOISY_CALL_COLUMNS = 1 << 0 | 1 << 3, // the time and the duration
};

// The caller holds `lock`, or is alone.
static void note_write_failure(struct trace_writer *writer) {
    if (!writer->failed)
        error_set_errno(&writer->error, "cannot write %s", writer->path);
    writer->failed = true;
}

static void note_failure_behind(struct trace_writer *writer, int failure) {
    if (!failure)
        return;
    errno = failure;
    note_write_failure(writer);
}

static void write_bytes(struct trace_writer *writer, const void *data, size_t size) {
    if (writer->failed)
        return;
    if (writer->behind)
        write_behind_put(writer->behind, data, size);
    else if (fwrite(data, 1, size, writer->file) != size)
        note_write_failure(writer);
    writer->size += writer->failed ? 0 : size;
}

struct trace_writer *trace_writer_open(FILE *file, const char *path) {
    struct trace_writer *writer = memory_zeroed(1, sizeof *writer);
    for (unsigned table = 0; table < ROW_BUFFERS; table++)
        helper_lock_init(&writer->tables[table].lock);
    helper_lock_init(&writer->shared_zones.lock);
    helper_lock_init(&writer->pools.lock);
    helper_lock_init(&writer->definitions_lock);
    helper_lock_init(&writer->lock);
    writer->block_events = BLOCK_EVENTS;
    writer->file = file;
    writer->path = string_copy(path);
    if (!file)
        return writer;
    // A block that has been written must survive the recorder's death.
    setvbuf(file, NULL, _IONBF, 0);
    uint8_t header[FILE_HEADER_BYTES];
    file_header_encode(header);
    write_bytes(writer, header, sizeof header);
    return writer;
}

void trace_writer_write_behind(struct trace_writer *writer) {
    INVARIANT(writer->file && !writer->behind);
    pthread_mutex_lock(&writer->lock);
    writer->behind = write_behind_start(writer->file);
    pthread_mutex_unlock(&writer->lock);
}

struct block_buffer *block_buffer_take(struct trace_writer *writer) {
    pthread_mutex_lock(&writer->lock);
    struct block_buffer *buffer = writer->idle_buffers.count
                                      ? writer->idle_buffers.items[--writer->idle_buffers.count]
                                      : NULL;
    pthread_mutex_unlock(&writer->lock);
    INVARIANT(!buffer || !buffer->blocks.count);
    return buffer ? buffer : memory_zeroed(1, sizeof *buffer);
}

void block_buffer_add_block(struct block_buffer *buffer, struct block_header header,
                            const struct bytes *columns, size_t count, uint32_t noisy) {
    columns_pack(&buffer->packer, columns, count, noisy, &buffer->payload);
    header.size = (uint32_t)buffer->payload.count;
    header.checksum = block_checksum(buffer->payload.items, buffer->payload.count);
    uint8_t encoded[BLOCK_HEADER_BYTES];
    block_header_encode(&header, encoded);
    bytes_put(&buffer->blocks, encoded, sizeof encoded);
    bytes_put(&buffer->blocks, buffer->payload.items, buffer->payload.count);
}

static void hold_blocks(struct trace_writer *writer, const struct bytes *blocks) {
    struct block_header header;
    for (size_t offset = 0;
         offset < blocks->count && block_header_decode(blocks->items + offset, &header);
         offset += BLOCK_HEADER_BYTES + header.size)
        held_blocks_add(&writer->held, header, blocks->items + offset + BLOCK_HEADER_BYTES);
    writer->size += blocks->count;
}

static void write_blocks(struct trace_writer *writer, struct bytes *blocks) {
    struct block_header header;
    for (size_t offset = 0;
         offset < blocks->count && block_header_decode(blocks->items + offset, &header);
         offset += BLOCK_HEADER_BYTES + header.size)
        file_index_add(&writer->index, &header);
    write_bytes(writer, blocks->items, blocks->count);
    blocks->count = 0;
}

// It comes before the buffer's own blocks, so that none follows the end.
static void write_index_if_due(struct trace_writer *writer, struct block_buffer *buffer) {
    struct file_index *index = &writer->index;
    if (index->bytes < FILE_INDEX_SPACING)
        return;
    struct bytes own = buffer->blocks;
    buffer->blocks = (struct bytes){0};
    struct block_header header = {.type = BLOCK_INDEX, .count = index->bytes};
    if (block_header_is_sound(&header))
        block_buffer_add_block(buffer, header, index->columns, FILE_INDEX_COLUMNS, 0);
    columns_free(index->columns, FILE_INDEX_COLUMNS);
    *index = (struct file_index){0};
    write_blocks(writer, &buffer->blocks);
    ARRAY_FREE(&buffer->blocks);
    buffer->blocks = own;
}

static void block_buffer_write(struct trace_writer *writer, struct block_buffer *buffer) {
    pthread_mutex_lock(&writer->lock);
    if (!writer->file) {
        hold_blocks(writer, &buffer->blocks);
    } else if (buffer->blocks.count) {
        write_index_if_due(writer, buffer);
        write_blocks(writer, &buffer->blocks);
    }
    buffer->blocks.count = 0;
    ARRAY_PUSH(&writer->idle_buffers, buffer);
    pthread_mutex_unlock(&writer->lock);
}

static void block_buffer_free(struct block_buffer *buffer) {
    column_packer_free(&buffer->packer);
    zone_decoder_free(&buffer->decoder);
    digester_free(&buffer->digester);
    ARRAY_FREE(&buffer->payload);
    ARRAY_FREE(&buffer->blocks);
    free(buffer);
}

static void pack_rows(struct block_buffer *buffer, struct row_buffer *rows) {
    size_t count = schema_of(rows->header.type)->field_count;
    block_buffer_add_block(buffer, rows->header, rows->columns, count,
                           rows->header.type == TRACE_CALLS ? NOISY_CALL_COLUMNS : 0);
    columns_clear(rows->columns, count);
    rows->header.count = 0;
}

// The caller holds `definitions_lock`.
static void write_definitions(struct trace_writer *writer) {
    struct block_buffer *buffer = block_buffer_take(writer);
    for (unsigned table = 0; table < TRACE_FIRST_EVENT_TABLE; table++)
        if (writer->tables[table].header.count)
            pack_rows(buffer, &writer->tables[table]);
    block_buffer_write(writer, buffer);
}

static void flush_definitions(struct trace_writer *writer) {
    pthread_mutex_lock(&writer->definitions_lock);
    write_definitions(writer);
    pthread_mutex_unlock(&writer->definitions_lock);
}

void block_buffer_write_events(struct trace_writer *writer, struct block_buffer *buffer) {
    flush_definitions(writer);
    block_buffer_write(writer, buffer);
}

// The caller holds the table's lock.
static void write_events(struct trace_writer *writer, struct row_buffer *rows) {
    if (!rows->header.count)
        return;
    struct block_buffer *buffer = block_buffer_take(writer);
    pack_rows(buffer, rows);
    block_buffer_write_events(writer, buffer);
}

void shared_zones_write(struct trace_writer *writer) {
    struct shared_zones *shared = &writer->shared_zones;
    if (!shared->columns[ZONE_RUNS].count)
        return;
    struct block_buffer *buffer = block_buffer_take(writer);
    block_buffer_add_block(buffer, shared->header, shared->columns, ZONE_COLUMNS,
                           ZONE_NOISY_COLUMNS);
    block_buffer_write_events(writer, buffer);
    columns_clear(shared->columns, ZONE_COLUMNS);
    shared->blocks_written++;
}

static pthread_mutex_t *lock_of(struct trace_writer *writer, unsigned buffer) {
    return buffer < TRACE_FIRST_EVENT_TABLE ? &writer->definitions_lock
                                            : &writer->tables[buffer].lock;
}

static struct trace_event event_of(const void *row) {
    struct trace_event event;
    memcpy(&event, row, sizeof event);
    return event;
}

static unsigned buffer_of(enum trace_table table, const void *row) {
    return table == TRACE_CALLS ? TRACE_TABLE_LIMIT + event_of(row).thread % CALL_BUFFERS : table;
}

// These come by the million, so a reader must be able to skip those that ended before its range.
static size_t duration_offset(enum trace_table table) {
    return table == TRACE_CALLS            ? offsetof(struct trace_call, dur_ns)
           : table == TRACE_WAITS          ? offsetof(struct trace_wait, dur_ns)
           : table == TRACE_BLOCKING_CALLS ? offsetof(struct trace_blocking_call, dur_ns)
           : table == TRACE_LOCK_WAITS     ? offsetof(struct trace_lock_wait, dur_ns)
           : table == TRACE_IO_CALLS       ? offsetof(struct trace_io_call, dur_ns)
                                           : 0;
}

// Takes the lock of the row's buffer, which end_rows() releases.
static struct row_buffer *begin_rows(struct trace_writer *writer, enum trace_table table,
                                     const void *row) {
    INVARIANT((unsigned)table < TRACE_TABLE_LIMIT && schema_of(table));
    unsigned buffer = buffer_of(table, row);
    struct row_buffer *rows = &writer->tables[buffer];
    pthread_mutex_lock(lock_of(writer, buffer));
    if (!rows->header.count) {
        rows->header = (struct block_header){
            .type = table, .flags = duration_offset(table) ? BLOCK_COVERS_ENDS : 0};
        rows->history = (struct row_history){{0}};
    }
    return rows;
}

static void cover_events(struct block_header *header, uint32_t thread, int64_t first_ns,
                         int64_t last_ns) {
    if (!header->count) {
        header->first_ns = header->last_ns = first_ns;
        header->track = thread;
    }
    if (header->track != thread)
        header->track = 0;
    block_cover(header, first_ns, last_ns);
}

static void end_rows(struct trace_writer *writer, struct row_buffer *rows, size_t count) {
    enum trace_table table = rows->header.type;
    rows->header.count += count;
    rows->total_rows += count;
    if (columns_size(rows->columns, schema_of(table)->field_count) >= ROW_BLOCK_BYTES) {
        if (table < TRACE_FIRST_EVENT_TABLE)
            write_definitions(writer);
        else
            write_events(writer, rows);
    }
    pthread_mutex_unlock(lock_of(writer, (unsigned)(rows - writer->tables)));
}

static int64_t reach_of(enum trace_table table, const void *row) {
    int64_t dur_ns = 0;
    if (duration_offset(table))
        memcpy(&dur_ns, (const char *)row + duration_offset(table), sizeof dur_ns);
    return dur_ns > 0 && dur_ns < TRACE_TIME_LIMIT ? dur_ns : 0;
}

void trace_writer_add(struct trace_writer *writer, enum trace_table table, const void *row) {
    struct row_buffer *rows = begin_rows(writer, table, row);
    row_encode(schema_of(table), row, &rows->history, rows->columns);
    if (table >= TRACE_FIRST_EVENT_TABLE) {
        struct trace_event event = event_of(row);
        cover_events(&rows->header, event.thread, event.time_ns,
                     event.time_ns + reach_of(table, row));
    }
    if (table == TRACE_LOSSES)
        interner_keep(&writer->lost_kinds, ((const struct trace_loss *)row)->kind);
    end_rows(writer, rows, 1);
}

void trace_writer_add_alike(struct trace_writer *writer, enum trace_table table,
                            const struct alike_rows *events) {
    INVARIANT(table >= TRACE_FIRST_EVENT_TABLE && events->count);
    struct row_buffer *rows = begin_rows(writer, table, events->model);
    rows_encode_alike(schema_of(table), events, &rows->history, rows->columns);
    const int64_t *times_ns = events->varying->integers;
    cover_events(&rows->header, event_of(events->model).thread, times_ns[0],
                 times_ns[events->count - 1] + events->last_dur_ns);
    end_rows(writer, rows, events->count);
}

void trace_writer_note(struct trace_writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    trace_writer_add(writer, TRACE_INFO, &(struct trace_info){"note", text});
    free(text);
}

uint32_t trace_writer_new_id(struct trace_writer *writer, enum trace_table table, uint32_t *last) {
    uint32_t id = 0;
    if (!writer->file) {
        pthread_mutex_lock(&writer->lock);
        if (writer->unused_ids[table].count)
            id = writer->unused_ids[table].items[--writer->unused_ids[table].count];
        pthread_mutex_unlock(&writer->lock);
    }
    return id ? id : ++*last;
}

void trace_writer_retire_id(struct trace_writer *writer, enum trace_table table, uint32_t id) {
    INVARIANT(table < TRACE_FIRST_EVENT_TABLE && id);
    if (writer->file)
        return;
    pthread_mutex_lock(&writer->lock);
    ARRAY_PUSH(&writer->retired, (struct definition_id){table, id});
    pthread_mutex_unlock(&writer->lock);
}

void trace_writer_flush(struct trace_writer *writer) {
    flush_definitions(writer);
    pthread_mutex_lock(&writer->shared_zones.lock);
    shared_zones_write(writer);
    pthread_mutex_unlock(&writer->shared_zones.lock);
    for (unsigned table = TRACE_FIRST_EVENT_TABLE; table < ROW_BUFFERS; table++) {
        pthread_mutex_lock(lock_of(writer, table));
        write_events(writer, &writer->tables[table]);
        pthread_mutex_unlock(lock_of(writer, table));
    }
    pthread_mutex_lock(&writer->lock);
    if (writer->behind)
        write_behind_hurry(writer->behind);
    pthread_mutex_unlock(&writer->lock);
}

bool trace_writer_failed(struct trace_writer *writer, struct error *error) {
    pthread_mutex_lock(&writer->lock);
    if (writer->behind)
        note_failure_behind(writer, write_behind_failure(writer->behind));
    bool failed = writer->failed;
    if (failed)
        *error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    return failed;
}

uint64_t trace_writer_size(struct trace_writer *writer) {
    pthread_mutex_lock(&writer->lock);
    uint64_t size = writer->size;
    pthread_mutex_unlock(&writer->lock);
    return size;
}

static uint64_t rows_through(struct trace_writer *writer, unsigned buffer) {
    pthread_mutex_lock(lock_of(writer, buffer));
    uint64_t count = writer->tables[buffer].total_rows;
    pthread_mutex_unlock(lock_of(writer, buffer));
    return count;
}

uint64_t trace_writer_row_count(struct trace_writer *writer, enum trace_table table) {
    uint64_t count = rows_through(writer, table);
    for (unsigned buffer = TRACE_TABLE_LIMIT; table == TRACE_CALLS && buffer < ROW_BUFFERS;
         buffer++)
        count += rows_through(writer, buffer);
    return count;
}

bool trace_writer_has_lost(struct trace_writer *writer, const char *kind) {
    bool has_lost = false;
    pthread_mutex_lock(&writer->tables[TRACE_LOSSES].lock);
    ARRAY_EACH (lost, &writer->lost_kinds.strings)
        has_lost |= strcmp(*lost, kind) == 0;
    pthread_mutex_unlock(&writer->tables[TRACE_LOSSES].lock);
    return has_lost;
}

bool trace_writer_close(struct trace_writer *writer, int64_t end_ns, struct error *error) {
    INVARIANT(!writer->tracks.count); // an open one would lose its zones
    trace_writer_flush(writer);
    struct block_buffer *last = block_buffer_take(writer);
    block_buffer_add_block(last, (struct block_header){.type = BLOCK_END, .last_ns = end_ns}, NULL,
                           0, 0);
    block_buffer_write(writer, last);
    if (writer->behind)
        note_failure_behind(writer, write_behind_finish(writer->behind));
    writer->behind = NULL;
    if (writer->file && fclose(writer->file) != 0)
        note_write_failure(writer);
    bool failed = trace_writer_failed(writer, error);

    for (unsigned table = 0; table < ROW_BUFFERS; table++)
        columns_free(writer->tables[table].columns, BLOCK_MAX_COLUMNS);
    columns_free(writer->shared_zones.columns, ZONE_COLUMNS);
    columns_free(writer->index.columns, FILE_INDEX_COLUMNS);
    interner_free(&writer->pools.ids);
    ARRAY_FREE(&writer->pools.rows);
    interner_free(&writer->lost_kinds);
    ARRAY_EACH (buffer, &writer->idle_buffers)
        block_buffer_free(*buffer);
    ARRAY_FREE(&writer->idle_buffers);
    ARRAY_FREE(&writer->tracks);
    held_blocks_free(&writer->held);
    ARRAY_FREE(&writer->retired);
    for (unsigned table = 0; table < TRACE_FIRST_EVENT_TABLE; table++)
        ARRAY_FREE(&writer->unused_ids[table]);
    free(writer->path);
    free(writer);
    return !failed;
}
