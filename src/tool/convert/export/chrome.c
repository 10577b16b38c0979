// Chrome's Trace Event Format, as an object with one event a line.
#include "base/json.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "convert/export.h"
#include "convert/export/timeline.h"
#include "trace/labels.h"
#include "trace/zones.h"

#include <inttypes.h>
#include <math.h>

enum { MICROSECOND_DECIMALS = 3, WRITE_BYTES = 64 << 10 };

struct chrome {
    struct timeline timeline;
    struct json json;
    uint64_t spans;
    bool *is_sampled; // by stack
};

static void write_out(struct chrome *chrome, size_t least_bytes) {
    struct bytes *text = &chrome->json.text;
    if (text->count >= least_bytes) {
        fwrite(text->items, 1, text->count, chrome->timeline.file);
        text->count = 0;
    }
}

static struct quantity decimal_text(int64_t number) {
    struct quantity digits;
    snprintf(digits.text, sizeof digits.text, "%" PRId64, number);
    return digits;
}

// JSON has no number for what is not finite.
static void put_detail(struct json *json, const struct detail *detail) {
    if (detail->value.type == VALUE_REAL && !isfinite(detail->value.real))
        json_text(json, detail->key, format_real(detail->value.real).text);
    else
        json_put(json, detail->key, detail->value);
}

static void begin_event_of(struct chrome *chrome, const char *phase, const char *name, uint32_t pid,
                           uint32_t tid) {
    struct json *json = &chrome->json;
    json_break_line(json, 0);
    json_open(json, NULL, '{');
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_integer(json, "pid", pid);
    json_integer(json, "tid", tid);
}

static void begin_event(struct chrome *chrome, const char *phase, const struct moment *moment,
                        int64_t time_ns) {
    const struct timeline *timeline = &chrome->timeline;
    begin_event_of(chrome, phase, moment->name, timeline_pid(timeline, moment->thread),
                   timeline->tids[moment->thread]);
    json_text(&chrome->json, "cat", moment->category);
    json_decimal(&chrome->json, "ts", time_ns, MICROSECOND_DECIMALS);
}

static void end_event(struct chrome *chrome, const struct detail *details, size_t count) {
    if (count) {
        json_open(&chrome->json, "args", '{');
        for (size_t i = 0; i < count; i++)
            put_detail(&chrome->json, &details[i]);
        json_close(&chrome->json, '}');
    }
    json_close(&chrome->json, '}');
    write_out(chrome, WRITE_BYTES);
}

static void put_names(struct chrome *chrome) {
    const struct timeline *timeline = &chrome->timeline;
    const struct trace *trace = timeline->trace;
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        begin_event_of(chrome, "M", "process_name", timeline->pids[id], timeline->pids[id]);
        char *title = trace_process_title(trace, id);
        end_event(chrome, &(struct detail){"name", value_text(title)}, 1);
        free(title);
    }
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++) {
        begin_event_of(chrome, "M", "thread_name", timeline_pid(timeline, id), timeline->tids[id]);
        end_event(chrome, &(struct detail){"name", value_text(trace_thread(trace, id)->name)}, 1);
    }
}

static void put_zones(struct chrome *chrome) {
    struct trace *trace = chrome->timeline.trace;
    struct trace_zones *zones = trace_zones_open(trace, &TRACE_EVERYTHING);
    struct moment moment = {.category = "zones"};
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));) {
        moment.name = trace_site(trace, zone->site)->name;
        moment.thread = zone->thread;
        begin_event(chrome, "X", &moment, zone->start_ns);
        json_decimal(&chrome->json, "dur", zone->dur_ns, MICROSECOND_DECIMALS);
        end_event(chrome, moment.details, zone_details(trace, zone, moment.details));
    }
    trace_zones_close(zones);
}

// As an asynchronous event, since it need not nest with the thread's zones.
static void put_span(struct chrome *chrome, const struct moment *span) {
    chrome->spans++;
    for (int is_end = 0; is_end <= 1; is_end++) {
        begin_event(chrome, is_end ? "e" : "b", span, span->time_ns + is_end * span->dur_ns);
        json_text(&chrome->json, "id", decimal_text((int64_t)chrome->spans).text);
        end_event(chrome, span->details, is_end ? 0 : span->detail_count);
    }
}

