#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/linux/attach/target.h"
#include "record/linux/patching/areas.h"
#include "record/linux/patching/attach_library.h"
#include "record/linux/patching/probing.h"
#include "record/linux/patching/running.h"
#include "record/linux/patching/safe_points.h"
#include "record/linux/procfs.h"
#include "record/stacks/modules.h"
#include "wire/layout.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 150,
    PICKY_MS = 50, // for which a moment is looked for when no thread is in the loader
    SHORTEST_REST_US = 200,
    REAPING_PERIOD_MS = 20,
};

struct patcher {
    struct patcher_options options;
    pthread_mutex_t lock;
    struct module_plans plans;
    struct probe_planner probes;
};

// The work on one process.
struct job {
    struct patcher *patcher;
    struct process_image image;
    struct areas areas;
    uint32_t round;
    uint32_t asking_tid; // of a thread that pauses for this, or 0
    struct error *error;

    enum patch_outcome (*step)(struct job *job, struct stopped_threads *threads);
    bool is_picky;
    enum patch_outcome outcome;
};

struct patcher *patcher_create(const struct patcher_options *options) {
    struct patcher *patcher = memory_zeroed(1, sizeof *patcher);
    *patcher = (struct patcher){*options, PTHREAD_MUTEX_INITIALIZER,
                                .probes.names.request = options->probes};
    return patcher;
}

void patcher_destroy(struct patcher *patcher) {
    if (!patcher)
        return;
    module_plans_free(&patcher->plans);
    probe_planner_free(&patcher->probes);
    free(patcher);
}

static enum patch_outcome fail(struct job *job, enum patch_outcome outcome, const char *why) {
    error_set(job->error, "%s", why);
    return outcome;
}

static void *try_step(void *argument) {
    struct job *job = argument;
    struct stopped_threads threads = {.omits_uninterruptible = true};
    const char *failure = threads_stop(&threads, (struct task_id){job->image.pid, 0});
    job->outcome = threads.was_refused
                       ? fail(job, PATCH_FAILED, "ptrace was refused, as under a debugger")
                   : failure ? fail(job, PATCH_NOT_NOW, failure)
                             : job->step(job, &threads);
    threads_release(&threads);
    return NULL;
}

// An exec waits until the threads that it has ended are reaped, and ptrace waits for the exec.
static void reap_threads(uint32_t pid) {
    struct tids tids = procfs_threads(pid);
    ARRAY_EACH (tid, &tids)
        if (*tid != pid && !procfs_is_alive((struct task_id){pid, *tid}))
            waitid(P_PID, *tid, &(siginfo_t){0}, WEXITED | WNOHANG | __WALL);
    ARRAY_FREE(&tids);
}

static enum patch_outcome try_on_new_thread(struct job *job) {
    pthread_t thread;
    if (helper_thread_start(&thread, "weft-patch", try_step, job) != 0)
        return fail(job, PATCH_NOT_NOW, "the recorder cannot start a thread");
    for (struct timespec until;; reap_threads(job->image.pid)) {
        clock_gettime(CLOCK_REALTIME, &until);
        int64_t ns = until.tv_nsec + REAPING_PERIOD_MS * NS_PER_MS;
        until = (struct timespec){until.tv_sec + ns / NS_PER_S, ns % NS_PER_S};
        if (pthread_timedjoin_np(thread, NULL, &until) != ETIMEDOUT)
            return job->outcome;
    }
}

// Between tries the process runs for as long as it has stood still.
static enum patch_outcome while_stopped(struct job *job, __typeof__(job->step) step) {
    job->step = step;
    for (uint64_t start_ns = os_clock_ns(), now_ns = start_ns;; now_ns = os_clock_ns()) {
        job->is_picky = now_ns - start_ns < PICKY_MS * NS_PER_MS;
        enum patch_outcome outcome = try_on_new_thread(job);
        if (outcome != PATCH_NOT_NOW || now_ns - start_ns > PATIENCE_MS * NS_PER_MS)
            return outcome;
        usleep((useconds_t)max_u64(SHORTEST_REST_US, (os_clock_ns() - now_ns) / NS_PER_US));
    }
}

static const struct stopped_thread *choose_thread(const struct job *job,
                                                  const struct stopped_threads *threads) {
    if (!job->asking_tid)
        return safe_thread_find(&job->image, threads, job->is_picky);
    ARRAY_EACH (thread, &threads->all)
        if (thread->tid == job->asking_tid && !thread->signal && !thread->is_halted)
            return thread;
    return NULL;
}

static uint64_t find_library_anew(const struct job *job) {
    struct process_image image;
    process_image_read(&image, job->image.pid, job->patcher->options.modules, &job->patcher->plans);
    uint64_t patching = attach_library_find(&image);
    process_image_close(&image);
    return patching;
}

