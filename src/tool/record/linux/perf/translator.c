#include "record/linux/perf/translator.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "record/linux/perf/inspection.h"
#include "record/linux/perf/pacers.h"
#include "record/linux/perf/records.h"
#include "record/linux/perf/running_time.h"
#include "record/linux/perf/settings.h"
#include "record/linux/procfs.h"
#include "record/linux/stacks/stack_copy.h"
#include "record/sampling/sampled_time.h"
#include "record/sampling/waits.h"

#include <time.h>

struct translator {
    struct sampler_options options;
    struct event_plan plan;
    int64_t reached_ns;
    struct waits waits;
    int64_t brief_threads_ns; // the running time of those that ran for less than a period
    struct live_processes processes;
    struct copy_unwinder *unwinder;
    struct running_time *running_time;
    struct script_stacks *scripts;
    struct pacers pacers;
    struct counters *counters;
};

// A record, with what all kinds have in common.
struct entry {
    const struct perf_event_header *record;
    struct task_id task;
    int64_t time_ns;
    struct ring *ring;
};

static int64_t trace_time(const struct translator *translator, uint64_t time) {
    return max_i64((int64_t)time - translator->options.origin_ns, 0);
}

struct translator *translator_create(const struct sampler_options *options,
                                     const struct events *events, struct counters *counters) {
    struct translator *translator = memory_zeroed(1, sizeof *translator);
    translator->counters = counters;
    translator->options = *options;
    translator->plan = events->plan;
    translator->scripts = sampled_time_scripts(options->sampled);
    translator->pacers = (struct pacers){translator->scripts, events->plan.period_ns, {0}};
    translator->waits = (struct waits){
        .writer = options->writer, .tasks = options->tasks, .scripts = translator->scripts};
    translator->processes.modules = stacks_modules(options->stacks);
    translator->unwinder = copy_unwinder_create(options->stacks, options->calls);
    translator->running_time = running_time_create(options, &events->plan, events->cpu_count);
    return translator;
}

// Their time is counted, but not where in them it went.
static void note_brief_threads(const struct translator *translator) {
    enum { NOTABLE_PERIODS = 10, NOTABLE_SHARE = 10 };
    int64_t brief_ns = translator->brief_threads_ns;
    if (!translator->plan.is_cpu_wide && !*translator->plan.named->sampled.name &&
        brief_ns > NOTABLE_PERIODS * translator->plan.period_ns &&
        brief_ns > translator->waits.running_ns / NOTABLE_SHARE)
        trace_writer_note(translator->options.writer,
                          "%s of CPU time went to threads too brief to be sampled reliably: "
                          "raise --sample",
                          format_duration(brief_ns).text);
}

size_t translator_thread_count(const struct translator *translator) {
    return translator->waits.threads_by_tid.count;
}

void translator_write_open(const struct translator *translator, struct trace_writer *writer) {
    waits_write_open(&translator->waits, writer, translator->reached_ns);
}

void translator_finish(struct translator *translator) {
    note_brief_threads(translator);
    pacers_free(&translator->pacers);
    waits_finish(&translator->waits, translator->reached_ns);
    running_time_finish(translator->running_time, translator->reached_ns);
    copy_unwinder_destroy(translator->unwinder);
    live_processes_free(&translator->processes);
    free(translator);
}

static struct unwound_stack unwind(struct translator *translator, const struct entry *entry,
                                   uint32_t *kernel_tid) {
    struct stack_copy copy = entry->ring->kind == RING_COUNTS
                                 ? record_parse_place(entry->ring, entry->record)
                                 : record_parse_stack(entry->ring, entry->record, kernel_tid);
    const struct address_space *space =
        live_processes_space(&translator->processes, entry->task.pid);
    copy.tid = entry->task.tid;
    copy.time = record_origin(entry->record)->time;
    struct unwound_stack stack = copy_unwinder_run(translator->unwinder, space, &copy);
    stack.complete |= translator->plan.is_cpu_wide && !copy.has_registers; // a kernel thread's
    return stack;
}

