#include "record/windows/sampler.h"

#include "base/memory.h"
#include "record/windows/sampling/logger.h"
#include "record/windows/sampling/suspender.h"

#include <stdlib.h>

// It has one of the two sources.
struct sampler {
    uint32_t pid;
    struct guardian *guardian;
    struct logger *logger;
    struct suspender *suspender;
};

static void note_fallback(const struct sampler_options *options, struct error *error) {
    struct error cause = *error;
    error_set(error, "%.900s, so threads are suspended for samples, and there are no waits",
              cause.message);
    trace_writer_note(options->writer, "%s", error->message);
}

struct sampler *sampler_start(const struct sampler_options *options, struct error *error) {
    struct sampler sampler = {.pid = options->pid, .guardian = guardian_start(error)};
    if (!sampler.guardian)
        return NULL;
    if (options->etw)
        sampler.logger = logger_open(options, sampler.guardian, error);
    if (!sampler.logger) {
        if (!(sampler.suspender = suspender_start(options, sampler.guardian, error))) {
            guardian_dismiss(sampler.guardian);
            return NULL;
        }
        if (options->etw)
            note_fallback(options, error);
    }
    struct sampler *started = memory_zeroed(1, sizeof *started);
    *started = sampler;
    return started;
}

void sampler_begin(struct sampler *sampler, int64_t time_ns) {
    (void)time_ns;
    if (sampler->logger)
        logger_begin(sampler->logger);
    sampler_follow(sampler, sampler->pid);
}

// The kernel logger sees descendants for itself.
void sampler_follow(struct sampler *sampler, uint32_t pid) {
    if (sampler->suspender)
        suspender_follow(sampler->suspender, pid);
}

void sampler_catch_up(struct sampler *sampler) {
    (void)sampler;
}

void sampler_pause(struct sampler *sampler, struct trace_writer *unfinished) {
    if (sampler->logger)
        logger_pause(sampler->logger, unfinished);
    else
        suspender_pause(sampler->suspender);
}

void sampler_inspect_blocked(struct sampler *sampler, struct site_source sites) {
    (void)sampler, (void)sites;
}

void sampler_resume(struct sampler *sampler) {
    if (sampler->logger)
        logger_resume(sampler->logger);
    else
        suspender_resume(sampler->suspender);
}

void sampler_finish(struct sampler *sampler) {
    if (sampler->logger)
        logger_close(sampler->logger);
    else
        suspender_finish(sampler->suspender);
    guardian_dismiss(sampler->guardian);
    free(sampler);
}

// session_obstacle() refuses them all.
bool event_name_check(char name[static EVENT_NAME_BYTES], struct error *error) {
    (void)name, (void)error;
    return true;
}