static void put_flow_step(struct chrome *chrome, const struct moment *step) {
    begin_event(chrome,
                step->step == TRACE_STEP_FIRST  ? "s"
                : step->step == TRACE_STEP_LAST ? "f"
                                                : "t",
                step, step->time_ns);
    json_text(&chrome->json, "bp", "e");
    json_integer(&chrome->json, "id", (int64_t)step->flow);
    end_event(chrome, step->details, step->detail_count);
}

static void put_sample(struct chrome *chrome, const struct moment *sample) {
    begin_event(chrome, "P", sample, sample->time_ns);
    if (sample->stack)
        json_integer(&chrome->json, "sf", sample->stack);
    end_event(chrome, NULL, 0);
    for (uint32_t stack = sample->stack; stack && !chrome->is_sampled[stack];
         stack = trace_stack(chrome->timeline.trace, stack)->caller)
        chrome->is_sampled[stack] = true;
}

static void put_moment(void *context, const struct moment *moment) {
    struct chrome *chrome = context;
    if (moment->kind == MOMENT_SPAN) {
        put_span(chrome, moment);
    } else if (moment->kind == MOMENT_FLOW) {
        put_flow_step(chrome, moment);
    } else if (moment->kind == MOMENT_SAMPLE) {
        put_sample(chrome, moment);
    } else if (moment->kind == MOMENT_COUNTER) {
        begin_event(chrome, "C", moment, moment->time_ns);
        end_event(chrome, &(struct detail){"value", value_real(moment->value)}, 1);
    } else {
        begin_event(chrome, "i", moment, moment->time_ns);
        json_text(&chrome->json, "s", moment->table == TRACE_FRAME_MARKS ? "p" : "t");
        end_event(chrome, moment->details, moment->detail_count);
    }
}

// A stack's innermost function has the stack's id as its key. Those that it is inlined into have
// multiples of `stacks` more.
static void put_stack_frames(struct chrome *chrome) {
    const struct trace *trace = chrome->timeline.trace;
    int64_t stacks = trace_last_id(trace, TRACE_STACKS);
    struct json *json = &chrome->json;
    for (uint32_t id = 1; id <= stacks; id++) {
        const struct trace_stack *stack = trace_stack(trace, id);
        size_t count;
        const struct trace_symbol *symbols = trace_symbols(trace, stack->location, &count);
        for (size_t i = 0; chrome->is_sampled[id] && i < count; i++) {
            int64_t key = id + (int64_t)i * stacks,
                    parent = i + 1 < count ? key + stacks : stack->caller;
            json_break_line(json, 0);
            json_open(json, decimal_text(key).text, '{');
            json_text(json, "name", symbols[i].function);
            json_text(json, "category",
                      trace_module(trace, trace_location(trace, stack->location)->module)->path);
            if (parent)
                json_integer(json, "parent", parent);
            json_close(json, '}');
        }
        write_out(chrome, WRITE_BYTES);
    }
}

void chrome_write(struct trace *trace, FILE *file) {
    struct chrome chrome = {
        .timeline = timeline_start(trace, file),
        .is_sampled = memory_zeroed((size_t)trace_last_id(trace, TRACE_STACKS) + 1, sizeof(bool))};
    struct json *json = &chrome.json;
    bytes_put_text(&json->text, CHROME_EXPORT_START); // which opens an object, and a list in it
    put_names(&chrome);
    put_zones(&chrome);
    timeline_walk(&chrome.timeline, put_moment, &chrome);
    json_break_line(json, 0);
    json_close(json, ']');
    json_open(json, "stackFrames", '{');
    put_stack_frames(&chrome);
    json_close(json, '}');
    json_close(json, '}');
    ARRAY_PUSH(&json->text, '\n');
    write_out(&chrome, 0);
    timeline_finish(&chrome.timeline);
    ARRAY_FREE(&json->text);
    free(chrome.is_sampled);
}
