// A trace that is cut or damaged anywhere keeps the rest, and no content can crash its readers.
#include "analysis/counter_stats.h"
#include "analysis/cpu/zone_cpu.h"
#include "analysis/endings.h"
#include "analysis/frames/frame_contents.h"
#include "analysis/heap/heap_profile.h"
#include "analysis/heap/leaks.h"
#include "analysis/shortfalls.h"
#include "analysis/trees/call_paths.h"
#include "analysis/zones/zone_stats.h"
#include "sketch.h"
#include "sql/query.h"
#include "tables/table.h"
#include "trace/columns.h"
#include "trace/cut.h"
#include "trace/heap_writer.h"

struct original {
    char path[32];
    struct bytes file;
    ARRAY(struct block_header) headers;
    ARRAY(size_t) offsets; // of each block, and then of the end
};

static void write_round(struct sketch *sketch, int64_t start_ns, int64_t busy_zones) {
    for (int64_t i = 0; i < busy_zones; i++)
        sketch_zone(sketch, 1, 1 + i % 2, start_ns + i * 8, start_ns + i * 8 + 4);
    sketch_begin(sketch, 2, 1, start_ns);
    zone_track_add_text(sketch->tracks.items[1], "text");
    sketch_zone(sketch, 2, 2, start_ns + 10, start_ns + 20);
    sketch_sample(sketch, 2, sketch_call(sketch, sketch->stacks, "work", "helper"), start_ns + 15);
    SKETCH_ADD(sketch, TRACE_FRAME_MARKS, trace_frame_mark, start_ns, 2, 1, 0);
    SKETCH_ADD(sketch, TRACE_COUNTERS, trace_counter, start_ns, 2, 2, 0.5);
    SKETCH_ADD(sketch, TRACE_MESSAGES, trace_message, start_ns, 2, "hello", 1, "", "", 0);
    SKETCH_ADD(sketch, TRACE_STALLS, trace_stall, start_ns, 2, 1, 5);
    SKETCH_ADD(sketch, TRACE_UNSAMPLED_TIME, trace_unsampled_time, start_ns, 1, 5);
    SKETCH_ADD(sketch, TRACE_LOSSES, trace_loss, start_ns, 0, 1, "samples");
    ARRAY_EACH (track, &sketch->tracks)
        zone_track_flush(*track);
    trace_writer_flush(sketch->writer);
}

static void write_heap(struct sketch *sketch) {
    uint32_t pools[] = {heap_pool_id(sketch->writer, TRACE_POOL_MALLOC, "malloc", 64),
                        heap_pool_id(sketch->writer, TRACE_POOL_MMAP, "mmap", 0)};
    struct heap_stream *stream = heap_stream_open(sketch->writer, 1, HEAP_STARTS_INHERITED);
    for (uint32_t i = 0; i < 60; i++) {
        struct heap_event event = {i * 200,           i % 7 * 48, 16 + i,     1 + i % 2,
                                   pools[i % 5 == 0], i % 3,      i % 3 == 2, false};
        heap_stream_append(stream, &event, 1);
        if (i == 30)
            heap_stream_flush(stream);
    }
    heap_stream_close(stream);
}

static void index_blocks(struct original *original) {
    size_t offset = FILE_HEADER_BYTES;
    for (struct block_header header; offset < original->file.count;) {
        assert_true(block_header_decode(original->file.items + offset, &header));
        ARRAY_PUSH(&original->headers, header);
        ARRAY_PUSH(&original->offsets, offset);
        offset += BLOCK_HEADER_BYTES + header.size;
    }
    ARRAY_PUSH(&original->offsets, offset);
}

static int make_original(void **state) {
    struct sketch sketch = sketch_start();
    sketch_process(&sketch, TRACE_KILLED, 9);
    sketch_thread(&sketch, "busy");
    sketch_thread(&sketch, "quiet");
    sketch_site(&sketch, "outer");
    sketch_site(&sketch, "inner");
    write_round(&sketch, 0, 1100);
    write_round(&sketch, 10000, 10);
    write_heap(&sketch);
    sketch_close(&sketch, 20000);

    struct original *original = *state = memory_zeroed(1, sizeof *original);
    memcpy(original->path, sketch.path, sizeof sketch.path);
    FILE *file = fopen(sketch.path, "rb");
    for (int byte; (byte = getc(file)) != EOF;)
        ARRAY_PUSH(&original->file, (uint8_t)byte);
    fclose(file);
    index_blocks(original);
    return 0;
}

static int free_original(void **state) {
    struct original *original = *state;
    unlink(original->path);
    ARRAY_FREE(&original->file);
    ARRAY_FREE(&original->headers);
    ARRAY_FREE(&original->offsets);
    free(original);
    return 0;
}

static struct trace *open_bytes(const struct original *original, const uint8_t *bytes,
                                size_t size) {
    unlink(original->path); // some file systems wait for the disk when a file is overwritten
    FILE *file = fopen(original->path, "wb");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    struct error error;
    struct trace *trace = trace_open(original->path, &error);
    assert_non_null(trace);
    return trace;
}

