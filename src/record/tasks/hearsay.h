// What one task says of another. The other's own records may not have been read yet, so it is
// kept for a while and then applied in order of time. Safe to call from any thread.
#pragma once

#include "record/tasks.h"

enum hearsay_kind {
    HEARSAY_LAUNCH,        // `detail` is enum wire_launch_flag, `text` the program
    HEARSAY_LAUNCH_FAILED, // takes back the teller's last launch of the subject
    HEARSAY_ENDED,         // `detail` is the status as from wait(); subject 0 is some child
    HEARSAY_NAME,          // the subject is a thread of the teller's, and `text` its name
};

struct hearsay {
    enum hearsay_kind kind;
    int64_t time_ns;
    uint32_t teller;  // a process's id, or 0 for the recorder
    uint32_t subject; // a pid or tid, as the teller knows it
    uint32_t detail;
    const char *text; // is copied; may be NULL
};

void hearsay_add(struct tasks *tasks, const struct hearsay *hearsay);
void hearsay_free(struct tasks *tasks);
