#include "hooks/calls/gpu.h"

#include "hooks/calls/timer_queries.h"
#include "patterns/gl_names.h"

enum {
    MOST_CONTEXTS = 64,
    MOST_PENDING = 1 << 15,
    MOST_OPEN = 64,
    MOST_QUERIES = 2 * MOST_PENDING + MOST_OPEN,
    QUERY_BATCH = 256,
    COLLECT_EVERY = 1024, // zones, for a program that never swaps
    CALIBRATE_EVERY_NS = 250 * 1000 * 1000,
    MOST_DISORDER_NS = 1000 * 1000, // between the timestamps of a renderer that works in tiles
};

#define DESTROYED UINT64_MAX // in place of the handle of a context that is still current

enum support { UNTRIED, SUPPORTED, UNSUPPORTED };

struct zone {
    union wire_gpu_zone about;
    uint32_t submission;              // of a frame
    uint32_t first_query, last_query; // 0 if it could not be timed
};

// Only the thread in which a context is current uses it. Pages that are not touched cost nothing.
struct gpu_context {
    struct state {
        uint32_t number, index, site, submissions;
        enum support support;
        unsigned bans; // enum gpu_ban
        bool is_current, may_have_query_buffer, is_calibrated;
        bool was_disjoint;  // since the last calibration
        bool owes_disjoint; // the program has yet to see the flag
        uint64_t calibrated_ns;
        uint32_t swaps; // since it became current_context
        uint32_t releases;
        uint32_t first_window; // from 1
        uint32_t open_count, too_deep, spare_count, query_count;
        uint64_t ended, collected;
        struct timer_queries gl;
    } state;
    struct zone open[MOST_OPEN];
    struct zone pending[MOST_PENDING];
    uint32_t spare[MOST_QUERIES + QUERY_BATCH];
};

static struct gpu_context *contexts[MOST_CONTEXTS]; // mapped at first use
static uint64_t handles[MOST_CONTEXTS];             // 0 where the context is free
static uint64_t displays[MOST_CONTEXTS];            // 0 unless it is EGL's
static uint32_t context_count;

static struct gpu_context *find_context(uint64_t handle) {
    for (size_t i = 0; handle && i < MOST_CONTEXTS; i++)
        if (__atomic_load_n(&handles[i], __ATOMIC_ACQUIRE) == handle)
            return contexts[i];
    return NULL;
}

