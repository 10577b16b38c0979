// The Gecko format of the Firefox Profiler, in which each thread has tables of its own.
#include "analysis/numbering.h"
#include "base/interner.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "convert/export.h"
#include "convert/export/timeline.h"
#include "trace/labels.h"
#include "trace/periods.h"
#include "trace/shown_stacks.h"
#include "trace/zones.h"

#include <inttypes.h>

// A browser can parse no more.
enum { FORMAT_VERSION = 29, MOST_BYTES = 128 << 20, MILLISECOND_DECIMALS = 6 };
enum { OTHER, NATIVE, KERNEL, SCRIPT, ZONES };
enum { INSTANT, INTERVAL };

struct thread_tables {
    struct json samples, markers, stacks, frames; // the rows of each
    struct interner strings;
    struct map stacks_by_id, frames_by_symbol; // from 1
    uint32_t stack_count;
};

struct firefox {
    struct timeline timeline;
    struct thread_tables **threads; // by id; NULL until it has an event
    ARRAY(uint32_t) unresolved;
    size_t bytes;
};

static struct thread_tables *tables_of(struct firefox *firefox, uint32_t thread) {
    if (!firefox->threads[thread])
        firefox->threads[thread] = memory_zeroed(1, sizeof **firefox->threads);
    return firefox->threads[thread];
}

static void put_string(struct thread_tables *tables, struct json *json, const char *text) {
    json_integer(json, NULL, interner_add(&tables->strings, text, strlen(text)) - 1);
}

static uint32_t frame_of(struct thread_tables *tables, const struct trace_module *module,
                         const struct trace_symbol *symbol) {
    size_t known = tables->frames_by_symbol.count;
    uint32_t index = number_key(&tables->frames_by_symbol, (uintptr_t)symbol);
    if (index < known)
        return index;
    char *location = *module->path
                         ? string_format("%s (in %s)", symbol->function, basename(module->path))
                         : string_copy(symbol->function);
    struct json *json = &tables->frames;
    json_open(json, NULL, '[');
    put_string(tables, json, location);
    json_put(json, NULL, value_boolean(false));
    json_integer(json, NULL, 0);
    json_put(json, NULL, value_null());
    json_put(json, NULL, value_unless_zero(symbol->line));
    json_put(json, NULL, value_null());
    json_integer(json, NULL,
                 module->language || module->pid         ? SCRIPT
                 : strcmp(module->path, "[kernel]") == 0 ? KERNEL
                                                         : NATIVE);
    json_integer(json, NULL, 0);
    json_close(json, ']');
    free(location);
    return index;
}

static struct value index_or_null(uint64_t number) {
    return number ? value_count(number - 1) : value_null();
}

// From 1.
static uint64_t stack_of(struct firefox *firefox, struct thread_tables *tables, uint32_t stack) {
    const struct trace *trace = firefox->timeline.trace;
    for (; stack && !map_get(&tables->stacks_by_id, stack);
         stack = trace_stack(trace, stack)->caller)
        ARRAY_PUSH(&firefox->unresolved, stack);
    uint64_t number = map_get(&tables->stacks_by_id, stack);
    while (firefox->unresolved.count) {
        stack = firefox->unresolved.items[--firefox->unresolved.count];
        size_t count;
        uint32_t location = trace_stack(trace, stack)->location;
        for (const struct trace_symbol *symbols = trace_symbols(trace, location, &count); count--;
             number = ++tables->stack_count) {
            json_open(&tables->stacks, NULL, '[');
            json_put(&tables->stacks, NULL, index_or_null(number));
            json_integer(&tables->stacks, NULL,
                         frame_of(tables,
                                  trace_module(trace, trace_location(trace, location)->module),
                                  &symbols[count]));
            json_close(&tables->stacks, ']');
        }
        map_put(&tables->stacks_by_id, stack, number);
    }
    return number;
}

static void put_samples(struct firefox *firefox) {
    struct trace_rows *rows =
        trace_rows_open(firefox->timeline.trace, TRACE_SAMPLES, &TRACE_EVERYTHING);
    for (const struct trace_sample *sample;
         firefox->bytes <= MOST_BYTES && (sample = trace_rows_next(rows));) {
        struct thread_tables *tables = tables_of(firefox, sample->thread);
        struct json *json = &tables->samples;
        size_t before = json->text.count + tables->stacks.text.count;
        json_open(json, NULL, '[');
        json_put(json, NULL,
                 index_or_null(stack_of(
                     firefox, tables, trace_shown_stack(firefox->timeline.trace, sample->stack))));
        json_decimal(json, NULL, sample->time_ns, MILLISECOND_DECIMALS);
        json_integer(json, NULL, 0);
        json_integer(json, NULL, sample->weight_ns);
        json_close(json, ']');
        firefox->bytes += json->text.count + tables->stacks.text.count - before;
    }
    trace_rows_close(rows);
}