static void take_wait_stack(struct translator *translator, const struct entry *entry) {
    uint32_t kernel_tid = 0;
    struct unwound_stack stack =
        unwind(translator, entry, translator->plan.has_tracepoints ? &kernel_tid : NULL);
    waits_switching(&translator->waits, entry->task, kernel_tid, stack);
}

static void take_wakeup(struct translator *translator, const struct entry *entry) {
    struct wakeup wakeup =
        record_parse_wakeup(entry->record, translator->plan.tracepoints.woken_offset);
    waits_woken(&translator->waits, wakeup.kernel_tid, wakeup.by_interrupt ? NULL : &entry->task,
                entry->time_ns);
}

static void weigh(const struct translator *translator, const struct ring *ring,
                  const struct perf_event_header *record, struct trace_sample *row) {
    row->event = ring->site;
    if (ring->site)
        row->event_count =
            counters_weigh(translator->counters, ring, record_parse_period(ring, record));
    else
        row->weight_ns = translator->plan.period_ns;
}

static void take_count(struct translator *translator, const struct entry *entry) {
    struct trace_event_count row = {
        entry->time_ns, tasks_thread_at(translator->options.tasks, entry->task, entry->time_ns),
        entry->ring->site, unwind(translator, entry, NULL).id,
        counters_weigh(translator->counters, entry->ring,
                       record_parse_period(entry->ring, entry->record))};
    trace_writer_add(translator->options.writer, TRACE_EVENT_COUNTS, &row);
}

static void take_sample(struct translator *translator, const struct entry *entry) {
    struct unwound_stack stack = unwind(translator, entry, NULL);
    struct trace_sample row = {
        .time_ns = entry->time_ns,
        .thread = tasks_thread_at(translator->options.tasks, entry->task, entry->time_ns),
        .stack = stack.id,
        .complete = stack.complete,
        .in_kernel =
            (entry->record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
        .cpu_plus_1 = entry->ring->cpu + 1};
    weigh(translator, entry->ring, entry->record, &row);
    sampled_time_add(translator->options.sampled, &row);
    if (script_stacks_are_in_use(translator->scripts))
        pacers_see_sample(&translator->pacers, entry->task, &row);
    running_time_sampled(translator->running_time, entry->ring->cpu_index, entry->task, &row);
}

static void take_fault(struct translator *translator, const struct entry *entry) {
    struct trace_page_fault row = {
        entry->time_ns, tasks_thread_at(translator->options.tasks, entry->task, entry->time_ns),
        unwind(translator, entry, NULL).id, plan_fault_period(&translator->plan)};
    trace_writer_add(translator->options.writer, TRACE_PAGE_FAULTS, &row);
}

static void take_mapping(struct translator *translator, const struct entry *entry) {
    struct code_mapping mapping = record_parse_mapping(entry->record);
    mapping.age_ns = trace_time(translator, perf_clock_ns()) - entry->time_ns;
    live_processes_mapped(&translator->processes, &mapping);
    struct trace_load row = {entry->time_ns, 0, mapping.path};
    if (mapping.path[0] == '/' && mapping.path[1] != '/') {
        row.thread = tasks_thread_at(translator->options.tasks, entry->task, entry->time_ns);
        trace_writer_add(translator->options.writer, TRACE_LOADS, &row);
    }
}

static void end_script_thread(struct translator *translator, struct task_id task, int64_t time_ns) {
    if (!script_stacks_are_in_use(translator->scripts))
        return;
    pacers_forget(&translator->pacers, task.tid);
    script_stacks_end_thread(translator->scripts,
                             tasks_thread_at(translator->options.tasks, task, time_ns), time_ns);
}

static void take_name(struct translator *translator, const struct entry *entry) {
    const struct comm_record *record = (const void *)entry->record;
    struct task_id task = {record->pid, record->tid};
    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
        tasks_renamed(translator->options.tasks, task, record->name, entry->time_ns);
        return;
    }
    end_script_thread(translator, task, entry->time_ns - 1);
    live_processes_execed(&translator->processes, task.pid);
    tasks_execed(translator->options.tasks, task.pid, record->name, entry->time_ns);
    // No switch announces the first program, nor the tid that a thread takes over at exec.
    counters_switched_in(translator->counters, task, entry->ring->cpu, entry->time_ns);
    waits_thread_execed(&translator->waits, task, entry->ring->cpu, entry->time_ns);
    copy_unwinder_forget(translator->unwinder, task.tid);
    running_time_execed(translator->running_time, entry->ring->cpu_index, task, entry->time_ns);
}

