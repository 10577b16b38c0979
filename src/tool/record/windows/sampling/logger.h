// Samples and context switches from Windows' kernel logger, read on a thread of its own.
#pragma once

#include "record/sampling/sampler.h"
#include "record/windows/sampling/guardian.h"

struct logger;

// NULL, with no session left, unless the kernel's records have begun to arrive.
struct logger *logger_open(const struct sampler_options *options, struct guardian *guardian,
                           struct error *error);
// They are read from here on.
void logger_begin(struct logger *logger);
void logger_pause(struct logger *logger, struct trace_writer *unfinished);
void logger_resume(struct logger *logger);
// Stops the session, reads it to its end, and frees the logger.
void logger_close(struct logger *logger);
