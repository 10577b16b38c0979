// What the patcher does for a process that weft has started, and for a recording as a whole.
#include "base/memory.h"
#include "os/host.h"
#include "record/linux/patching/job.h"
#include "record/linux/probes/explanation.h"
#include "record/linux/probes/launched.h"
#include "record/stacks/modules.h"
#include "wire/layout.h"

#include <unistd.h>

struct patcher *patcher_create(const struct patcher_options *options) {
    struct patcher *patcher = memory_zeroed(1, sizeof *patcher);
    *patcher = (struct patcher){
        *options, PTHREAD_MUTEX_INITIALIZER,
        .prober = {options->modules, .planner.names.request = options->probes,
                   .signatures.request = options->calls, .uprobes = uprobes_create()}};
    return patcher;
}

void patcher_destroy(struct patcher *patcher) {
    if (!patcher)
        return;
    module_plans_free(&patcher->plans);
    uprobes_destroy(patcher->prober.uprobes);
    export_signatures_free(&patcher->prober.signatures);
    probe_planner_free(&patcher->prober.planner);
    free(patcher);
}

// The address comes from shared memory, so nothing is done unless it lies in one of weft's
// libraries.
static bool is_in_own_library(const struct process_image *image, uint64_t address) {
    ARRAY_EACH (module, &image->modules)
        if (module->module->kind == MODULE_WEFT && image_module_holds(module, address))
            return true;
    return false;
}

static void patch_allocator(struct job *job, const struct patch_request *request) {
    struct task_id task = request->task;
    struct tasks *tasks = job->patcher->options.tasks;
    job->round = WIRE_ROUND_AT_LAUNCH;
    job->areas.patching = request->patching;
    job->asking_tid = request->has_inner_tid ? task_outer_tid(task.pid, task.tid) : task.tid;
    if (job_heap_obstacle(job))
        images_add_blind_spot(tasks, request->process, job_heap_obstacle(job));
    if (job->areas.all.count &&
        (job_map(job) != PATCH_DONE || job_begin_round(job) != PATCH_DONE)) {
        char *why = string_format("the allocator in %s could not be patched: %s",
                                  basename(job->areas.all.items->module->module->path),
                                  job->error->message);
        images_add_blind_spot(tasks, request->process, why);
        free(why);
    }
}

void patcher_answer(struct patcher *patcher, const struct patch_request *request) {
    struct job job;
    struct error error;
    struct patch_choice choice = {.heap = !request->is_for_probes, .omits_standard = true};
    __atomic_store_n(request->answer, WIRE_PAUSE_IS_HEARD, __ATOMIC_SEQ_CST);
    bool is_sound = job_begin(&job, patcher, request->task.pid, choice, &error) &&
                    is_in_own_library(&job.image, request->patching);
    if (is_sound && request->is_for_probes)
        launched_answer(&patcher->prober, &job.image, request->patching, request->answer);
    else if (is_sound)
        patch_allocator(&job, request);
    job_end(&job);
    __atomic_store_n(request->answer, WIRE_PAUSE_IS_OVER, __ATOMIC_SEQ_CST);
    os_wake_all(request->answer);
}

void patcher_explain_probes(struct patcher *patcher, void (*say)(void *context, const char *line),
                            void *context) {
    pthread_mutex_lock(&patcher->lock);
    probes_explain(&patcher->prober.planner, say, context);
    pthread_mutex_unlock(&patcher->lock);
}

void patcher_probe_program(struct patcher *patcher, uint32_t pid, const char *program) {
    char *found = elf_file_search_path(program), *path = realpath(found ? found : program, NULL);
    struct elf_file *file = path ? elf_file_open(path) : NULL;
    if (file) {
        struct code_mapping mapping = {(uint32_t)getpid(), .path = path, .build_id = file->build_id,
                                       .inode = file->inode};
        struct image_module module = {.module = modules_acquire(patcher->options.modules, &mapping),
                                      .file = file,
                                      .is_program = true};
        pthread_mutex_lock(&patcher->lock);
        uprobes_place(patcher->prober.uprobes, pid, file,
                      probe_plan_of(&patcher->prober.planner, &module), true);
        pthread_mutex_unlock(&patcher->lock);
        module_release(module.module);
    }
    elf_file_close(file);
    free(path);
    free(found);
}

bool patcher_may_have_hits(const struct patcher *patcher) {
    return patcher && uprobes_may_hit(patcher->prober.uprobes);
}

uint64_t patcher_take_hits(struct patcher *patcher,
                           void (*take)(void *context, const struct probe_hit *hit), void *context,
                           bool is_sweep) {
    return uprobes_take(patcher->prober.uprobes, take, context, is_sweep);
}
