// Loads the tables of definitions, and makes them safe to follow whatever the file held.
#include "trace/reader_internal.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <inttypes.h>

// Ids skip ahead where a block was lost, or where rows come out of order. Once they have skipped
// more than the file can have held, a block is taken for damaged: a small file must not be able to
// claim a huge table.
enum { FREELY_SKIPPED_IDS = 1024, SKIPPED_IDS_PER_BYTE = 4 };

static bool has_ids(unsigned table) {
    return table < TRACE_FIRST_EVENT_TABLE && table != TRACE_INFO && table != TRACE_SYMBOLS &&
           schema_of(table);
}

static void *row_at(const struct definitions *definitions, unsigned table, uint32_t id) {
    if (id > definitions->last_ids[table])
        id = 0;
    return definitions->rows[table].items + id * schema_of(table)->row_size;
}

static void keep_strings(struct definitions *definitions, const struct schema *schema, void *row) {
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        if (field->coding != FIELD_TEXT)
            continue;
        const char *text;
        memcpy(&text, (char *)row + field->offset, sizeof text);
        text = interner_keep(&definitions->strings, text ? text : "");
        memcpy((char *)row + field->offset, &text, sizeof text);
    }
}

static void add_blank_row(struct definitions *definitions, unsigned table) {
    union any_row blank = {.bytes = {0}};
    keep_strings(definitions, schema_of(table), &blank);
    bytes_put(&definitions->rows[table], &blank, schema_of(table)->row_size);
}

static bool store_by_id(struct definitions *definitions, unsigned table, const union any_row *row) {
    uint32_t *last_id = &definitions->last_ids[table];
    uint64_t skipped = row->id > *last_id ? row->id - *last_id - 1 : 0;
    if (!row->id || skipped > definitions->skippable_ids[table])
        return false;
    definitions->skippable_ids[table] -= skipped;
    for (; *last_id < row->id; ++*last_id)
        add_blank_row(definitions, table);
    memcpy(row_at(definitions, table, row->id), row, schema_of(table)->row_size);
    return true;
}

static bool store(struct definitions *definitions, unsigned table, const union any_row *row) {
    struct trace_info info;
    struct trace_symbol symbol;
    if (table == TRACE_INFO) {
        memcpy(&info, row, sizeof info);
        ARRAY_PUSH(&definitions->info, info);
    } else if (table == TRACE_SYMBOLS) {
        memcpy(&symbol, row, sizeof symbol);
        ARRAY_PUSH(&definitions->symbols, symbol);
    }
    return !has_ids(table) || store_by_id(definitions, table, row);
}

static void load_block(struct trace *trace, struct block *block, struct block_loader *loader) {
    const struct schema *schema = schema_of(block->header.type);
    if (!schema || !block_load(trace, block, loader))
        return;
    struct row_history history = {{0}};
    union any_row row = {.bytes = {0}};
    for (uint64_t i = 0; i < block->header.count && !block->damaged; i++) {
        bool decoded = row_decode(schema, &loader->unpacker, &history, &row);
        if (decoded)
            keep_strings(&trace->definitions, schema, &row);
        if (!decoded || !store(&trace->definitions, block->header.type, &row))
            block_mark_damaged(trace, block);
    }
}

void definitions_check_ids(const struct trace *trace, const struct schema *schema, void *rows,
                           size_t count) {
    size_t stride = schema->row_size;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        char *place = (char *)rows + field->offset;
        for (size_t i = 0; field->refers_to && i < count; i++, place += stride) {
            uint32_t id;
            memcpy(&id, place, sizeof id);
            if (!checked_id(trace, field->refers_to, id))
                memset(place, 0, sizeof id);
        }
    }
}

static void check_references(struct trace *trace) {
    struct definitions *definitions = &trace->definitions;
    for (unsigned table = 0; table < TRACE_FIRST_EVENT_TABLE; table++)
        if (definitions->last_ids[table])
            definitions_check_ids(trace, schema_of(table), row_at(definitions, table, 1),
                                  definitions->last_ids[table]);
    for (uint32_t id = 1; id <= definitions->last_ids[TRACE_STACKS]; id++) {
        struct trace_stack *stack = row_at(definitions, TRACE_STACKS, id);
        if (stack->caller >= id)
            stack->caller = 0;
    }
}

static struct trace_symbol unnamed_symbol(struct trace *trace, uint32_t id) {
    const struct trace_location *location = trace_location(trace, id);
    const char *path = trace_module(trace, location->module)->path, *slash = strrchr(path, '/');
    char *name = *path ? string_format("%s+0x%" PRIx64, slash ? slash + 1 : path, location->offset)
                       : string_copy("[unknown]");
    struct trace_symbol symbol = {.location = id, .function = name};
    keep_strings(&trace->definitions, schema_of(TRACE_SYMBOLS), &symbol);
    free(name);
    return symbol;
}

static void index_symbols(struct trace *trace) {
    struct definitions *definitions = &trace->definitions;
    uint32_t last_location = definitions->last_ids[TRACE_LOCATIONS];
    ARRAY_EXTEND(&definitions->symbols_by_location, (size_t)last_location + 1);
    struct symbol_range *ranges = definitions->symbols_by_location.items;
    for (size_t i = 0; i < definitions->symbols.count; i++) {
        const struct trace_symbol *symbol = &definitions->symbols.items[i];
        if (!checked_id(trace, TRACE_LOCATIONS, symbol->location))
            continue;
        struct symbol_range *range = &ranges[symbol->location];
        if (symbol->depth == 0)
            *range = (struct symbol_range){i, 1};
        else if (range->count && range->first + range->count == i)
            range->count++;
    }
    for (uint32_t id = 0; id <= last_location; id++)
        if (!ranges[id].count) {
            ranges[id] = (struct symbol_range){definitions->symbols.count, 1};
            ARRAY_PUSH(&definitions->symbols, unnamed_symbol(trace, id));
        }
}

