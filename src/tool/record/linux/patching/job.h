// The patcher's work on one process, of which some steps need its threads stopped.
#pragma once

#include "record/linux/patching/areas.h"
#include "record/linux/patching/running.h"
#include "record/linux/probes/running.h"

struct patcher {
    struct patcher_options options;
    pthread_mutex_t lock;
    struct module_plans plans;
    struct prober prober;
};

struct job {
    struct patcher *patcher;
    struct process_image image;
    struct areas areas;
    struct running_probes probes;
    uint32_t round;
    uint32_t asking_tid; // of a thread that pauses for this, or 0
    struct error *error;

    enum patch_outcome (*step)(struct job *job, struct stopped_threads *threads);
    bool is_picky;
    enum patch_outcome outcome;
};

// Takes the patcher's lock. False if the process cannot be looked at. End it either way.
bool job_begin(struct job *job, struct patcher *patcher, uint32_t pid, struct patch_choice choice,
               struct error *error);
void job_end(struct job *job);
enum patch_outcome job_fail(struct job *job, enum patch_outcome outcome, const char *why);
// Repeats the step for a while, as long as it answers PATCH_NOT_NOW.
enum patch_outcome job_while_stopped(struct job *job, __typeof__(job->step) step);

// Has the process load the hooks if need be, and map the areas of patches and probes that it lacks.
enum patch_outcome job_map(struct job *job);
// Writes the jumps of the patches, and so begins the job's round.
enum patch_outcome job_begin_round(struct job *job);

// The first reason for which a module is left out, or NULL.
const char *job_heap_obstacle(const struct job *job);