static void take_fork(struct translator *translator, const struct entry *entry) {
    const struct task_record *record = (const void *)entry->record;
    struct task_id parent = {record->parent_pid, record->parent_tid},
                   child = {record->pid, record->tid};
    live_processes_forked(&translator->processes, record->parent_pid, record->pid);
    tasks_forked(translator->options.tasks, parent, child, entry->time_ns);
    waits_thread_created(&translator->waits, child,
                         tasks_thread_at(translator->options.tasks, parent, entry->time_ns),
                         entry->time_ns);
    running_time_created(translator->running_time, parent, child, entry->time_ns);
}

static void take_exit(struct translator *translator, const struct entry *entry) {
    const struct task_record *record = (const void *)entry->record;
    struct task_id task = {record->pid, record->tid};
    running_time_exited(translator->running_time, entry->ring->cpu_index, task, entry->time_ns);
    int64_t running_ns = waits_thread_exited(&translator->waits, task.tid, entry->time_ns);
    if (running_ns < translator->plan.period_ns)
        translator->brief_threads_ns += running_ns;
    copy_unwinder_forget(translator->unwinder, task.tid);
    end_script_thread(translator, task, entry->time_ns);
    counters_exited(translator->counters, task.tid);
    live_processes_thread_exited(&translator->processes, task.pid);
    tasks_exited(translator->options.tasks, task, entry->time_ns);
}

static void take_switch_out(struct translator *translator, const struct entry *entry) {
    waits_switched_out(&translator->waits, entry->task,
                       entry->record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, entry->time_ns);
    counters_switched_out(translator->counters, entry->task, entry->time_ns);
    running_time_switched_out(translator->running_time, entry->ring->cpu_index, entry->time_ns);
}

static void take_switch_in(struct translator *translator, const struct entry *entry) {
    counters_switched_in(translator->counters, entry->task, entry->ring->cpu, entry->time_ns);
    waits_switched_in(&translator->waits, entry->task, entry->ring->cpu, entry->time_ns);
    running_time_switched_in(translator->running_time, entry->ring->cpu_index, entry->task,
                             entry->time_ns);
}

static void take_loss(struct translator *translator, const struct entry *entry) {
    const struct lost_record *record = (const void *)entry->record;
    entry->ring->reported_lost += record->count;
    translator_lost(translator, entry->ring, record->count, record_origin(entry->record)->time);
}

// The kernel found sampling too costly, and pauses it until its next tick.
static void take_throttle(struct translator *translator, const struct entry *entry) {
    struct trace_loss row = {.time_ns = entry->time_ns, .count = 1, .kind = "sampling pauses"};
    trace_writer_add(translator->options.writer, TRACE_LOSSES, &row);
}

static struct inspector inspector_of(struct translator *translator) {
    return (struct inspector){&translator->options, &translator->waits, &translator->processes,
                              translator->unwinder};
}

void translator_inspect_blocked(struct translator *translator, struct site_source sites) {
    struct inspector inspector = inspector_of(translator);
    inspector_look_at_all(&inspector, sites);
}

