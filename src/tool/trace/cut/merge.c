// A join whose parts lie side by side.
#include "base/bytes.h"
#include "base/date.h"
#include "base/memory.h"
#include "trace/counted_events.h"
#include "trace/cpu_remainder.h"
#include "trace/cut/cutter.h"
#include "trace/labels.h"
#include "trace/periods.h"

#include <inttypes.h>

// Takes over `value`.
static void add_fact(struct trace_writer *writer, const char *key, char *value) {
    trace_writer_add(writer, TRACE_INFO, &(struct trace_info){key, value});
    free(value);
}

static bool is_of_one_recording(const char *key) {
    static const char *const keys[] = {"command",    "started",         "origin_ns", "cpus",
                                       CPU_TIME_KEY, COUNTED_TOTAL_KEY, PERIOD_KEY};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static bool all_have_label(const struct merge_part *parts, size_t count, const char *label) {
    for (const struct merge_part *part = parts; part < parts + count; part++) {
        const char *other;
        for (size_t i = 0;
             (other = trace_info(part->trace, LABEL_KEY, i)) && strcmp(other, label) != 0;)
            i++;
        if (!other)
            return false;
    }
    return true;
}

static char *own_labels(const struct merge_part *parts, size_t count, const struct trace *trace) {
    struct bytes lines = {0};
    const char *label;
    for (size_t i = 0; (label = trace_info(trace, LABEL_KEY, i)); i++) {
        if (!all_have_label(parts, count, label)) {
            bytes_put_text(&lines, lines.count ? "\n" : "");
            bytes_put_text(&lines, label);
        }
    }
    bytes_put_string(&lines, "");
    return (char *)lines.items;
}

static void write_facts(struct trace_writer *writer, const struct merge_part *parts, size_t count,
                        const struct trace_host *hosts) {
    struct interner seen = {0};
    int64_t cpus = 0;
    add_fact(writer, "command", string_format("%zu merged traces", count));
    add_fact(writer, "origin_ns", string_copy("0"));
    if (hosts->wall_ns)
        add_fact(writer, "started", date_format(hosts->wall_ns / NS_PER_S));
    for (const struct merge_part *part = parts; part < parts + count; part++) {
        const struct trace_info *fact;
        add_fact(writer, MERGED_KEY,
                 string_format("%s, of %s, at %" PRId64 " ns", part->name, hosts[part->host].name,
                               part->start_ns));
        for (size_t i = 0; (fact = trace_info_row(part->trace, i)); i++) {
            char *both = string_format("%s=%s", fact->key, fact->value);
            size_t known = seen.strings.count;
            if (!is_of_one_recording(fact->key) &&
                interner_add(&seen, both, strlen(both)) > known &&
                (strcmp(fact->key, LABEL_KEY) != 0 || all_have_label(parts, count, fact->value)))
                trace_writer_add(writer, TRACE_INFO, fact);
            if (strcmp(fact->key, "cpus") == 0 && (part == parts || part[-1].host != part->host))
                cpus += max_i64(min_i64(strtoll(fact->value, NULL, 10), CPUS_PER_HOST), 0);
            free(both);
        }
    }
    if (cpus)
        add_fact(writer, "cpus", string_format("%" PRId64, cpus));
    interner_free(&seen);
}

struct cut_counts trace_merge(const struct merge_part *parts, size_t count,
                              const struct trace_host *hosts, size_t host_count,
                              struct trace_writer *writer) {
    struct trace_join *join = trace_join_start(writer);
    int64_t end_ns = 0;
    join->is_merge = true;
    write_facts(writer, parts, count, hosts);
    for (size_t i = 0; i < host_count; i++)
        trace_writer_add(writer, TRACE_HOSTS, &hosts[i]);
    for (const struct merge_part *part = parts; part < parts + count; part++) {
        join->host = part->host + 1;
        join->labels = own_labels(parts, count, part->trace);
        trace_join_add(join, &(struct join_part){.trace = part->trace,
                                                 .to_ns = INT64_MAX,
                                                 .start_ns = part->start_ns});
        free(join->labels);
        end_ns = max_i64(end_ns, join->counts.dur_ns);
    }
    join->counts.dur_ns = end_ns;
    struct cut_counts counts = join->counts;
    trace_join_finish(join);
    return counts;
}
