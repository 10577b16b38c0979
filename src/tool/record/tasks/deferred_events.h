// What one task says of another. The other's own records may not have been read yet, so it is
// kept for a while and then applied in order of time. Safe to call from any thread.
#pragma once

#include "record/tasks/tasks.h"

enum deferred_event_kind {
    DEFERRED_EVENT_LAUNCH,        // `detail` is enum wire_launch_flag, `text` the program
    DEFERRED_EVENT_LAUNCH_FAILED, // takes back the author's last launch of the subject
    DEFERRED_EVENT_ENDED,         // `detail` is the status as from wait(); subject 0 is some child
    DEFERRED_EVENT_NAME,          // the subject is a thread of the author's, and `text` its name
};

struct deferred_event {
    enum deferred_event_kind kind;
    int64_t time_ns;
    uint32_t author; // a process's id, or 0 for the recorder
    uint32_t about;  // a pid or tid, as the author knows it
    uint32_t detail;
    const char *text; // is copied; may be NULL
};

void deferred_event_add(struct tasks *tasks, const struct deferred_event *event);
void deferred_event_free(struct tasks *tasks);