// Rows of events, and zones that ended.
static uint64_t read_events(struct trace *trace) {
    uint64_t count = 0;
    for (unsigned table = TRACE_FIRST_EVENT_TABLE; table <= TRACE_LOSSES; table++) {
        struct trace_rows *rows = trace_rows_open(trace, table, &TRACE_EVERYTHING);
        while (trace_rows_next(rows))
            count++;
        trace_rows_close(rows);
    }
    struct trace_zones *zones = trace_zones_open(trace, &TRACE_EVERYTHING);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        count += zone->ended;
    trace_zones_close(zones);
    return count;
}

static uint64_t events_in(const struct block_header *header) {
    bool has_events = header->type >= TRACE_FIRST_EVENT_TABLE && header->type <= BLOCK_ZONES;
    return has_events && !(header->flags & BLOCK_HAS_UNENDED_ZONES) ? header->count : 0;
}

static void file_cut_at_any_byte_keeps_its_whole_blocks(void **state) {
    const struct original *original = *state;
    uint64_t events = 0;
    for (size_t size = 1, whole = 0; size < original->file.count; size++) {
        if (size == original->offsets.items[whole + 1])
            events += events_in(&original->headers.items[whole++]);
        struct trace *trace = open_bytes(original, original->file.items, size);
        assert_int_equal(read_events(trace), events);
        assert_non_null(strstr(trace_warning(trace, 0), "incomplete"));
        assert_null(trace_warning(trace, 1));
        trace_close(trace);
    }
    assert_true(events > 1100);
}

static void any_changed_byte_costs_just_its_block(void **state) {
    const struct original *original = *state;
    uint64_t events = 0;
    ARRAY_EACH (header, &original->headers)
        events += events_in(header);
    for (size_t place = FILE_HEADER_BYTES, block = 0; place < original->file.count; place++) {
        block += place == original->offsets.items[block + 1];
        original->file.items[place] ^= 1 << place % 8;
        struct trace *trace = open_bytes(original, original->file.items, original->file.count);
        original->file.items[place] ^= 1 << place % 8;
        assert_int_equal(read_events(trace), events - events_in(&original->headers.items[block]));
        char *named = string_format("damaged block at byte %zu,", original->offsets.items[block]);
        assert_non_null(strstr(trace_warning(trace, 0), named));
        free(named);
        trace_close(trace);
    }
}

static uint64_t extreme_number(uint64_t *random) {
    return random_next(random) >> (random_below(random, 3) ? random_below(random, 64) : 0);
}

static void copy_column(struct bytes *copy, struct byte_reader column, uint64_t *random) {
    size_t size = byte_reader_left(&column);
    size_t place = random_below(random, 24) ? size : random_below(random, size + 1);
    bytes_put(copy, column.next, place);
    if (place == size)
        return;
    bytes_put_varint(copy, extreme_number(random));
    bytes_put(copy, column.next + place + 1, size - place - 1);
}

static void mutate_header(struct block_header *header, uint64_t *random) {
    uint64_t choice = random_below(random, 64), number = extreme_number(random);
    if (choice == 0)
        header->count = number;
    else if (choice == 1)
        header->track = (uint32_t)number;
    else if (choice == 2)
        header->flags = (uint16_t)number;
    else if (choice == 3)
        header->type = (uint16_t)(number % 140);
    else if (choice < 32 && header->type == BLOCK_HEAP)
        header->last_ns = TRACE_TIME_LIMIT - 1;
    else if (choice < 32)
        block_cover(header, 1 - TRACE_TIME_LIMIT, TRACE_TIME_LIMIT - 1);
}

// The checksums are made right again, so that the reader believes the nonsense.
static void put_mutated_block(struct bytes *file, const struct original *original, size_t index,
                              uint64_t *random) {
    struct block_header header = original->headers.items[index];
    uint8_t *start = original->file.items + original->offsets.items[index] + BLOCK_HEADER_BYTES;
    struct column_unpacker unpacker = {0};
    assert_true(columns_unpack(&unpacker, &(struct bytes){start, header.size, header.size}));
    struct bytes columns[BLOCK_MAX_COLUMNS] = {{0}}, payload = {0};
    for (size_t i = 0; i < unpacker.count; i++)
        copy_column(&columns[i], unpacker.columns[i], random);
    struct column_packer packer = {0};
    columns_pack(&packer, columns, unpacker.count, 0, &payload);
    if (!random_below(random, 64))
        payload.items[random_below(random, payload.count)] = (uint8_t)random_next(random);

    mutate_header(&header, random);
    header.size = (uint32_t)payload.count;
    header.checksum = block_checksum(payload.items, payload.count);
    uint8_t encoded[BLOCK_HEADER_BYTES];
    block_header_encode(&header, encoded);
    bytes_put(file, encoded, sizeof encoded);
    bytes_put(file, payload.items, payload.count);
    ARRAY_FREE(&payload);
    columns_free(columns, BLOCK_MAX_COLUMNS);
    column_packer_free(&packer);
    column_unpacker_free(&unpacker);
}

