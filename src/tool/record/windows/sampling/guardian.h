// A second weft.exe that waits for the recorder to die, and then undoes what Windows would not:
// it resumes the thread that was suspended just then, and stops the kernel logger.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct guardian;

struct guardian *guardian_start(struct error *error);
// Ends it before it has done anything.
void guardian_dismiss(struct guardian *guardian);

// Before a thread is suspended, and with 0 after it is resumed.
void guardian_note_suspended(struct guardian *guardian, uint32_t tid);
// Before the logger is started, with the interval that it is to restore.
void guardian_note_logger(struct guardian *guardian, uint32_t former_interval);
