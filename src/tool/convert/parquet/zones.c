#include "convert/parquet/zones.h"

#include "base/memory.h"
#include "base/units.h"

// In the order of tables/zones.c. A test compares each cell with SQL's.
enum {
    THREAD,
    NAME,
    START,
    DURATION,
    SELF,
    DEPTH,
    ENDED,
    TEXT,
    VALUE,
    FILE_NAME,
    LINE,
    END,
    COLOR,
    STACK,
    REENTERED,
    TRACE,
    WALL_TIME
};
enum { KNOWN_SITES = 1024 };

struct known_site {
    const struct trace_site *site;
    uint32_t id;
    uint64_t name, file; // indexes in this row group's dictionaries
};

static const struct known_site *site_of(const struct parquet_zones *out, struct known_site *sites,
                                        uint32_t id) {
    struct known_site *known = &sites[id % KNOWN_SITES];
    if (known->id != id || !known->site) {
        const struct trace_site *site = trace_site(out->trace, id);
        *known = (struct known_site){
            site, id, parquet_index_of(out->writer, &out->columns[NAME], site->name),
            *site->file ? parquet_index_of(out->writer, &out->columns[FILE_NAME], site->file) : 0};
    }
    return known;
}

static inline void put_if(struct parquet_column *column, size_t row, bool is_there,
                          uint64_t value) {
    column->is_null[row] = !is_there;
    if (is_there)
        column->values[row] = value;
}

static inline void put_zone(const struct parquet_zones *out, const struct known_site *known,
                            const struct trace_zone *zone, size_t row) {
    struct parquet_column *columns = out->columns;
    uint32_t color = zone->color ? zone->color : known->site->color;
    columns[THREAD].values[row] = zone->thread;
    columns[NAME].values[row] = known->name;
    columns[START].values[row] = (uint64_t)zone->start_ns;
    columns[DURATION].values[row] = (uint64_t)zone->dur_ns;
    columns[SELF].values[row] = (uint64_t)zone->self_ns;
    columns[DEPTH].values[row] = zone->depth;
    columns[ENDED].values[row] = zone->ended;
    columns[END].values[row] = (uint64_t)(zone->start_ns + zone->dur_ns);
    columns[REENTERED].values[row] = zone->is_reentered;
    put_if(&columns[TEXT], row, zone->text,
           zone->text ? parquet_index_of(out->writer, &columns[TEXT], zone->text) : 0);
    put_if(&columns[VALUE], row, zone->has_value, (uint64_t)zone->value);
    put_if(&columns[FILE_NAME], row, *known->site->file, known->file);
    put_if(&columns[LINE], row, known->site->line, known->site->line);
    put_if(&columns[COLOR], row, color, color);
    put_if(&columns[STACK], row, zone->stack, zone->stack);
    put_if(&columns[WALL_TIME], row, out->wall_ns,
           (uint64_t)((int64_t)((uint64_t)out->wall_ns + (uint64_t)zone->start_ns) / NS_PER_US));
}

uint64_t parquet_add_zones(const struct parquet_zones *out, struct trace_zones *scan,
                           const struct trace_zone *zone) {
    INVARIANT(zones_table.column_count == TRACE);
    struct known_site *sites = memory_zeroed(KNOWN_SITES, sizeof *sites);
    uint64_t count = 0;
    for (size_t row = 0; zone; zone = trace_zones_next(scan), count++) {
        if (!row) {
            memset(sites, 0, KNOWN_SITES * sizeof *sites);
            parquet_index_of(out->writer, &out->columns[TRACE],
                             out->identity); // 0, as each row has
        }
        put_zone(out, site_of(out, sites, zone->site), zone, row);
        row = parquet_end_row(out->writer);
    }
    free(sites);
    return count;
}
