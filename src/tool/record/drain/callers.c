#include "base/memory.h"
#include "base/numbers.h"
#include "record/drain/stream.h"
#include "record/drain/thread_calls.h"
#include "record/patcher.h"
#include "record/probe_hit.h"
#include "record/tasks/task_facts.h"
#include "registers.h"
#include "symbols/demangling.h"

struct waiting_hit {
    const struct probe_point *point;
    struct call_event event; // which owns its text
};

struct caller {
    struct thread_calls calls;
    uint32_t streams; // that use it
    ARRAY(struct waiting_hit) hits;
    size_t hits_taken;
    struct task_id task; // of its hits
    int64_t end_ns;
};

static struct caller *caller_of(struct stream_context *context, uint32_t thread) {
    struct caller *caller = map_get_pointer(&context->callers.by_thread, thread);
    if (!caller) {
        caller = memory_zeroed(1, sizeof *caller);
        caller->calls = (struct thread_calls){.writer = context->writer, .thread = thread};
        map_put(&context->callers.by_thread, thread, (uintptr_t)caller);
    }
    return caller;
}

struct thread_calls *callers_adopt(struct stream_context *context, uint32_t thread) {
    pthread_mutex_lock(&context->callers.lock);
    struct caller *caller = caller_of(context, thread);
    caller->streams++;
    pthread_mutex_unlock(&context->callers.lock);
    return &caller->calls;
}

static uint32_t site_of(struct stream_context *context, const struct probe_point *point) {
    uint32_t site = (uint32_t)map_get(&context->callers.sites, point->number);
    if (!site && point->kind != POINT_EXIT) {
        char *name = symbol_demangled(point->symbol);
        site = site_table_add(&context->sites,
                              &(struct trace_site){.name = name, .function = point->signature});
        map_put(&context->callers.sites, point->number, site);
        free(name);
    }
    return site;
}

// Its frame is where the hooks would have it, and its wire id one that they do not reach.
static void keep_hit(void *argument, const struct probe_hit *hit) {
    struct stream_context *context = argument;
    const struct probe_point *point = hit->point;
    int64_t time_ns = max_i64((int64_t)hit->clock_ns - context->clock->origin_ns, 0);
    union wire_call about = {.site = WIRE_SITE_WORDS - point->number};
    if (point->kind == POINT_MARK) {
        about.frame = wire_mark_frame(hit->stack_pointer);
    } else {
        about.frame = hit->stack_pointer / sizeof(uint64_t) - ARCH_HAS_LINK_REGISTER;
        about.is_tail_call =
            wire_landing_return(&context->shared->memory->calls, hit->return_address) != 0;
    }
    struct caller *caller = caller_of(context, tasks_thread_at(context->tasks, hit->task, time_ns));
    caller->task = hit->task;
    ARRAY_PUSH(&caller->hits,
               (struct waiting_hit){
                   point, {about, site_of(context, point), time_ns, string_copy(hit->packed)}});
}

static void apply(struct stream_context *context, struct thread_calls *calls,
                  const struct waiting_hit *hit) {
    const struct probe_point *point = hit->point;
    if (point->kind == POINT_EXIT) {
        thread_calls_return(calls, &hit->event);
        return;
    }
    if (point->is_reentered && calls->open.count &&
        ARRAY_LAST(&calls->open)->about.word == hit->event.about.word)
        return;
    if (point->frame_name)
        trace_writer_add(
            context->writer, TRACE_FRAME_MARKS,
            &(struct trace_frame_mark){hit->event.time_ns, calls->thread,
                                       site_table_named(&context->sites, 0, point->frame_name),
                                       TRACE_STEP_BETWEEN});
    if (!(point->kind == POINT_ENTRY
              ? thread_calls_begin(calls, &hit->event)
              : thread_calls_mark(calls, &hit->event, point->signature, point->step,
                                  point->span ? site_table_named(&context->sites, 0, point->span)
                                              : 0)))
        context->callers.dropped++;
}