static void check_cell(void *trace, const struct trace_cell *cell) {
    assert_true(cell->thread <= trace_last_id(trace, TRACE_THREADS));
    assert_true(cell->longest_site <= trace_last_id(trace, TRACE_SITES));
}

static void analyse_zones(struct trace *trace, const struct trace_filter *filter) {
    struct zone_stats zones =
        zone_stats_compute(trace, filter, (struct zone_choice){.order = ZONES_BY_MEAN});
    ARRAY_EACH (zone, &zones.names)
        assert_true(distribution_stats(&zone->durations).count > 0);
    zone_stats_free(&zones);
    trace_outline_zones(trace, filter, INT64_MAX, check_cell, trace);
    trace_outline_zones(trace, filter, 1, check_cell, trace);
    struct frames *frames = frames_load(trace);
    struct frame_stats stats = frame_stats_compute(trace, frames, filter);
    ARRAY_EACH (stat, &stats.series) {
        struct frame frame = frame_at(stat->series, stat->span.first);
        assert_true(frame.dur_ns >= 0);
        struct trace_filter within = frame_filter(trace, &frame, filter);
        free(frame_contents_compute(trace, &frame, &within).parts.items);
        free((void *)within.threads);
    }
    frame_stats_free(&stats);
    frames_free(frames);
}

static void analyse_the_rest(struct trace *trace, const struct trace_filter *filter) {
    struct cpu_profile profile = cpu_profile_compute(trace, filter);
    free(zone_cpus_compute(trace, filter, &profile).items);
    struct tree_limits limits = {0, SIZE_MAX, SIZE_MAX};
    free(call_paths_of(&profile.calls, TREE_TOP_DOWN, &limits).items);
    free(call_paths_of(&profile.calls, TREE_BOTTOM_UP, &limits).items);
    cpu_profile_free(&profile);
    struct call_stats summed_calls;
    struct endings endings = endings_compute(trace, filter, &summed_calls);
    call_stats_free(&summed_calls);
    endings_free(&endings);
    struct loss_totals losses = loss_totals_compute(trace);
    loss_totals_free(&losses);
    free(counter_stats_compute(trace, filter).items);
    stall_totals_compute(trace, filter);
}

static void analyse_heap(struct trace *trace, const struct trace_filter *filter) {
    struct heap_profile profile = heap_profile_compute(trace, filter, heap_usual_pool(trace));
    heap_profile_free(&profile);
    struct leaks leaks =
        leaks_compute(trace, filter, &(struct leak_options){0, 4, &(struct suppressions){0}});
    leaks_free(&leaks);
}

static void query_table(struct trace *trace, const struct table *table) {
    struct error error;
    char *sql = string_format("SELECT * FROM %s LIMIT 2000", table->name);
    struct sql_query *query = sql_query_open(trace, sql, &error);
    assert_non_null(query);
    while (sql_query_next(query))
        continue;
    assert_false(sql_query_failed(query, &error));
    sql_query_close(query);
    free(sql);
}

static void cut_to_nowhere(struct trace *trace, const struct trace_filter *filter) {
    struct error error;
    struct trace_writer *writer = trace_writer_open(fopen("/dev/null", "wb"), "nowhere");
    int64_t from_ns =
        filter->from_ns > 0 && filter->from_ns < trace_end_ns(trace) ? filter->from_ns : 0;
    assert_true(trace_writer_close(writer, trace_cut(trace, from_ns, filter->to_ns, writer).dur_ns,
                                   &error));
}

static void no_content_crashes_a_reader(void **state) {
    const struct original *original = *state;
    size_t table_count = 1;
    while (table_list()[table_count])
        table_count++;
    for (uint64_t seed = 0; seed < seed_count(400); seed++) {
        uint64_t random = seed;
        struct bytes file = {0};
        bytes_put(&file, original->file.items, FILE_HEADER_BYTES);
        for (size_t i = 0; i < original->headers.count; i++)
            if (random_below(&random, 16))
                put_mutated_block(&file, original, i, &random);
        struct trace *trace = open_bytes(original, file.items, file.count);
        struct trace_filter filter =
            seed % 2 ? TRACE_EVERYTHING : (struct trace_filter){9, 12000, 0, NULL};
        analyse_zones(trace, &filter);
        analyse_heap(trace, &filter);
        analyse_the_rest(trace, &filter);
        cut_to_nowhere(trace, &filter);
        query_table(trace, table_list()[random_below(&random, table_count)]);
        trace_close(trace);
        ARRAY_FREE(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(file_cut_at_any_byte_keeps_its_whole_blocks),
        cmocka_unit_test(any_changed_byte_costs_just_its_block),
        cmocka_unit_test(no_content_crashes_a_reader)};
    return cmocka_run_group_tests(tests, make_original, free_original);
}
