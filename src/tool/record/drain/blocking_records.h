// What a program reports of its blocking calls, its reads and writes, and the waits that it ends.
#pragma once

#include "base/map.h"
#include "trace/writer.h"
#include "wire/waits.h"

#include <pthread.h>

struct record;
struct stream;

enum { RECENT_NAMES = 8 };

struct open_blocking_call {
    struct trace_blocking_call row; // its `thread` is 0 if there is none
    union wire_subject subject;
    struct recent_name {
        uint64_t hash;
        uint32_t site;
    } recent_names[RECENT_NAMES];
};

// What all threads have said of descriptors. Safe to use from any thread.
struct call_subjects {
    pthread_mutex_t lock;
    struct map sites_by_name; // by its hash
    uint32_t site_of_others;
    struct map unix_peers; // by inode
};

void blocking_records_take(struct stream *stream, const struct record *record);
void blocking_records_add_reaping(struct stream *stream, uint64_t pid);
// Writes the call that is still open, as unfinished at `end_ns`.
void blocking_records_write_open(const struct stream *stream, struct trace_writer *writer,
                                 int64_t end_ns);
void call_subjects_free(struct call_subjects *subjects);
