#include "record/etw/translator.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/utf16.h"
#include "record/etw/matcher.h"
#include "record/etw/sequencer.h"
#include "record/sampling/waits.h"
#include "record/tasks/observed_threads.h"

#define LOSS_INTERVAL_NS (100 * NS_PER_MS)
// A virtual machine may have no profiling interrupt, and says nothing of it.
enum { PERIODS_THAT_NEED_A_SAMPLE = 100 };

struct process_state {
    struct address_space space;
    uint32_t references; // its threads, and one until it ends
};

struct thread_state {
    struct task_id task;
    uint32_t id;
    struct process_state *process;
    struct etw_causes causes;
};

struct etw_translator {
    struct etw_setup setup;
    struct etw_sequencer sequencer;
    struct etw_matcher matcher;
    struct waits waits;
    struct map processes_by_pid, threads_by_tid, running_tids_by_cpu;
    int64_t now_ns, losses_written_ns;
    uint64_t lost_records, late_records;
    bool has_samples;
};

static int64_t trace_time(const struct etw_translator *translator, uint64_t ticks) {
    __int128 ns = (__int128)ticks * NS_PER_S / translator->setup.ticks_per_second -
                  translator->setup.sampling.origin_ns;
    return ns < 0 ? 0 : ns > INT64_MAX / 2 ? INT64_MAX / 2 : (int64_t)ns;
}

static struct thread_state *thread_of(const struct etw_translator *translator, uint32_t tid) {
    return map_get_pointer(&translator->threads_by_tid, tid);
}

static struct thread_state *running_on(const struct etw_translator *translator, uint32_t cpu) {
    return thread_of(translator, (uint32_t)map_get(&translator->running_tids_by_cpu, cpu));
}

static void release_process(struct process_state *process) {
    if (process && --process->references == 0) {
        address_space_clear(&process->space);
        free(process);
    }
}

static void end_process(struct etw_translator *translator, uint32_t pid) {
    release_process((void *)(uintptr_t)map_remove(&translator->processes_by_pid, pid));
}

static void start_process(struct etw_translator *translator, uint32_t pid) {
    struct process_state *process = memory_zeroed(1, sizeof *process);
    process->references = 1;
    map_put(&translator->processes_by_pid, pid, (uintptr_t)process);
}

static void take_process_start(struct etw_translator *translator, const struct etw_event *event) {
    end_process(translator, event->pid); // if the end of its pid's last owner was lost
    if (map_get(&translator->processes_by_pid, event->parent_pid))
        start_process(translator, event->pid);
}

static void free_thread(struct etw_translator *translator, struct thread_state *thread) {
    etw_matcher_give_up(&translator->matcher, &thread->causes, true);
    release_process(thread->process);
    free(thread);
}

static void end_thread(struct etw_translator *translator, uint32_t tid) {
    struct thread_state *thread = (void *)(uintptr_t)map_remove(&translator->threads_by_tid, tid);
    if (!thread)
        return;
    waits_thread_exited(&translator->waits, tid, translator->now_ns);
    observed_thread_ended(translator->setup.sampling.tasks, thread->id, translator->now_ns);
    free_thread(translator, thread);
}

static void take_name(struct etw_translator *translator, const struct etw_event *event) {
    const struct thread_state *thread = thread_of(translator, event->tid);
    if (!thread || !event->text_units)
        return;
    char *name = utf16_to_utf8(event->text, event->text_units);
    observed_thread_named(translator->setup.sampling.tasks, thread->id, name, translator->now_ns);
    free(name);
}

static void take_thread_start(struct etw_translator *translator, const struct etw_event *event) {
    end_thread(translator, event->tid);
    struct process_state *process = map_get_pointer(&translator->processes_by_pid, event->pid);
    if (!process || !event->tid)
        return;
    struct task_id task = {event->pid, event->tid};
    struct thread_state *thread = memory_zeroed(1, sizeof *thread);
    *thread = (struct thread_state){
        .task = task,
        .id = observed_thread_started(translator->setup.sampling.tasks, task, translator->now_ns),
        .process = process,
        .causes.space = &process->space};
    process->references++;
    map_put(&translator->threads_by_tid, task.tid, (uintptr_t)thread);
    waits_thread_created(&translator->waits, task, 0, translator->now_ns);
    take_name(translator, event);
}