static void put_details(struct json *json, const struct moment *moment) {
    struct json text = {.is_for_people = true};
    for (size_t i = 0; i < moment->detail_count; i++)
        json_put(&text, moment->details[i].key, moment->details[i].value);
    ARRAY_PUSH(&text.text, '\0');
    json_open(json, NULL, '{');
    json_text(json, "type", moment->kind == MOMENT_COUNTER ? "counter" : "event");
    if (moment->kind == MOMENT_COUNTER)
        json_put(json, "value", value_real(moment->value));
    else
        json_text(json, "details", (const char *)text.text.items);
    json_close(json, '}');
    ARRAY_FREE(&text.text);
}

static void put_marker(void *context, const struct moment *moment) {
    struct firefox *firefox = context;
    if (moment->kind == MOMENT_SAMPLE || moment->table == TRACE_FRAME_IMAGES ||
        firefox->bytes > MOST_BYTES)
        return;
    struct thread_tables *tables = tables_of(firefox, moment->thread);
    struct json *json = &tables->markers;
    size_t before = json->text.count;
    json_open(json, NULL, '[');
    put_string(tables, json, moment->name);
    json_decimal(json, NULL, moment->time_ns, MILLISECOND_DECIMALS);
    json_decimal(json, NULL, moment->time_ns + moment->dur_ns, MILLISECOND_DECIMALS);
    json_integer(json, NULL, moment->kind == MOMENT_SPAN ? INTERVAL : INSTANT);
    json_integer(json, NULL, moment->table ? OTHER : ZONES);
    if (moment->detail_count || moment->kind == MOMENT_COUNTER)
        put_details(json, moment);
    else
        json_put(json, NULL, value_null());
    json_close(json, ']');
    firefox->bytes += json->text.count - before;
}

static void put_zones(struct firefox *firefox) {
    struct trace *trace = firefox->timeline.trace;
    struct trace_zones *zones = trace_zones_open(trace, &TRACE_EVERYTHING);
    for (const struct trace_zone *zone;
         firefox->bytes <= MOST_BYTES && (zone = trace_zones_next(zones));) {
        struct moment moment = {.kind = MOMENT_SPAN,
                                .name = trace_site(trace, zone->site)->name,
                                .thread = zone->thread,
                                .time_ns = zone->start_ns,
                                .dur_ns = zone->dur_ns};
        moment.detail_count = zone_details(trace, zone, moment.details);
        put_marker(firefox, &moment);
    }
    trace_zones_close(zones);
}

static void write_json(FILE *file, struct json *json) {
    if (json->text.count)
        fwrite(json->text.items, 1, json->text.count, file);
    ARRAY_FREE(&json->text);
}

static void write_table(FILE *file, const char *name, const char *const *fields,
                        struct json *rows) {
    fprintf(file, ",\n\"%s\":{\"schema\":{", name);
    for (size_t i = 0; fields[i]; i++)
        fprintf(file, "%s\"%s\":%zu", i ? "," : "", fields[i], i);
    fputs("},\"data\":[", file);
    write_json(file, rows);
    fputs("]}", file);
}

static void write_thread(struct firefox *firefox, uint32_t id) {
    const struct trace *trace = firefox->timeline.trace;
    const struct trace_thread *thread = trace_thread(trace, id);
    struct thread_tables *tables = firefox->threads[id];
    FILE *file = firefox->timeline.file;
    struct json head = {0};
    json_open(&head, NULL, '{');
    json_text(&head, "name", id ? thread->name : "weft");
    json_text(&head, "processType", "default");
    char *title = trace_process_title(trace, thread->process);
    json_text(&head, "processName", title);
    free(title);
    json_integer(&head, "pid", timeline_pid(&firefox->timeline, id));
    json_integer(&head, "tid", firefox->timeline.tids[id]);
    json_decimal(&head, "registerTime", thread->start_ns, MILLISECOND_DECIMALS);
    json_decimal(&head, "unregisterTime", thread->end_ns, MILLISECOND_DECIMALS);
    json_open(&head, "stringTable", '[');
    ARRAY_EACH (string, &tables->strings.strings)
        json_text(&head, NULL, *string);
    json_close(&head, ']');
    write_json(file, &head);
    write_table(file, "samples", WORDS("stack", "time", "eventDelay", "threadCPUDelta"),
                &tables->samples);
    write_table(file, "markers", WORDS("name", "startTime", "endTime", "phase", "category", "data"),
                &tables->markers);
    write_table(file, "stackTable", WORDS("prefix", "frame"), &tables->stacks);
    write_table(file, "frameTable",
                WORDS("location", "relevantForJS", "innerWindowID", "implementation", "line",
                      "column", "category", "subcategory"),
                &tables->frames);
    fputc('}', file);
}

