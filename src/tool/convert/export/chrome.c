// Chrome's Trace Event Format, as an object with one event a line.
#include "base/numbers.h"
#include "base/text.h"
#include "convert/export.h"
#include "convert/export/timeline.h"
#include "trace/zones.h"

#include <math.h>

struct chrome {
    struct timeline timeline;
    struct bytes *out;
    uint64_t events, spans;
    bool *is_sampled; // by stack
};

static void put_integer(struct bytes *out, const char *before, int64_t value) {
    bytes_put_text(out, before);
    text_put_decimal(out, value, 0);
}

static void put_microseconds(struct bytes *out, const char *before, int64_t ns) {
    bytes_put_text(out, before);
    text_put_decimal(out, ns, 3);
}

static void put_text(struct bytes *out, const char *before, const char *text) {
    bytes_put_text(out, before);
    text_put_json(out, text);
}

// JSON has no number for what is not finite.
static void put_real(struct bytes *out, double value) {
    char text[32];
    snprintf(text, sizeof text, isfinite(value) ? "%.17g" : "\"%g\"", value);
    bytes_put_text(out, text);
}

static void put_value(struct bytes *out, struct value value) {
    if (value.type == VALUE_TEXT)
        text_put_json(out, value.text);
    else if (value.type == VALUE_REAL)
        put_real(out, value.real);
    else if (value.type == VALUE_BOOLEAN)
        bytes_put_text(out, value.integer ? "true" : "false");
    else
        text_put_decimal(out, value.integer, 0);
}

static void begin_event_of(struct chrome *chrome, const char *phase, const char *name, uint32_t pid,
                           uint32_t tid) {
    put_text(chrome->out, chrome->events++ ? ",\n{\"ph\":" : "\n{\"ph\":", phase);
    put_text(chrome->out, ",\"name\":", name);
    put_integer(chrome->out, ",\"pid\":", pid);
    put_integer(chrome->out, ",\"tid\":", tid);
}

static void begin_event(struct chrome *chrome, const char *phase, const struct moment *moment,
                        int64_t time_ns) {
    const struct timeline *timeline = &chrome->timeline;
    begin_event_of(chrome, phase, moment->name, timeline_pid(timeline, moment->thread),
                   timeline->tids[moment->thread]);
    put_text(chrome->out, ",\"cat\":", moment->category);
    put_microseconds(chrome->out, ",\"ts\":", time_ns);
}

static void end_event(struct chrome *chrome, const struct detail *details, size_t count) {
    for (size_t i = 0; i < count; i++) {
        put_text(chrome->out, i ? "," : ",\"args\":{", details[i].key);
        bytes_put_text(chrome->out, ":");
        put_value(chrome->out, details[i].value);
    }
    bytes_put_text(chrome->out, count ? "}}" : "}");
    timeline_drain(&chrome->timeline);
}

static void put_names(struct chrome *chrome) {
    const struct timeline *timeline = &chrome->timeline;
    const struct trace *trace = timeline->trace;
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        begin_event_of(chrome, "M", "process_name", timeline->pids[id], timeline->pids[id]);
        end_event(chrome, &(struct detail){"name", value_text(trace_process(trace, id)->command)},
                  1);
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
        put_microseconds(chrome->out, ",\"dur\":", zone->dur_ns);
        end_event(chrome, moment.details, zone_details(trace, zone, moment.details));
    }
    trace_zones_close(zones);
}

// As an asynchronous event, since it need not nest with the thread's zones.
static void put_span(struct chrome *chrome, const struct moment *span) {
    chrome->spans++;
    for (int is_end = 0; is_end <= 1; is_end++) {
        begin_event(chrome, is_end ? "e" : "b", span, span->time_ns + is_end * span->dur_ns);
        put_integer(chrome->out, ",\"id\":\"", (int64_t)chrome->spans);
        bytes_put_text(chrome->out, "\"");
        end_event(chrome, span->details, is_end ? 0 : span->detail_count);
    }
}

static void put_flow_step(struct chrome *chrome, const struct moment *step) {
    begin_event(chrome,
                step->step == TRACE_STEP_FIRST  ? "s"
                : step->step == TRACE_STEP_LAST ? "f"
                                                : "t",
                step, step->time_ns);
    put_integer(chrome->out, ",\"bp\":\"e\",\"id\":", (int64_t)step->flow);
    end_event(chrome, step->details, step->detail_count);
}

static void put_sample(struct chrome *chrome, const struct moment *sample) {
    begin_event(chrome, "P", sample, sample->time_ns);
    if (sample->stack)
        put_integer(chrome->out, ",\"sf\":", sample->stack);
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
        bytes_put_text(chrome->out,
                       moment->table == TRACE_FRAME_MARKS ? ",\"s\":\"p\"" : ",\"s\":\"t\"");
        end_event(chrome, moment->details, moment->detail_count);
    }
}

// A stack's innermost function has the stack's id as its key. Those that it is inlined into have
// multiples of `stacks` more.
static void put_stack_frames(struct chrome *chrome) {
    const struct trace *trace = chrome->timeline.trace;
    int64_t stacks = trace_last_id(trace, TRACE_STACKS);
    const char *before = "\n\"";
    for (uint32_t id = 1; id <= stacks; id++) {
        const struct trace_stack *stack = trace_stack(trace, id);
        size_t count;
        const struct trace_symbol *symbols = trace_symbols(trace, stack->location, &count);
        for (size_t i = 0; chrome->is_sampled[id] && i < count; i++, before = ",\n\"") {
            int64_t key = id + (int64_t)i * stacks,
                    parent = i + 1 < count ? key + stacks : stack->caller;
            put_integer(chrome->out, before, key);
            put_text(chrome->out, "\":{\"name\":", symbols[i].function);
            put_text(chrome->out, ",\"category\":",
                     trace_module(trace, trace_location(trace, stack->location)->module)->path);
            if (parent)
                put_integer(chrome->out, ",\"parent\":", parent);
            bytes_put_text(chrome->out, "}");
        }
        timeline_drain(&chrome->timeline);
    }
}

void chrome_write(struct trace *trace, FILE *file) {
    struct chrome chrome = {
        .timeline = timeline_start(trace, file),
        .out = &chrome.timeline.out,
        .is_sampled = memory_zeroed((size_t)trace_last_id(trace, TRACE_STACKS) + 1, sizeof(bool))};
    bytes_put_text(chrome.out, CHROME_EXPORT_START);
    put_names(&chrome);
    put_zones(&chrome);
    timeline_walk(&chrome.timeline, put_moment, &chrome);
    bytes_put_text(chrome.out, "\n],\"stackFrames\":{");
    put_stack_frames(&chrome);
    bytes_put_text(chrome.out, "}}\n");
    timeline_finish(&chrome.timeline);
    free(chrome.is_sampled);
}
