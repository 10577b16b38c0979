#include "record/linux/attach/target.h"
#include "record/linux/patching/attach_library.h"
#include "record/linux/patching/job.h"
#include "record/stacks/modules.h"

#include <unistd.h>

static const char *lock_obstacle(const struct job *job) {
    ARRAY_EACH (module, &job->image.modules)
        if (job->areas.choice.locks && module->plan->lock_obstacle)
            return module->plan->lock_obstacle;
    return NULL;
}

static bool has_round(const struct patcher *patcher, uint32_t pid, uint64_t patching) {
    int memory = patching ? target_open_memory(pid) : -1;
    union wire_patch_state state = {0};
    if (memory < 0)
        return false;
    bool is_read = pread(memory, &state, sizeof state,
                         (off_t)(patching + offsetof(struct wire_patching, state))) > 0;
    close(memory);
    return is_read && state.round == patcher->options.recording;
}

// A forked child has what its parent had.
bool patcher_is_done_with(struct patcher *patcher, uint32_t pid, uint64_t *patching) {
    if (has_round(patcher, pid, *patching))
        return true;
    struct job job;
    job_begin(&job, patcher, pid, (struct patch_choice){0}, NULL);
    *patching = attach_library_find(&job.image);
    job_end(&job);
    return has_round(patcher, pid, *patching);
}

static bool was_launched(const struct process_image *image) {
    ARRAY_EACH (module, &image->modules)
        if (strcmp(basename(module->module->path), "libweft-core.so") == 0)
            return true;
    return false;
}

// Another recorder's jumps would lead past a uprobe, or lie beneath it.
static bool may_have_other_jumps(const struct process_image *image) {
    ARRAY_EACH (module, &image->modules)
        if (attach_library_is_any(module->module->path))
            return true;
    return was_launched(image);
}

static void place_uprobes(const struct job *job, bool is_unpatchable) {
    struct prober *prober = &job->patcher->prober;
    if (!job->patcher->options.probes->wire.rule_count ||
        (is_unpatchable && may_have_other_jumps(&job->image)))
        return;
    ARRAY_EACH (module, &job->image.modules)
        uprobes_place(prober->uprobes, job->image.pid, module->file,
                      probe_plan_of(&prober->planner, module), is_unpatchable);
}

static enum patch_outcome write_probes(struct job *job, struct stopped_threads *threads) {
    return running_probes_write_jumps(&job->probes, threads)
               ? PATCH_DONE
               : job_fail(job, PATCH_NOT_NOW, "a thread stays in code that is to be patched");
}

// In a round that has begun.
static void add_probes(struct job *job, struct patch_result *result) {
    if (running_probes_lack_jumps(&job->probes) &&
        job_while_stopped(job, write_probes) != PATCH_DONE)
        result->probe_obstacle = result->error.message;
    else if (job->probes.refused)
        result->probe_obstacle =
            "the heap's hooks, a debugger or another tool has changed their code";
    place_uprobes(job, false);
}

static enum patch_outcome patch(struct job *job, void (*invite)(void *context), void *context) {
    running_probes_plan(&job->probes);
    enum patch_outcome outcome = job_map(job);
    if (outcome != PATCH_DONE)
        return outcome;
    invite(context);
    return job_begin_round(job);
}

void patcher_attach(struct patcher *patcher, uint32_t pid, struct patch_result *result,
                    void (*invite)(void *context), void *context) {
    struct job job;
    struct patch_choice choice = {patcher->options.heap, patcher->options.locks, false};
    bool is_read = job_begin(&job, patcher, pid, choice, &result->error);
    job.round = patcher->options.recording;
    job.areas.patching = attach_library_find(&job.image);
    result->outcome =
        !is_read                   ? job_fail(&job, PATCH_NOT_NOW, "its memory may not be read")
        : was_launched(&job.image) ? job_fail(&job, PATCH_FAILED, "it was started by weft record")
        : !job.image.has_loader    ? job_fail(&job, PATCH_NOT_NOW, "it is linked statically")
        : !job.image.libc
            ? job_fail(&job, PATCH_NOT_NOW, "it has no 64-bit glibc whose file can be read")
            : patch(&job, invite, context);
    result->heap_obstacle = job_heap_obstacle(&job);
    result->lock_obstacle = lock_obstacle(&job);
    result->probe_obstacle = NULL;
    if (result->outcome == PATCH_DONE)
        add_probes(&job, result);
    else if (is_read && !job.image.has_loader)
        place_uprobes(&job, true);
    job_end(&job);
}

void patcher_renew_probes(struct patcher *patcher, uint32_t pid, struct patch_result *result) {
    struct job job;
    *result = (struct patch_result){.outcome = PATCH_NOT_NOW};
    if (job_begin(&job, patcher, pid, (struct patch_choice){0}, &result->error) &&
        (job.areas.patching = attach_library_find(&job.image))) {
        running_probes_plan(&job.probes);
        if ((result->outcome = job_map(&job)) == PATCH_DONE)
            add_probes(&job, result);
    }
    job_end(&job);
}

void patcher_give_up(struct patcher *patcher, uint32_t pid) {
    struct job job;
    if (job_begin(&job, patcher, pid, (struct patch_choice){0}, NULL))
        place_uprobes(&job, true);
    job_end(&job);
}

static enum patch_outcome remove_probes(struct job *job, struct stopped_threads *threads) {
    (void)threads;
    struct wire_patching patching;
    if (!process_image_peek(&job->image, job->areas.patching, &patching, sizeof patching))
        return PATCH_FAILED;
    union wire_patch_state state = {.word = patching.state};
    if (state.round == job->patcher->options.recording && state.phase != WIRE_PATCHES_REMOVING)
        probe_areas_remove_jumps(&job->image, patching.probe_areas);
    return PATCH_DONE;
}

void patcher_remove_probes(struct patcher *patcher, uint32_t pid) {
    struct job job;
    struct error ignored;
    if (job_begin(&job, patcher, pid, (struct patch_choice){0}, &ignored) &&
        (job.areas.patching = attach_library_find(&job.image)))
        job_while_stopped(&job, remove_probes);
    job_end(&job);
}