struct name_search {
    const struct trace *trace;
    const char *name;
};

static bool has_name(const void *context, uint32_t site) {
    const struct name_search *search = context;
    return trace_site(search->trace, site)->name == search->name;
}

static void find_first_sites(struct trace *trace) {
    uint32_t last = trace->definitions.last_ids[TRACE_SITES];
    uint32_t *firsts = memory_zeroed((size_t)last + 1, sizeof *firsts);
    struct id_table table = {0};
    id_table_reserve(&table, last, NULL, NULL);
    for (uint32_t site = 1; site <= last; site++) {
        struct name_search search = {trace, trace_site(trace, site)->name};
        if (search.name != trace_site(trace, 0)->name)
            firsts[site] = id_table_insert(&table, (uintptr_t)search.name, site, has_name, &search);
    }
    id_table_free(&table);
    trace->definitions.first_sites = firsts;
}

static void settle_lifetime(int64_t *start_ns, int64_t *end_ns, bool ended, int64_t trace_end_ns) {
    *start_ns %= TRACE_TIME_LIMIT;
    *end_ns = max_i64(*start_ns, ended ? *end_ns % TRACE_TIME_LIMIT : trace_end_ns);
}

static void settle_lifetimes(struct trace *trace) {
    struct definitions *definitions = &trace->definitions;
    for (uint32_t id = 1; id <= definitions->last_ids[TRACE_PROCESSES]; id++) {
        struct trace_process *process = row_at(definitions, TRACE_PROCESSES, id);
        settle_lifetime(&process->start_ns, &process->end_ns,
                        process->ending != TRACE_STILL_RUNNING, trace->end_ns);
    }
    for (uint32_t id = 1; id <= definitions->last_ids[TRACE_THREADS]; id++) {
        struct trace_thread *thread = row_at(definitions, TRACE_THREADS, id);
        settle_lifetime(&thread->start_ns, &thread->end_ns, thread->ended, trace->end_ns);
    }
}

void definitions_load(struct trace *trace) {
    for (unsigned table = 0; table < TRACE_FIRST_EVENT_TABLE; table++) {
        // A flight recorder's own blocks, in memory, lack the rows that it has forgotten.
        trace->definitions.skippable_ids[table] =
            trace->file ? FREELY_SKIPPED_IDS + trace->file_size * SKIPPED_IDS_PER_BYTE : UINT32_MAX;
        if (has_ids(table))
            add_blank_row(&trace->definitions, table);
    }
    struct block_loader loader = {0};
    ARRAY_EACH (block, &trace->blocks)
        if (block->header.type < TRACE_FIRST_EVENT_TABLE)
            load_block(trace, block, &loader);
    block_loader_free(&loader);
    if (!trace->is_excerpt)
        check_references(trace);
    index_symbols(trace);
    interner_forget(&trace->definitions.strings);
    find_first_sites(trace);
    settle_lifetimes(trace);
}

void definitions_free(struct definitions *definitions) {
    columns_free(definitions->rows, TRACE_FIRST_EVENT_TABLE);
    ARRAY_FREE(&definitions->info);
    ARRAY_FREE(&definitions->symbols);
    ARRAY_FREE(&definitions->symbols_by_location);
    interner_free(&definitions->strings);
    free(definitions->first_sites);
    free(definitions->shown_stacks);
}

const char *trace_info(const struct trace *trace, const char *key, size_t index) {
    ARRAY_EACH (info, &trace->definitions.info)
        if (strcmp(info->key, key) == 0 && index-- == 0)
            return info->value;
    return NULL;
}

const struct trace_info *trace_info_row(const struct trace *trace, size_t index) {
    return index < trace->definitions.info.count ? &trace->definitions.info.items[index] : NULL;
}

uint32_t trace_last_id(const struct trace *trace, enum trace_table table) {
    return trace->definitions.last_ids[table];
}

const void *trace_definition(const struct trace *trace, enum trace_table table, uint32_t id) {
    return row_at(&trace->definitions, table, id);
}

const struct trace_process *trace_process(const struct trace *trace, uint32_t id) {
    return row_at(&trace->definitions, TRACE_PROCESSES, id);
}

const struct trace_thread *trace_thread(const struct trace *trace, uint32_t id) {
    return row_at(&trace->definitions, TRACE_THREADS, id);
}

const struct trace_site *trace_site(const struct trace *trace, uint32_t id) {
    return row_at(&trace->definitions, TRACE_SITES, id);
}

const struct trace_module *trace_module(const struct trace *trace, uint32_t id) {
    return row_at(&trace->definitions, TRACE_MODULES, id);
}

const struct trace_location *trace_location(const struct trace *trace, uint32_t id) {
    return row_at(&trace->definitions, TRACE_LOCATIONS, id);
}

const struct trace_stack *trace_stack(const struct trace *trace, uint32_t id) {
    return row_at(&trace->definitions, TRACE_STACKS, id);
}

const struct trace_pool *trace_pool(const struct trace *trace, uint32_t id) {
    return row_at(&trace->definitions, TRACE_POOLS, id);
}

const struct trace_symbol *trace_symbols(const struct trace *trace, uint32_t location,
                                         size_t *count) {
    const struct definitions *definitions = &trace->definitions;
    struct symbol_range range =
        definitions->symbols_by_location.items[checked_id(trace, TRACE_LOCATIONS, location)];
    *count = range.count;
    return &definitions->symbols.items[range.first];
}

uint32_t trace_first_site_named_like(const struct trace *trace, uint32_t id) {
    return trace->definitions.first_sites[checked_id(trace, TRACE_SITES, id)];
}
