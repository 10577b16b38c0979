// The functions of weft.h for work that moves between threads: fibers, spans and flows.
//
// The recorder orders these by their stamps. So the clock is not read until the loads before it
// are done, among them the one by which this thread got the work.
#include "runtime/front.h"
#include "runtime/texts.h"

static void record_fiber(enum wire_fiber_step step, struct weft_site *site, const char *name,
                         uint64_t id) {
    arch_wait_for_loads();
    texts_record(&(struct event){.kind = WIRE_FIBER, .site = site, .values = {step, 0, id}}, name);
}

void weft_fiber_enter(struct weft_site *site, const char *name, uint64_t id) {
    record_fiber(WIRE_FIBER_ENTER, site, name, id);
}

void weft_fiber_switch(struct weft_site *site, const char *name, uint64_t id) {
    record_fiber(WIRE_FIBER_SWITCH, site, name, id);
}

void weft_fiber_leave(void) {
    front_record(&(struct event){.kind = WIRE_FIBER, .values = {WIRE_FIBER_LEAVE}});
}

void weft_fiber_end(uint64_t id) {
    record_fiber(WIRE_FIBER_END, NULL, "", id);
}

static void record_span(enum wire_step step, struct weft_site *site, uint64_t id, uint64_t ago_ns) {
    arch_wait_for_loads();
    front_record(&(struct event){.kind = WIRE_SPAN, .site = site, .values = {step, ago_ns, id}});
}

void weft_span_begin(struct weft_site *site, uint64_t id, uint64_t nanoseconds_ago) {
    record_span(WIRE_STEP_FIRST, site, id, nanoseconds_ago);
}

void weft_span_text(struct weft_site *site, uint64_t id, const char *format, ...) {
    arch_wait_for_loads();
    TEXTS_FORMAT(format, .kind = WIRE_SPAN, .site = site, .values = {WIRE_STEP_BETWEEN, 0, id});
}

void weft_span_end(struct weft_site *site, uint64_t id) {
    record_span(WIRE_STEP_LAST, site, id, 0);
}

static void record_flow(enum wire_step step, struct weft_site *site, uint64_t id) {
    arch_wait_for_loads();
    front_record(&(struct event){.kind = WIRE_FLOW, .site = site, .values = {step, id}});
}

void weft_flow_begin(struct weft_site *site, uint64_t id) {
    record_flow(WIRE_STEP_FIRST, site, id);
}

void weft_flow_step(struct weft_site *site, uint64_t id) {
    record_flow(WIRE_STEP_BETWEEN, site, id);
}

void weft_flow_end(struct weft_site *site, uint64_t id) {
    record_flow(WIRE_STEP_LAST, site, id);
}