static struct gpu_context *add_context(uint64_t handle, uint64_t display) {
    for (uint32_t i = 0; i < MOST_CONTEXTS; i++) {
        // The swap claims the place, after its last user is done. The rest is filled in later: GL
        // lets only this thread make the context current meanwhile.
        if (!__atomic_compare_exchange_n(&handles[i], &(uint64_t){0}, handle, false,
                                         __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            continue;
        if (!contexts[i] && !(contexts[i] = weft_hook_map(sizeof *contexts[i]))) {
            __atomic_store_n(&handles[i], 0, __ATOMIC_RELEASE);
            hook_note("there is no memory to time a GL context");
            return NULL;
        }
        contexts[i]->state = (struct state){
            .number = __atomic_add_fetch(&context_count, 1, __ATOMIC_RELAXED), .index = i};
        __atomic_store_n(&displays[i], display, __ATOMIC_RELEASE);
        return contexts[i];
    }
    hook_note("a process has more than 64 GL contexts at once: the others have no GPU times");
    return NULL;
}

static bool take_disjoint_flag(struct state *state) {
    int32_t is_set = 0;
    if (state->gl.get_flag)
        state->gl.get_flag(GL_GPU_DISJOINT, &is_set);
    state->owes_disjoint |= is_set != 0;
    return is_set;
}

// Old programs use small query ids without generating them, so the first ones are given back.
static bool is_supported(struct gpu_context *context) {
    struct state *state = &context->state;
    if (state->support == UNTRIED && !state->bans) {
        bool is_egl = __atomic_load_n(&displays[state->index], __ATOMIC_RELAXED);
        state->support = timer_queries_find(&state->gl, is_egl) ? SUPPORTED : UNSUPPORTED;
        if (state->support == UNSUPPORTED) {
            hook_note("a GL context has no timestamp queries, and so no GPU times");
            return false;
        }
        if (state->gl.bits > WIRE_MOST_GPU_CLOCK_BITS)
            state->gl.bits = WIRE_MOST_GPU_CLOCK_BITS;
        state->site = weft_hook_site(
            &(struct weft_site){.name = "",
                                .function = state->gl.renderer,
                                .file = state->gl.is_software ? SOFTWARE_RENDERER : NULL});
        take_disjoint_flag(state);
        state->gl.generate(QUERY_BATCH, context->spare + QUERY_BATCH);
        state->gl.generate(QUERY_BATCH, context->spare);
        state->gl.remove(QUERY_BATCH, context->spare + QUERY_BATCH);
        state->spare_count = state->query_count = QUERY_BATCH;
    }
    return state->support == SUPPORTED;
}

// 0 if there can be no query now.
static uint32_t stamp(struct gpu_context *context) {
    struct state *state = &context->state;
    if (state->bans || (!state->spare_count && state->query_count >= MOST_QUERIES))
        return 0;
    if (!state->spare_count) {
        state->gl.generate(QUERY_BATCH, context->spare);
        state->query_count += state->spare_count = QUERY_BATCH;
    }
    uint32_t query = context->spare[--state->spare_count];
    state->gl.stamp(query, GL_TIMESTAMP);
    return query;
}

static void release(struct gpu_context *context, const struct zone *zone) {
    if (zone->first_query)
        context->spare[context->state.spare_count++] = zone->first_query;
    if (zone->last_query)
        context->spare[context->state.spare_count++] = zone->last_query;
}

// The clock wraps.
static int64_t time_between(const struct state *state, uint64_t from_ns, uint64_t to_ns) {
    unsigned unused = 64 - state->gl.bits;
    return (int64_t)((to_ns - from_ns) << unused) >> unused;
}

static uint64_t as_field(uint64_t gpu_ns) {
    return gpu_ns % (UINT64_C(1) << WIRE_MOST_GPU_CLOCK_BITS);
}

// Reading the clock may wait for a driver's own thread, so it is done rarely.
static void calibrate(struct state *state, uint64_t gpu_ns) {
    int64_t since_ns = time_between(state, state->calibrated_ns, gpu_ns);
    if (state->is_calibrated && since_ns < CALIBRATE_EVERY_NS && since_ns > -MOST_DISORDER_NS)
        return;
    int64_t now_ns = 0;
    state->gl.get_integer(GL_TIMESTAMP, &now_ns);
    union wire_gpu_clock clock = {.context = state->number,
                                  .bits = state->gl.bits,
                                  .was_disjoint = state->was_disjoint,
                                  .site = state->site};
    weft_hook_record(&(struct event){.kind = WIRE_GPU_CLOCK,
                                     .values = {clock.word, as_field((uint64_t)now_ns)}});
    state->is_calibrated = true;
    state->was_disjoint = false;
    state->calibrated_ns = gpu_ns;
}

static uint64_t result_of(const struct state *state, uint32_t query, uint32_t what) {
    uint64_t value = 0;
    state->gl.get_result(query, what, &value);
    return value;
}

// After a disjoint event, no timestamp that is under way can be trusted. The recorder counts them.
static void discard_times(struct gpu_context *context) {
    struct state *state = &context->state;
    while (state->collected < state->ended)
        release(context, &context->pending[state->collected++ % MOST_PENDING]);
    for (struct zone *zone = context->open; zone < context->open + state->open_count; zone++) {
        release(context, zone);
        zone->first_query = 0;
    }
    state->is_calibrated = false;
    state->was_disjoint = true;
}

static void record_zone(struct state *state, const struct zone *zone) {
    uint64_t start_ns = result_of(state, zone->first_query, GL_QUERY_RESULT);
    uint64_t end_ns = result_of(state, zone->last_query, GL_QUERY_RESULT);
    int64_t dur_ns = time_between(state, start_ns, end_ns);
    calibrate(state, end_ns);
    if (dur_ns > -MOST_DISORDER_NS)
        weft_hook_record(
            &(struct event){.kind = WIRE_GPU_ZONE,
                            .values = {zone->about.word, as_field(start_ns),
                                       dur_ns > 0 ? (uint64_t)dur_ns : 0, zone->submission}});
}

// The disjoint flag speaks for the results that were ready before it was read.
static void record_ready_zones(struct gpu_context *context, bool waits) {
    struct state *state = &context->state;
    uint64_t ready = state->collected;
    for (; ready < state->ended; ready++) {
        uint32_t query = context->pending[ready % MOST_PENDING].last_query;
        if (!result_of(state, query, waits ? GL_QUERY_RESULT : GL_QUERY_RESULT_AVAILABLE) && !waits)
            break;
    }
    if (ready > state->collected && take_disjoint_flag(state))
        discard_times(context);
    for (; state->collected < ready; state->collected++) {
        const struct zone *zone = &context->pending[state->collected % MOST_PENDING];
        record_zone(state, zone);
        release(context, zone);
    }
}

// While the program has a query buffer bound, a result would be written into that.
static void collect(struct gpu_context *context, bool waits) {
    if (!context || context->state.bans || context->state.collected == context->state.ended)
        return;
    const struct timer_queries *gl = &context->state.gl;
    int64_t buffer = 0;
    if (context->state.may_have_query_buffer && gl->bind_buffer)
        gl->get_integer(GL_QUERY_BUFFER_BINDING, &buffer);
    if (buffer)
        gl->bind_buffer(GL_QUERY_BUFFER, 0);
    record_ready_zones(context, waits);
    if (buffer)
        gl->bind_buffer(GL_QUERY_BUFFER, (uint32_t)buffer);
}

void gpu_collect(void) {
    collect(current_context, false);
}

static void open_zone(struct gpu_context *context, enum wire_gpu_kind kind, uint32_t site) {
    struct state *state = &context->state;
    if (state->open_count == MOST_OPEN) {
        state->too_deep++;
        return;
    }
    context->open[state->open_count] = (struct zone){
        .about = {.site = site, .kind = kind, .depth = state->open_count, .context = state->number},
        .first_query = stamp(context)};
    state->open_count++;
}

// The number of zones up to the innermost one of that kind; 0 if none is open.
static uint32_t depth_of(const struct gpu_context *context, enum wire_gpu_kind kind) {
    uint32_t depth = context->state.open_count;
    while (depth && context->open[depth - 1].about.kind != kind)
        depth--;
    return depth;
}

// What goes into a display list is timed when the list is called.
static bool is_left_out(const struct gpu_context *context, enum wire_gpu_kind kind) {
    return kind == WIRE_GPU_DRAW &&
           (context->state.bans || !(calls.request.flags & WIRE_CALLS_GPU_DRAWS));
}

void gpu_begin(enum wire_gpu_kind kind, uint32_t site) {
    if (!current_context || !is_supported(current_context) ||
        (kind == WIRE_GPU_DRAW && current_context->state.bans))
        return;
    if (!depth_of(current_context, WIRE_GPU_FRAME))
        open_zone(current_context, WIRE_GPU_FRAME, 0);
    if (!is_left_out(current_context, kind))
        open_zone(current_context, kind, site);
}

static void queue(struct gpu_context *context, struct zone zone) {
    struct state *state = &context->state;
    if (zone.first_query && state->ended - state->collected < MOST_PENDING)
        zone.last_query = stamp(context);
    if (!zone.last_query) {
        release(context, &zone);
        return;
    }
    context->pending[state->ended++ % MOST_PENDING] = zone;
    if (state->ended % COLLECT_EVERY == 0)
        collect(context, false);
}

// Zones need not nest: a debug group may span a swap.
void gpu_end(enum wire_gpu_kind kind) {
    struct state *state =
        current_context && !is_left_out(current_context, kind) ? &current_context->state : NULL;
    uint32_t depth = state ? depth_of(current_context, kind) : 0;
    bool is_too_deep = state && state->too_deep && kind != WIRE_GPU_FRAME;
    if (!depth && !is_too_deep)
        return;
    __atomic_fetch_add(&calls.services.shared->gpu_zones, 1, __ATOMIC_RELAXED);
    if (is_too_deep) {
        state->too_deep--;
        return;
    }
    struct zone zone = current_context->open[depth - 1];
    for (state->open_count--; depth <= state->open_count; depth++)
        current_context->open[depth - 1] = current_context->open[depth];
    state->swaps += kind == WIRE_GPU_FRAME;
    queue(current_context, zone);
}

unsigned gpu_own_window_number(unsigned window) {
    if (!current_context)
        return 0;
    if (!current_context->state.first_window)
        current_context->state.first_window = window + 1;
    return window ^ (current_context->state.first_window - 1);
}

void gpu_end_frame(uint32_t site) {
    uint32_t depth = current_context ? depth_of(current_context, WIRE_GPU_FRAME) : 0;
    if (!depth)
        return;
    current_context->open[depth - 1].about.site = site;
    uint32_t submission = current_context->open[depth - 1].submission =
        ++current_context->state.submissions;
    gpu_end(WIRE_GPU_FRAME);
    weft_hook_record(&(struct event){.kind = WIRE_GPU_SUBMIT_CALL,
                                     .values = {current_context->state.number, submission}});
}

bool gpu_share_disjoint(bool is_set) {
    if (!current_context || !current_context->state.gl.get_flag)
        return false;
    if (is_set)
        discard_times(current_context);
    bool is_owed = current_context->state.owes_disjoint;
    current_context->state.owes_disjoint = false;
    return is_owed;
}

// On Windows a thread has no variables of the hooks' unless a feature needs them.
void gpu_mark_zone(const struct event *event) {
    if (!(calls.request.flags & WIRE_CALLS_GPU) || !current_context)
        return;
    if (event->kind == EVENT_GPU_END)
        gpu_end(WIRE_GPU_MARKED);
    else
        gpu_begin(WIRE_GPU_MARKED, weft_hook_site(event->site));
}

void gpu_forbid(enum gpu_ban ban, bool is_in_force) {
    if (current_context)
        current_context->state.bans =
            is_in_force ? current_context->state.bans | ban : current_context->state.bans & ~ban;
}

void gpu_see_buffer_binding(uint32_t target) {
    if (current_context && target == GL_QUERY_BUFFER)
        current_context->state.may_have_query_buffer = true;
}

// A context is mostly released to be destroyed, and then this is the last chance to read its
// times. A program that releases it in every frame is not made to wait more than once.
void gpu_leave_context(uint64_t next_handle) {
    if (current_context && current_context != find_context(next_handle))
        collect(current_context, !next_handle && (current_context->state.swaps > 1 ||
                                                  !current_context->state.releases++));
}

static void free_if_destroyed(uint32_t index) {
    __atomic_compare_exchange_n(&handles[index], &(uint64_t){DESTROYED}, 0, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_RELAXED);
}

static void let_go(void) {
    if (!current_context)
        return;
    uint32_t index = current_context->state.index;
    __atomic_store_n(&current_context->state.is_current, false, __ATOMIC_SEQ_CST);
    free_if_destroyed(index);
    current_context = NULL;
}

void gpu_enter_context(uint64_t handle, uint64_t display) {
    struct gpu_context *context = find_context(handle);
    if (context && context == current_context)
        return;
    let_go();
    current_context = context || !handle ? context : add_context(handle, display);
    if (current_context) {
        __atomic_store_n(&current_context->state.is_current, true, __ATOMIC_RELAXED);
        current_context->state.swaps = 0;
        // The recorder may read this thread's records ahead of another's.
        current_context->state.is_calibrated = false;
    }
}

void gpu_abandon_context(void) {
    collect(current_context, true);
    let_go();
}

// One that is current in another thread lives on there, and keeps its place until it is released.
void gpu_forget_context(uint64_t handle) {
    struct gpu_context *context = find_context(handle);
    if (!context)
        return;
    if (context == current_context)
        let_go();
    uint32_t index = context->state.index;
    __atomic_store_n(&displays[index], 0, __ATOMIC_RELAXED);
    // This and let_go() each store before they look, so at least one of them frees the place.
    __atomic_store_n(&handles[index], DESTROYED, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&context->state.is_current, __ATOMIC_SEQ_CST))
        free_if_destroyed(index);
}

void gpu_destroy_context(uint64_t handle) {
    if (find_context(handle) == current_context)
        collect(current_context, true);
    gpu_forget_context(handle);
}

void gpu_destroy_contexts_of(uint64_t display) {
    for (size_t i = 0; display && i < MOST_CONTEXTS; i++)
        if (__atomic_load_n(&displays[i], __ATOMIC_ACQUIRE) == display)
            gpu_destroy_context(__atomic_load_n(&handles[i], __ATOMIC_ACQUIRE));
}
