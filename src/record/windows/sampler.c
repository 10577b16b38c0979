#include "record/windows/sampler.h"

struct sampler *sampler_start(const struct sampler_options *options, struct error *error) {
    (void)options;
    error_set(error, "weft.exe takes no samples");
    return NULL;
}

void sampler_follow(struct sampler *sampler, uint32_t pid) {
    (void)sampler, (void)pid;
}

void sampler_catch_up(struct sampler *sampler) {
    (void)sampler;
}

void sampler_pause(struct sampler *sampler, struct trace_writer *unfinished) {
    (void)sampler, (void)unfinished;
}

void sampler_resume(struct sampler *sampler) {
    (void)sampler;
}

void sampler_finish(struct sampler *sampler) {
    (void)sampler;
}
