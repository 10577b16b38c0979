#include "trace/zones.h"
#include "tables/table.h"

static uint64_t count_zones(const struct table *table, struct trace *trace) {
    (void)table;
    return trace_zone_count(trace);
}

static struct trace_zones *open_within(struct table_source *source,
                                       const struct table_bounds *bounds) {
    struct trace_filter filter = table_bounds_filter(bounds);
    // No zone starts after its end.
    if (bounds->of[ROLE_END].most < filter.to_ns)
        filter.to_ns = bounds->of[ROLE_END].most + 1;
    if (bounds->of[ROLE_END].least <= filter.from_ns)
        return trace_zones_open(source->trace, &filter);
    filter.from_ns = bounds->of[ROLE_END].least;
    return trace_zones_open_overlapping(source->trace, &filter);
}

// Finding the last column takes time.
static void *open_zones(const struct table *table, struct table_source *source,
                        const struct table_bounds *bounds) {
    struct trace_zones *zones = open_within(source, bounds);
    if (bounds->used_columns >> (table->column_count - 1) & 1)
        trace_zones_mark_reentries(zones);
    return zones;
}

static const void *next_zone(void *scan) {
    return trace_zones_next(scan);
}

static void close_zones(void *scan) {
    trace_zones_close(scan);
}

static const struct table_scanner scanner = {count_zones, open_zones, next_zone, close_zones,
                                             false};

static const struct trace_site *site_of(const struct trace *trace, const struct trace_zone *zone) {
    return trace_site(trace, zone->site);
}

static struct value name(const struct trace *trace, const void *row) {
    return value_text(site_of(trace, row)->name);
}

static struct value file(const struct trace *trace, const void *row) {
    return value_unless_empty(site_of(trace, row)->file);
}

static struct value line(const struct trace *trace, const void *row) {
    return value_unless_zero(site_of(trace, row)->line);
}

static struct value annotated_value(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_zone *zone = row;
    return zone->has_value ? value_integer(zone->value) : value_null();
}

static struct value end_ns(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_zone *zone = row;
    return value_integer(zone->start_ns + zone->dur_ns);
}

static struct value color(const struct trace *trace, const void *row) {
    const struct trace_zone *zone = row;
    return value_unless_zero(zone->color ? zone->color : site_of(trace, zone)->color);
}

static const struct table_column columns[] = {
    {"thread", COLUMN_MEMBER(struct trace_zone, thread), .role = ROLE_THREAD},
    {"name", VALUE_TEXT, .compute = name, .has_lasting_text = true},
    {"start_ns", COLUMN_MEMBER(struct trace_zone, start_ns), .role = ROLE_TIME},
    {"dur_ns", COLUMN_MEMBER(struct trace_zone, dur_ns)},
    {"self_ns", COLUMN_MEMBER(struct trace_zone, self_ns)},
    {"depth", COLUMN_MEMBER(struct trace_zone, depth)},
    {"ended", COLUMN_MEMBER(struct trace_zone, ended)},
    {"text", COLUMN_MEMBER(struct trace_zone, text)},
    {"value", VALUE_INTEGER, .compute = annotated_value},
    {"file", VALUE_TEXT, .compute = file, .has_lasting_text = true},
    {"line", VALUE_INTEGER, .compute = line},
    {"end_ns", VALUE_INTEGER, .compute = end_ns, .role = ROLE_END},
    {"color", VALUE_INTEGER, .compute = color},
    {"stack", COLUMN_MEMBER(struct trace_zone, stack), .is_optional = true},
    {"reentered", COLUMN_MEMBER(struct trace_zone, is_reentered)},
};

const struct table zones_table = {.name = "zones",
                                  .purpose = "each run of a marked scope; depth 0 is outermost",
                                  .columns = columns,
                                  .column_count = COUNT_OF(columns),
                                  .scanner = &scanner};