static void write_load(struct etw_translator *translator, const struct code_mapping *mapping,
                       uint32_t cpu) {
    const struct thread_state *loader = running_on(translator, cpu);
    if (!loader || loader->task.pid != mapping->pid)
        return;
    char *path = code_mapping_module_path(mapping);
    trace_writer_add(translator->setup.sampling.writer, TRACE_LOADS,
                     &(struct trace_load){translator->now_ns, loader->id, path});
    free(path);
}

static void take_image(struct etw_translator *translator, const struct etw_event *event,
                       uint32_t cpu) {
    struct process_state *process = map_get_pointer(&translator->processes_by_pid, event->pid);
    if (!process)
        return;
    // Whatever runs at the place of an unloaded image is generated code, which has no path.
    struct code_mapping mapping = {.pid = event->pid,
                                   .start = event->address,
                                   .end = event->address + event->size,
                                   .path = ""};
    char *path = NULL;
    if (event->kind == ETW_IMAGE_LOAD) {
        char *nt_path = utf16_to_utf8(event->text, event->text_units);
        mapping.path = path = translator->setup.find_image(nt_path, &mapping);
        write_load(translator, &mapping, cpu);
        free(nt_path);
    }
    address_space_map(&process->space, stacks_modules(translator->matcher.stacks), &mapping);
    free(path);
}

static void take_sample(struct etw_translator *translator, const struct etw_event *event,
                        const struct etw_record *record) {
    struct thread_state *thread = thread_of(translator, event->tid);
    translator->has_samples = true;
    if (!thread)
        return;
    struct trace_sample row = {.time_ns = translator->now_ns,
                               .thread = thread->id,
                               .in_kernel = etw_is_kernel_address(event->address),
                               .weight_ns = translator->setup.period_ns,
                               .cpu_plus_1 = record->cpu + 1};
    etw_matcher_sampled(&translator->matcher, &thread->causes, record->ticks, event->address, &row);
}

static void take_switch(struct etw_translator *translator, const struct etw_event *event,
                        const struct etw_record *record) {
    struct waits *waits = &translator->waits;
    const struct thread_state *old = thread_of(translator, event->old_tid);
    if (old) {
        waits_switching(waits, old->task, old->task.tid, (struct unwound_stack){0});
        waits_switched_out(waits, old->task, event->preempted, translator->now_ns);
    }
    struct thread_state *thread = thread_of(translator, event->tid);
    if (!thread) {
        map_remove(&translator->running_tids_by_cpu, record->cpu);
        return;
    }
    map_put(&translator->running_tids_by_cpu, record->cpu, event->tid);
    struct switched_wait wait;
    bool has_ended = waits_take_ended(waits, thread->task, record->cpu, translator->now_ns, &wait);
    wait.row.thread = thread->id;
    if (translator->setup.sampling.waits)
        etw_matcher_switched_in(&translator->matcher, &thread->causes, record->ticks,
                                has_ended ? &wait : NULL);
    else if (has_ended)
        switched_wait_write(&wait, waits->writer);
}

static void take_wakeup(struct etw_translator *translator, const struct etw_event *event,
                        uint32_t cpu) {
    const struct thread_state *waker = event->by_interrupt ? NULL : running_on(translator, cpu);
    if (thread_of(translator, event->tid))
        waits_woken(&translator->waits, event->tid, waker ? &waker->task : NULL,
                    translator->now_ns);
}

static void take_stack(struct etw_translator *translator, const struct etw_event *event) {
    struct thread_state *thread = thread_of(translator, event->tid);
    if (thread)
        etw_matcher_take_stack(&translator->matcher, &thread->causes, event);
}

static void bound_held_rows(struct etw_translator *translator) {
    if (translator->matcher.held_bytes <= translator->setup.most_held_bytes)
        return;
    MAP_EACH (entry, &translator->threads_by_tid)
        etw_matcher_give_up(&translator->matcher,
                            &((struct thread_state *)(uintptr_t)entry->value)->causes, false);
}

static void write_losses(struct etw_translator *translator) {
    const struct {
        uint64_t *count;
        const char *kind;
    } losses[] = {
        {&translator->lost_records, "kernel records"},
        {&translator->late_records, "late kernel records"},
        {&translator->matcher.lost_sample_stacks, "sample stacks"},
        {&translator->matcher.lost_wait_stacks, "wait stacks"},
        {&translator->matcher.unmatched_stacks, "unmatched stacks"},
    };
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        struct trace_loss row = {translator->now_ns, 0, *losses[i].count, losses[i].kind};
        if (row.count)
            trace_writer_add(translator->setup.sampling.writer, TRACE_LOSSES, &row);
        *losses[i].count = 0;
    }
    translator->losses_written_ns = translator->now_ns;
}

