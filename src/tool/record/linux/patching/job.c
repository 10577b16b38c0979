#include "record/linux/patching/job.h"

#include "base/numbers.h"
#include "os/host.h"
#include "record/linux/deadline.h"
#include "record/linux/patching/attach_library.h"
#include "record/linux/procfs.h"
#include "record/stacks/modules.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 150,
    PICKY_MS = 50, // for which a moment is looked for when no thread is in the loader
    SHORTEST_REST_US = 200,
    REAPING_PERIOD_MS = 20,
};

enum patch_outcome job_fail(struct job *job, enum patch_outcome outcome, const char *why) {
    error_set(job->error, "%s", why);
    return outcome;
}

static void *try_step(void *argument) {
    struct job *job = argument;
    struct stopped_threads threads = {.omits_uninterruptible = true};
    const char *failure = threads_stop(&threads, (struct task_id){job->image.pid, 0});
    job->outcome = threads.was_refused
                       ? job_fail(job, PATCH_FAILED, "ptrace was refused, as under a debugger")
                   : failure ? job_fail(job, PATCH_NOT_NOW, failure)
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
        return job_fail(job, PATCH_NOT_NOW, "the recorder cannot start a thread");
    for (;; reap_threads(job->image.pid)) {
        struct timespec until = deadline_in(REAPING_PERIOD_MS * NS_PER_MS);
        if (pthread_timedjoin_np(thread, NULL, &until) != ETIMEDOUT)
            return job->outcome;
    }
}

// Between tries the process runs for as long as it has stood still.
enum patch_outcome job_while_stopped(struct job *job, __typeof__(job->step) step) {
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
        return job_fail(
            job, PATCH_NOT_NOW,
            "none of its threads came to a point at which it could load the hooks: it may be "
            "stopped, deadlocked or in a signal handler");
    if (!job->areas.patching) {
        if (!attach_library_load(&caller, job->error))
            return PATCH_FAILED;
        job->areas.patching = find_library_anew(job);
    }
    return areas_map(&job->areas, &caller, job->error) &&
                   running_probes_map(&job->probes, job->areas.patching, &caller, job->error)
               ? PATCH_DONE
               : PATCH_FAILED;
}

static enum patch_outcome write_jumps(struct job *job, struct stopped_threads *threads) {
    enum jump_outcome outcome = areas_write_jumps(&job->areas, threads, job->round, job->error);
    return outcome == JUMPS_WRITTEN ? PATCH_DONE
           : outcome == JUMPS_FAILED
               ? PATCH_FAILED
               : job_fail(job, PATCH_NOT_NOW, "a thread stays in code that is to be patched");
}

enum patch_outcome job_map(struct job *job) {
    safe_points_prepare(&job->image);
    bool has_probes = running_probes_find(&job->probes, job->areas.patching);
    enum patch_outcome outcome =
        areas_find(&job->areas) && has_probes ? PATCH_DONE : job_while_stopped(job, load_and_map);
    ARRAY_EACH (area, &job->areas.all)
        if (area->address)
            modules_add_own_code(job->patcher->options.modules, area->address, area_size(area));
    return outcome;
}

enum patch_outcome job_begin_round(struct job *job) {
    return job_while_stopped(job, write_jumps);
}

bool job_begin(struct job *job, struct patcher *patcher, uint32_t pid, struct patch_choice choice,
               struct error *error) {
    pthread_mutex_lock(&patcher->lock);
    *job = (struct job){.patcher = patcher, .error = error};
    job->areas = (struct areas){.image = &job->image, .choice = choice};
    bool is_read = process_image_read(&job->image, pid, patcher->options.modules, &patcher->plans);
    job->image.calls = patcher->options.shared;
    job->probes = (struct running_probes){.prober = &patcher->prober, .image = &job->image};
    areas_plan(&job->areas);
    return is_read;
}

void job_end(struct job *job) {
    running_probes_free(&job->probes);
    areas_free(&job->areas);
    process_image_close(&job->image);
    pthread_mutex_unlock(&job->patcher->lock);
}

const char *job_heap_obstacle(const struct job *job) {
    const struct patch_choice *choice = &job->areas.choice;
    ARRAY_EACH (module, &job->image.modules)
        if (choice->heap && module->plan->heap_obstacle &&
            (!choice->omits_standard || module->is_program || module->plan->has_own_names))
            return module->plan->heap_obstacle;
    return NULL;
}
