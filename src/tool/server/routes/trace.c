// What the trace says of itself, its processes and its threads.
#include "server/routes.h"

#include "analysis/endings.h"
#include "analysis/languages.h"
#include "analysis/numbering.h"
#include "analysis/shortfalls.h"
#include "trace/heap.h"
#include "trace/schema.h"

enum { MOST_SITE_NAMES = 100 };

static void put_info(struct json *out, const struct trace *trace) {
    static const char *const keys[] = {"command",   "started",  "version", "system",      "cpus",
                                       "sample_hz", "imported", "heap",    "waits",       "locks",
                                       "calls",     "memory",   "counted", "sample_event"};
    json_open(out, "info", '{');
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_text(out, keys[i], trace_info(trace, keys[i], 0));
    json_close(out, '}');
    json_put(out, "has_scripts",
             value_boolean(trace_has_language(trace, TRACE_PYTHON) ||
                           trace_has_language(trace, TRACE_LUA) ||
                           trace_has_language(trace, TRACE_JIT)));
    json_open(out, "notes", '[');
    for (size_t i = 0; trace_info(trace, "note", i); i++)
        json_text(out, NULL, trace_info(trace, "note", i));
    json_close(out, ']');
}

static void put_counts(struct json *out, const struct trace *trace) {
    static const struct {
        const char *name;
        enum trace_table table;
    } tables[] = {{"samples", TRACE_SAMPLES},
                  {"waits", TRACE_WAITS},
                  {"lock_waits", TRACE_LOCK_WAITS},
                  {"calls", TRACE_CALLS},
                  {"gpu_zones", TRACE_GPU_ZONES},
                  {"counters", TRACE_COUNTERS},
                  {"messages", TRACE_MESSAGES},
                  {"spans", TRACE_SPANS},
                  {"fiber_runs", TRACE_FIBER_RUNS},
                  {"flow_steps", TRACE_FLOW_STEPS},
                  {"memory", TRACE_MEMORY},
                  {"page_faults", TRACE_PAGE_FAULTS},
                  {"frame_images", TRACE_FRAME_IMAGES}};
    json_open(out, "counts", '{');
    json_count(out, "zones", trace_zone_count(trace));
    json_count(out, "allocations", trace_allocation_count(trace));
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        json_count(out, tables[i].name, trace_row_count(trace, tables[i].table));
    json_close(out, '}');
}

// The page has no code for these layers, and draws them by what is said here.
static void put_default_lanes(struct json *out) {
    json_open(out, "default_lanes", '[');
    for (enum layer_id id = LAYER_FIRST_DEFAULT; layer_of(id); id++) {
        const struct layer *layer = layer_of(id);
        const struct schema *schema = schema_of(layer->table);
        json_open(out, NULL, '{');
        json_text(out, "layer", layer->name);
        json_text(out, "row_name", schema->row_name);
        json_put(out, "is_instant", value_boolean(!schema_field(schema, "dur_ns")));
        json_put(out, "is_named", value_boolean(layer->has_site_labels));
        json_put(out, "has_depth", value_boolean(schema_field(schema, "depth") != NULL));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_processes(struct json *out, const struct trace *trace) {
    json_open(out, "processes", '[');
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        const struct trace_process *process = trace_process(trace, id);
        struct quantity signal = signal_name(process->status);
        json_open(out, NULL, '{');
        json_integer(out, "id", id);
        json_integer(out, "pid", process->pid);
        json_name(out, "command", process->command);
        if (trace_last_id(trace, TRACE_HOSTS) > 1)
            json_name(
                out, "host",
                ((const struct trace_host *)trace_definition(trace, TRACE_HOSTS, process->host))
                    ->name);
        json_integer(out, "start_ns", process->start_ns);
        json_integer(out, "end_ns", process->end_ns);
        json_text(out, "ending", ending_name(process));
        json_put(out, "exit_code", ending_exit_code(process));
        json_text(out, "signal", process->ending == TRACE_KILLED ? signal.text : NULL);
        json_put(out, "untraced", value_unless_empty(process->untraced));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_threads(struct json *out, const struct trace *trace) {
    json_open(out, "threads", '[');
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        json_open(out, NULL, '{');
        json_integer(out, "id", id);
        json_integer(out, "process", thread->process);
        json_integer(out, "tid", thread->tid);
        json_put(out, "is_fiber", value_boolean(thread->is_fiber));
        json_put(out, "groups_of", value_unless_zero(thread->groups_of));
        json_name(out, "name", thread->name);
        json_integer(out, "start_ns", thread->start_ns);
        json_integer(out, "end_ns", thread->end_ns);
        json_close(out, '}');
    }
    json_close(out, ']');
}

// The page gives these colours that differ as much as can be, and any others by chance.
static void put_first_names(struct json *out, const struct trace *trace) {
    struct map seen = {0};
    json_open(out, "first_names", '[');
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_SITES) && seen.count < MOST_SITE_NAMES;
         id++) {
        size_t known = seen.count;
        if (number_name(&seen, trace_site(trace, id)->name) == known)
            json_name(out, NULL, trace_site(trace, id)->name);
    }
    json_close(out, ']');
    map_free(&seen);
}

static void put_shortfalls(struct json *out, struct trace *trace) {
    struct stall_totals stalls = stall_totals_compute(trace, &TRACE_EVERYTHING);
    json_count(out, "stalls", stalls.count);
    json_integer(out, "stalled_ns", stalls.total_ns);
    json_integer(out, "longest_stall_ns", stalls.longest_ns);
    struct loss_totals losses = loss_totals_compute(trace);
    json_open(out, "losses", '[');
    ARRAY_EACH (loss, &losses.kinds) {
        json_open(out, NULL, '{');
        json_text(out, "kind", loss->kind);
        json_count(out, "count", loss->count);
        json_integer(out, "first_ns", loss->first_ns);
        json_integer(out, "last_ns", loss->last_ns);
        json_close(out, '}');
    }
    json_close(out, ']');
    loss_totals_free(&losses);
    json_open(out, "warnings", '[');
    for (size_t i = 0; trace_warning(trace, i); i++)
        json_text(out, NULL, trace_warning(trace, i));
    json_close(out, ']');
}

void route_trace(struct request *request) {
    struct json *out = &request->out;
    struct trace *trace = request->trace;
    json_count(out, "version", request->reader->version);
    json_text(out, "path", request->options->shown_path);
    json_text(out, "base", request->options->shown_base_path);
    uint64_t shown_bytes = request->options->shown_bytes;
    json_count(out, "bytes", shown_bytes ? shown_bytes : trace_file_size(trace));
    json_integer(out, "end_ns", trace_end_ns(trace));
    json_put(out, "finished", value_boolean(trace_is_finished(trace)));
    put_info(out, trace);
    put_counts(out, trace);
    json_put(out, "has_disassembler", value_boolean(request->options->code_reader));
    put_default_lanes(out);
    put_processes(out, trace);
    put_threads(out, trace);
    put_first_names(out, trace);
    put_shortfalls(out, trace);
}