#define CATEGORY(name, color)                                                                      \
    "{\"name\":\"" name "\",\"color\":\"" color "\",\"subcategories\":[\"Other\"]}"

static void write_start(const struct trace *trace, FILE *file) {
    static const char *const categories[] = {
        CATEGORY("Other", "grey"), CATEGORY("Native", "blue"), CATEGORY("Kernel", "orange"),
        CATEGORY("Script", "yellow"), CATEGORY("Zones", "green")};
    const char *rate = trace_info(trace, "sample_hz", 0);
    fprintf(file,
            FIREFOX_EXPORT_START "\"version\":%d,\"startTime\":%" PRId64 ",\"interval\":%.6f,",
            FORMAT_VERSION, trace_wall_ns(trace) / NS_PER_MS,
            1000.0 / (double)max_i64(rate ? strtoll(rate, NULL, 10) : 1000, 1));
    fputs("\"shutdownTime\":null,\"stackwalk\":1,\"debug\":0,\"gcpoison\":0,\"asyncstack\":0,"
          "\"processType\":0,\"presymbolicated\":true,\"sampleUnits\":{\"time\":\"ms\","
          "\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"},\"categories\":[",
          file);
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        fprintf(file, "%s%s", i ? "," : "", categories[i]);
    fputs("],\"markerSchema\":[{\"name\":\"event\",\"tableLabel\":\"{marker.data.details}\","
          "\"display\":[\"marker-chart\",\"marker-table\"],\"data\":[{\"key\":\"details\","
          "\"label\":\"Details\",\"format\":\"string\",\"searchable\":true}]},"
          "{\"name\":\"counter\",\"tableLabel\":\"{marker.data.value}\","
          "\"display\":[\"marker-chart\",\"marker-table\"],"
          "\"graphs\":[{\"key\":\"value\",\"type\":\"line\"}],"
          "\"data\":[{\"key\":\"value\",\"label\":\"Value\",\"format\":\"decimal\"}]}]},"
          "\"libs\":[],\"processes\":[],\"pausedRanges\":[],\"threads\":[\n",
          file);
}

static void free_tables(struct thread_tables *tables) {
    struct json *parts[] = {&tables->samples, &tables->markers, &tables->stacks, &tables->frames};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        ARRAY_FREE(&parts[i]->text);
    interner_free(&tables->strings);
    map_free(&tables->stacks_by_id);
    map_free(&tables->frames_by_symbol);
    free(tables);
}

bool firefox_write(struct trace *trace, FILE *file, struct error *error) {
    size_t count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1, written = 0;
    struct firefox firefox = {.timeline = timeline_start(trace, file),
                              .threads = memory_zeroed(count, sizeof(struct thread_tables *))};
    put_samples(&firefox);
    put_zones(&firefox);
    if (firefox.bytes <= MOST_BYTES)
        timeline_walk(&firefox.timeline, put_marker, &firefox);
    bool fits = firefox.bytes <= MOST_BYTES;
    if (fits)
        write_start(trace, file);
    for (uint32_t id = 0; id < count; id++) {
        if (fits && firefox.threads[id]) {
            fputs(written++ ? ",\n" : "", file);
            write_thread(&firefox, id);
        }
        if (firefox.threads[id])
            free_tables(firefox.threads[id]);
    }
    fputs(fits ? "]}\n" : "", file);
    timeline_finish(&firefox.timeline);
    free(firefox.threads);
    ARRAY_FREE(&firefox.unresolved);
    return fits ||
           error_set(
               error,
               "this format holds at most %d MiB of events: choose fewer with --from, --to or --thread",
               MOST_BYTES >> 20);
}