static enum patch_outcome load_and_map(struct job *job, struct stopped_threads *threads) {
    struct remote_caller caller = {&job->image, threads, choose_thread(job, threads)};
    if (!caller.thread)
        return fail(
            job, PATCH_NOT_NOW,
            "none of its threads came to a point at which it could load the hooks: it may be "
            "stopped, deadlocked or in a signal handler");
    if (!job->areas.patching) {
        if (!attach_library_load(&caller, job->error))
            return PATCH_FAILED;
        job->areas.patching = find_library_anew(job);
    }
    return areas_map(&job->areas, &caller, job->error) ? PATCH_DONE : PATCH_FAILED;
}

static enum patch_outcome write_jumps(struct job *job, struct stopped_threads *threads) {
    enum jump_outcome outcome = areas_write_jumps(&job->areas, threads, job->round, job->error);
    return outcome == JUMPS_WRITTEN ? PATCH_DONE
           : outcome == JUMPS_FAILED
               ? PATCH_FAILED
               : fail(job, PATCH_NOT_NOW, "a thread stays in code that is to be patched");
}

static enum patch_outcome patch(struct job *job, void (*invite)(void *context), void *context) {
    if (processor_obstacle)
        return fail(job, PATCH_FAILED, processor_obstacle);
    safe_points_prepare(&job->image);
    enum patch_outcome outcome =
        areas_find(&job->areas) ? PATCH_DONE : while_stopped(job, load_and_map);
    if (outcome != PATCH_DONE)
        return outcome;
    ARRAY_EACH (area, &job->areas.all)
        modules_add_own_code(job->patcher->options.modules, area->address, area_size(area));
    if (invite)
        invite(context);
    return while_stopped(job, write_jumps);
}

// Takes the patcher's lock. False if the process cannot be looked at.
static bool job_begin(struct job *job, struct patcher *patcher, uint32_t pid,
                      struct patch_choice choice, struct error *error) {
    pthread_mutex_lock(&patcher->lock);
    *job = (struct job){.patcher = patcher, .error = error};
    job->areas = (struct areas){.image = &job->image, .choice = choice};
    bool is_read = process_image_read(&job->image, pid, patcher->options.modules, &patcher->plans);
    areas_plan(&job->areas);
    return is_read;
}

static void job_end(struct job *job) {
    areas_free(&job->areas);
    process_image_close(&job->image);
    pthread_mutex_unlock(&job->patcher->lock);
}

// The first reason for which a module is left out, or NULL.
static const char *heap_obstacle(const struct job *job) {
    const struct patch_choice *choice = &job->areas.choice;
    ARRAY_EACH (module, &job->image.modules)
        if (choice->heap && module->plan->heap_obstacle &&
            (!choice->omits_standard || module->is_program || module->plan->has_own_names))
            return module->plan->heap_obstacle;
    return NULL;
}

static const char *lock_obstacle(const struct job *job) {
    ARRAY_EACH (module, &job->image.modules)
        if (job->areas.choice.locks && module->plan->lock_obstacle)
            return module->plan->lock_obstacle;
    return NULL;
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
    if (heap_obstacle(job))
        images_add_blind_spot(tasks, request->process, heap_obstacle(job));
    if (job->areas.all.count && patch(job, NULL, NULL) != PATCH_DONE) {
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
        probing_answer(&patcher->probes, &job.image, patcher->options.modules, request->patching,
                       request->answer);
    else if (is_sound)
        patch_allocator(&job, request);
    job_end(&job);
    __atomic_store_n(request->answer, WIRE_PAUSE_IS_OVER, __ATOMIC_SEQ_CST);
    os_wake_all(request->answer);
}

void patcher_explain_probes(struct patcher *patcher, void (*say)(void *context, const char *line),
                            void *context) {
    pthread_mutex_lock(&patcher->lock);
    probe_planner_explain(&patcher->probes, say, context);
    pthread_mutex_unlock(&patcher->lock);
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

struct patch_result patcher_attach(struct patcher *patcher, uint32_t pid,
                                   void (*invite)(void *context), void *context) {
    struct job job;
    struct patch_result result;
    struct patch_choice choice = {patcher->options.heap, patcher->options.locks, false};
    bool is_read = job_begin(&job, patcher, pid, choice, &result.error);
    job.round = patcher->options.recording;
    job.areas.patching = attach_library_find(&job.image);
    result.outcome =
        !is_read                   ? fail(&job, PATCH_NOT_NOW, "its memory may not be read")
        : was_launched(&job.image) ? fail(&job, PATCH_FAILED, "it was started by weft record")
        : !job.image.has_loader    ? fail(&job, PATCH_NOT_NOW, "it is linked statically")
        : !job.image.libc
            ? fail(&job, PATCH_NOT_NOW, "it has no 64-bit glibc whose file can be read")
            : patch(&job, invite, context);
    result.heap_obstacle = heap_obstacle(&job);
    result.lock_obstacle = lock_obstacle(&job);
    job_end(&job);
    return result;
}