static void apply_until(struct stream_context *context, struct caller *caller, int64_t time_ns) {
    for (; caller->hits_taken < caller->hits.count &&
           caller->hits.items[caller->hits_taken].event.time_ns <= time_ns;
         caller->hits_taken++) {
        apply(context, &caller->calls, &caller->hits.items[caller->hits_taken]);
        free((char *)caller->hits.items[caller->hits_taken].event.packed);
    }
}

// A hit that came before a record is in the kernel's ring by the time that the record is read.
void callers_catch_up(struct stream_context *context, struct thread_calls *calls, int64_t time_ns) {
    if (!patcher_may_have_hits(context->patcher))
        return;
    pthread_mutex_lock(&context->callers.lock);
    patcher_take_hits(context->patcher, keep_hit, context, false);
    apply_until(context, (struct caller *)calls, time_ns);
    pthread_mutex_unlock(&context->callers.lock);
}

uint32_t callers_span_site(struct stream_context *context, uint32_t wire_id) {
    union site_copy copy;
    struct trace_site site;
    return site_table_read(&context->sites, wire_id, &copy, &site)
               ? site_table_named(&context->sites, 0, site.name)
               : 0;
}

static void close_caller(struct stream_context *context, struct caller *caller, int64_t end_ns) {
    apply_until(context, caller, INT64_MAX);
    thread_calls_write_open(&caller->calls, context->writer,
                            max_i64(end_ns, caller->calls.time_ns));
    map_remove(&context->callers.by_thread, caller->calls.thread);
    thread_calls_free(&caller->calls);
    ARRAY_FREE(&caller->hits);
    free(caller);
}

void callers_close(struct stream_context *context, struct thread_calls *calls, int64_t end_ns) {
    callers_catch_up(context, calls, INT64_MAX);
    if (!--((struct caller *)calls)->streams)
        close_caller(context, (struct caller *)calls, end_ns);
}

// Without the kernel's word of its end, a thread is taken to have ended at its last hit.
static bool is_over(struct stream_context *context, struct caller *caller, bool is_last) {
    if (caller->streams || (caller->hits.count && !is_last))
        return false;
    caller->end_ns = 0;
    if (!thread_calls_are_open(&caller->calls) ||
        images_thread_has_ended(context->tasks, caller->calls.thread, &caller->end_ns))
        return true;
    if ((is_last || !context->has_switches) && !task_name(caller->task, (char[TASK_NAME_BYTES]){0}))
        return true;
    caller->end_ns = clock_now_ns(context->clock);
    return is_last;
}

static void close_streamless(struct stream_context *context, bool is_last) {
    ARRAY(struct caller *) over = {0};
    MAP_EACH (entry, &context->callers.by_thread)
        if (is_over(context, (void *)(uintptr_t)entry->value, is_last))
            ARRAY_PUSH(&over, (void *)(uintptr_t)entry->value);
    ARRAY_EACH (caller, &over)
        close_caller(context, *caller, (*caller)->end_ns);
    ARRAY_FREE(&over);
}

uint64_t callers_sweep(struct stream_context *context, int64_t time_ns) {
    if (!patcher_may_have_hits(context->patcher))
        return 0;
    uint64_t lost = patcher_take_hits(context->patcher, keep_hit, context, true);
    MAP_EACH (entry, &context->callers.by_thread) {
        struct caller *caller = (void *)(uintptr_t)entry->value;
        apply_until(context, caller, time_ns);
        ARRAY_REMOVE_FIRST(&caller->hits, caller->hits_taken);
        caller->hits_taken = 0;
    }
    close_streamless(context, false);
    lost += context->callers.dropped;
    context->callers.dropped = 0;
    return lost;
}

void callers_write_open(const struct callers *callers, struct trace_writer *writer,
                        int64_t end_ns) {
    MAP_EACH (entry, &callers->by_thread)
        thread_calls_write_open(&((const struct caller *)(uintptr_t)entry->value)->calls, writer,
                                end_ns);
}

void callers_finish(struct stream_context *context) {
    close_streamless(context, true);
    map_free(&context->callers.by_thread);
    map_free(&context->callers.sites);
}
