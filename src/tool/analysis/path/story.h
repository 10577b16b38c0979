// Sums critical paths up: as a tree of who waited for whom, and as a list of causes.
#pragma once

#include "analysis/path/edges.h"
#include "analysis/path/subjects.h"

// These are the names that `weft why` prints.
enum path_state {
    STATE_RUNNING,
    STATE_PREEMPTED,
    STATE_FILE,
    STATE_NETWORK,
    STATE_SLEEP,
    STATE_FAULT,
    STATE_GPU,
    STATE_IDLE,
    STATE_STALLED,
    STATE_UNKNOWN,
    PATH_STATES
};
extern const char *const path_state_names[PATH_STATES];

struct path_step {
    int64_t start_ns, dur_ns;
    uint32_t thread;
    enum path_state state;
};

// Either a wait for another thread, whose part of the path its children have, or a leaf.
struct story_node {
    uint32_t parent; // the first node is the root
    bool is_wait, is_lock;
    enum trace_wait_kind kind;
    enum path_state state; // of a leaf
    // What was waited for or on, who preempted, or what ran or slept. It may be NULL.
    const char *name;
    const char *zone;
    const char *who; // the name of the thread that was waited for
    uint32_t thread; // one of that name
    bool has_other_threads;
    uint32_t stack;   // the most telling, or 0
    int64_t stack_ns; // for which that stands
    int64_t dur_ns;   // with its children
    int64_t sampled_ns;
};

struct cause {
    enum path_state state;
    const char *name;
    bool is_program; // for want of a better name
    uint32_t stack;
    int64_t dur_ns, largest_ns;
};

// The time on the path of one process, past its execs.
struct process_part {
    uint32_t process; // its last image
    int64_t first_ns, last_ns, dur_ns;
};

// Why some time is unknown.
enum unknown_reason {
    LACKS_WAITS,    // --waits was not given
    LACKS_SWITCHES, // nor were the kernel's records
    LACKS_RECORDS,  // they were lost
    LACKS_WAKER,
    UNKNOWN_REASONS
};

struct story {
    struct slices *slices;
    const char *subject_zone; // whose time goes by function; or NULL
    bool keeps_steps;
    bool may_be_idle;              // its subject is a whole command, and no unit of work
    ARRAY(struct path_step) steps; // from the last
    ARRAY(struct story_node) nodes;
    ARRAY(struct cause) causes;           // the largest first
    ARRAY(struct process_part) processes; // in order of time
    int64_t inferred_ns, unknown_ns[UNKNOWN_REASONS];

    struct interner node_keys;
    struct map part_numbers;
    ARRAY(const char *) functions, programs; // by stack and by process, once they are known
};

struct story story_begin(struct slices *slices, const char *subject_zone);
// Walks back from the subject's end. See critical_path.c.
void story_add_path(struct story *story, const struct subject *subject);
void story_finish(struct story *story);
void story_free(struct story *story);

// For the walk: the node under `parent` for waiting on that thread, and the time spent below a
// node.
uint32_t story_wait_node(struct story *story, uint32_t parent, const struct slice_wait *wait,
                         const struct edge *edge);
void story_add_running(struct story *story, uint32_t parent, const struct slice *slice,
                       const struct path_step *step);
void story_add_leaf(struct story *story, struct story_node leaf);
// Call it once for each step, besides those.
void story_note_step(struct story *story, const struct path_step *step);
const char *story_program_of(struct story *story, uint32_t thread);
// The program's own frame that a stack is in, and the name under which its time goes; or NULL.
const struct trace_symbol *story_frame_of(const struct trace *trace, uint32_t stack);
const char *story_function_of(struct story *story, uint32_t stack);
const char *story_zone_at(const struct story *story, const struct slice *slice, uint32_t thread,
                          int64_t time_ns);