void translator_found_thread(struct translator *translator, struct task_id task, int64_t time_ns) {
    char name[TASK_NAME_BYTES];
    if (!task_name(task, name))
        return;
    tasks_renamed(translator->options.tasks, task, name, time_ns);
    if (!procfs_is_runnable(task)) {
        struct inspector inspector = inspector_of(translator);
        waits_switching(&translator->waits, task, 0, inspector_take_stack(&inspector, task));
        waits_switched_out(&translator->waits, task, false, time_ns);
    }
    if (task.tid == task.pid) // its files may be out of reach by the first sample
        live_processes_space(&translator->processes, task.pid);
    else
        live_processes_forked(&translator->processes, task.pid, task.pid);
}

void translator_take(struct translator *translator, struct ring *ring,
                     const struct perf_event_header *record) {
    const struct record_origin *origin = record_origin(record);
    struct entry entry = {
        record, {origin->pid, origin->tid}, trace_time(translator, origin->time), ring};
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        if (ring->kind == RING_SAMPLES)
            take_sample(translator, &entry);
        else if (ring->kind == RING_WAIT_STACKS)
            take_wait_stack(translator, &entry);
        else if (ring->kind == RING_FAULTS)
            take_fault(translator, &entry);
        else if (ring->kind == RING_COUNTS)
            take_count(translator, &entry);
        else
            take_wakeup(translator, &entry);
        break;
    case PERF_RECORD_MMAP2:
        take_mapping(translator, &entry);
        break;
    case PERF_RECORD_COMM:
        take_name(translator, &entry);
        break;
    case PERF_RECORD_FORK:
        take_fork(translator, &entry);
        break;
    case PERF_RECORD_EXIT:
        take_exit(translator, &entry);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
            take_switch_out(translator, &entry);
        else
            take_switch_in(translator, &entry);
        break;
    case PERF_RECORD_LOST:
        take_loss(translator, &entry);
        break;
    case PERF_RECORD_THROTTLE:
        take_throttle(translator, &entry);
        break;
    default:
        break;
    }
}

void translator_take_late_sample(struct translator *translator, const struct ring *ring,
                                 const struct perf_event_header *record) {
    const struct record_origin *origin = record_origin(record);
    int64_t time_ns = trace_time(translator, origin->time);
    struct stack_copy copy = record_parse_stack(ring, record, NULL);
    copy.has_registers = false; // its memory is gone
    struct address_space none = {0};
    struct trace_sample row = {.time_ns = time_ns,
                               .thread = tasks_thread_at(translator->options.tasks,
                                                         (struct task_id){origin->pid, origin->tid},
                                                         time_ns),
                               .stack = copy_unwinder_run(translator->unwinder, &none, &copy).id,
                               .complete = true,
                               .in_kernel = true,
                               .cpu_plus_1 = ring->cpu + 1};
    weigh(translator, ring, record, &row);
    sampled_time_add(translator->options.sampled, &row);
}

void translator_reached(struct translator *translator, uint64_t time) {
    translator->reached_ns = trace_time(translator, time);
    running_time_settle(translator->running_time, translator->reached_ns);
    script_stacks_release(translator->scripts, translator->reached_ns);
}

void translator_overrun(struct translator *translator, const struct ring *ring, uint64_t time) {
    if (ring->kind != RING_COUNTS)
        running_time_distrust(translator->running_time, ring->cpu_index,
                              trace_time(translator, time));
}

void translator_lost(struct translator *translator, const struct ring *ring, uint64_t count,
                     uint64_t time) {
    static const char *const kinds[RING_KINDS] = {[RING_TASKS] = "scheduler records",
                                                  [RING_SAMPLES] = "samples",
                                                  [RING_WAIT_STACKS] = "wait stacks",
                                                  [RING_FAULTS] = "page faults",
                                                  [RING_COUNTS] = "samples of counters"};
    if (!count)
        return;
    struct trace_loss row = {
        .time_ns = trace_time(translator, time), .count = count, .kind = kinds[ring->kind]};
    trace_writer_add(translator->options.writer, TRACE_LOSSES, &row);
    if (ring->kind == RING_TASKS)
        live_processes_missed_records(&translator->processes);
}
