#include "analysis/cpu/cpu_profile.h"

#include "analysis/cpu/cpu_time.h"
#include "analysis/numbering.h"
#include "base/numbers.h"

struct gathering {
    struct cpu_profile profile;
    struct map numbers;
};

static struct thread_cpu *account_of(struct gathering *gathering, uint32_t thread) {
    size_t number = number_key(&gathering->numbers, thread);
    ARRAY_EXTEND(&gathering->profile.threads, number + 1);
    gathering->profile.threads.items[number].thread = thread;
    return &gathering->profile.threads.items[number];
}

static void add_time(void *context, const struct cpu_time *time) {
    struct cpu_profile *profile = &((struct gathering *)context)->profile;
    int64_t ns = time->cost.weight;
    if (time->label && ns)
        call_tree_add_label(&profile->calls, time->label, time->cost);
    if (time->source == CPU_NOT_RECORDED) {
        profile->unrecorded_ns = ns;
        return;
    }
    struct thread_cpu *account = account_of(context, time->sample.thread);
    add_capped(&account->total_ns, ns);
    if (time->source == CPU_UNSAMPLED_KERNEL) {
        add_capped(&account->unsampled_ns, ns);
        add_capped(&profile->unsampled_ns, ns);
        return;
    }
    call_tree_add(&profile->calls, time->sample.stack, time->cost);
    cost_add(&account->sampled, time->cost);
    add_capped(&account->kernel_ns, time->sample.in_kernel ? ns : 0);
    profile->samples++;
    profile->complete_samples += time->sample.complete != 0;
}

static int compare_threads(const void *first, const void *second) {
    const struct thread_cpu *a = first, *b = second;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                      : COMPARE(a->thread, b->thread);
}

struct cpu_profile cpu_profile_compute(struct trace *trace, const struct trace_filter *filter) {
    struct gathering gathering = {.profile.calls.trace = trace};
    cpu_time_walk(trace, filter, add_time, &gathering);
    map_free(&gathering.numbers);
    struct cpu_profile profile = gathering.profile;
    call_tree_finish(&profile.calls);
    ARRAY_SORT(&profile.threads, compare_threads);
    return profile;
}

void cpu_profile_free(struct cpu_profile *profile) {
    call_tree_free(&profile->calls);
    ARRAY_FREE(&profile->threads);
}
