#include "analysis/cpu/cpu_profile.h"

#include "analysis/numbering.h"
#include "base/numbers.h"
#include "trace/cpu_remainder.h"

static struct thread_cpu *account_of(struct cpu_profile *profile, struct map *numbers,
                                     uint32_t thread) {
    size_t number = number_key(numbers, thread);
    ARRAY_EXTEND(&profile->threads, number + 1);
    profile->threads.items[number].thread = thread;
    return &profile->threads.items[number];
}

static void add_samples(struct cpu_profile *profile, struct map *numbers, struct trace *trace,
                        const struct trace_filter *filter) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));) {
        struct cost cost = {sample->weight_ns, 1};
        call_tree_add(&profile->calls, sample->stack, cost);
        struct thread_cpu *account = account_of(profile, numbers, sample->thread);
        cost_add(&account->sampled, cost);
        add_capped(&account->total_ns, cost.weight);
        add_capped(&account->kernel_ns, sample->in_kernel ? cost.weight : 0);
        profile->samples++;
        profile->complete_samples += sample->complete != 0;
    }
    trace_rows_close(rows);
}

static void add_unsampled_time(struct cpu_profile *profile, struct map *numbers,
                               struct trace *trace, const struct trace_filter *filter) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_UNSAMPLED_TIME, filter);
    for (const struct trace_unsampled_time *row; (row = trace_rows_next(rows));) {
        struct thread_cpu *account = account_of(profile, numbers, row->thread);
        add_capped(&account->unsampled_ns, row->kernel_ns);
        add_capped(&account->total_ns, row->kernel_ns);
        add_capped(&profile->unsampled_ns, row->kernel_ns);
    }
    trace_rows_close(rows);
    if (profile->unsampled_ns)
        call_tree_add_label(&profile->calls, "[kernel, not sampled]",
                            (struct cost){profile->unsampled_ns, 0});
}

static int compare_threads(const void *first, const void *second) {
    const struct thread_cpu *a = first, *b = second;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                      : COMPARE(a->thread, b->thread);
}

struct cpu_profile cpu_profile_compute(struct trace *trace, const struct trace_filter *filter) {
    struct cpu_profile profile = {.calls.trace = trace};
    struct map numbers = {0};
    add_samples(&profile, &numbers, trace, filter);
    add_unsampled_time(&profile, &numbers, trace, filter);
    map_free(&numbers);
    int64_t accounted_ns = 0;
    ARRAY_EACH (thread, &profile.threads)
        add_capped(&accounted_ns, thread->total_ns);
    if ((profile.unrecorded_ns = cpu_remainder_ns(trace, filter, accounted_ns)))
        call_tree_add_label(&profile.calls, CPU_REMAINDER_LABEL,
                            (struct cost){profile.unrecorded_ns, 0});
    call_tree_finish(&profile.calls);
    ARRAY_SORT(&profile.threads, compare_threads);
    return profile;
}

void cpu_profile_free(struct cpu_profile *profile) {
    call_tree_free(&profile->calls);
    ARRAY_FREE(&profile->threads);
}