static void take_event(struct etw_translator *translator, const struct etw_event *event,
                       const struct etw_record *record) {
    switch (event->kind) {
    case ETW_PROCESS_START:
        take_process_start(translator, event);
        break;
    case ETW_PROCESS_END:
        end_process(translator, event->pid);
        break;
    case ETW_THREAD_START:
        take_thread_start(translator, event);
        break;
    case ETW_THREAD_END:
        end_thread(translator, event->tid);
        break;
    case ETW_THREAD_NAME:
        take_name(translator, event);
        break;
    case ETW_IMAGE_LOAD:
    case ETW_IMAGE_UNLOAD:
        take_image(translator, event, record->cpu);
        break;
    case ETW_SAMPLE:
        take_sample(translator, event, record);
        break;
    case ETW_SWITCH:
        take_switch(translator, event, record);
        break;
    case ETW_WAKEUP:
        take_wakeup(translator, event, record->cpu);
        break;
    case ETW_STACK:
        take_stack(translator, event);
        break;
    case ETW_OTHER:
    case ETW_DAMAGED:
        translator->lost_records++;
    }
}

static void take_in_order(void *context, const struct etw_record *record, enum etw_timing timing) {
    struct etw_translator *translator = context;
    struct etw_event event = etw_decode(record);
    // Late records of processes, threads and images are still needed for all that follows.
    bool is_of_a_moment = event.kind == ETW_SAMPLE || event.kind == ETW_SWITCH ||
                          event.kind == ETW_WAKEUP || event.kind == ETW_STACK;
    // It may be another program's, or the record of its thread's start may be on its way.
    bool is_unplaced =
        timing == ETW_HURRIED && event.kind == ETW_SAMPLE && !thread_of(translator, event.tid);
    if ((timing == ETW_LATE && is_of_a_moment) || is_unplaced) {
        translator->late_records++;
        return;
    }
    translator->now_ns = max_i64(translator->now_ns, trace_time(translator, record->ticks));
    take_event(translator, &event, record);
    bound_held_rows(translator);
    if (translator->now_ns - translator->losses_written_ns > LOSS_INTERVAL_NS)
        write_losses(translator);
}

struct etw_translator *etw_translator_create(const struct etw_setup *setup) {
    struct etw_translator *translator = memory_zeroed(1, sizeof *translator);
    const struct sampler_options *sampling = &setup->sampling;
    *translator =
        (struct etw_translator){.setup = *setup,
                                .sequencer = {.ticks_per_second = setup->ticks_per_second,
                                              .cpu_count = setup->cpu_count,
                                              .most_bytes = setup->most_held_bytes,
                                              .take = take_in_order,
                                              .context = translator},
                                .matcher = {.writer = sampling->writer, .stacks = sampling->stacks},
                                .waits = {.writer = sampling->writer, .tasks = sampling->tasks}};
    start_process(translator, sampling->pid);
    return translator;
}

void etw_translator_take(struct etw_translator *translator, const struct etw_record *record) {
    if (etw_decode(record).kind != ETW_OTHER)
        etw_sequencer_add(&translator->sequencer, record);
}

void etw_translator_lost(struct etw_translator *translator, uint64_t count) {
    translator->lost_records += count;
}

void etw_translator_write_open(const struct etw_translator *translator,
                               struct trace_writer *writer) {
    waits_write_open(&translator->waits, writer, translator->now_ns);
}

void etw_translator_finish(struct etw_translator *translator) {
    etw_sequencer_finish(&translator->sequencer);
    MAP_EACH (entry, &translator->threads_by_tid)
        free_thread(translator, (void *)(uintptr_t)entry->value);
    MAP_EACH (entry, &translator->processes_by_pid)
        release_process((void *)(uintptr_t)entry->value);
    write_losses(translator);
    if (!translator->has_samples &&
        translator->waits.running_ns > PERIODS_THAT_NEED_A_SAMPLE * translator->setup.period_ns)
        trace_writer_note(translator->setup.sampling.writer,
                          "the kernel logger took no samples: record without --etw to get them");
    waits_finish(&translator->waits, translator->now_ns);
    map_free(&translator->threads_by_tid);
    map_free(&translator->processes_by_pid);
    map_free(&translator->running_tids_by_cpu);
    free(translator);
}
