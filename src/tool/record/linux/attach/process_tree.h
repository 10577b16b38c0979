// The processes that the user named and their descendants, as /proc shows them. One that was found
// stays in the tree when its parent ends. weft itself is never in it. Or else all those of a cgroup
// or of the machine.
#pragma once

#include "base/map.h"
#include "record/attach_request.h"
#include "record/tasks/tasks.h"

struct tree_member {
    uint32_t pid, parent;
    uint64_t start_ticks; // tells it from a later process with its pid
};

struct process_tree {
    ARRAY(struct tree_member) members; // those that live, parents first
    bool omits_children, is_cpu_wide;
    const char *cgroup;   // borrowed, or NULL
    struct map strangers; // by pid, the inode of its folder, which a later process does not share
};

// It has only the named processes until it is refreshed.
struct process_tree process_tree_create(const struct attach_request *request, const char *cgroup);
// For a descendant that was learnt of in another way.
void process_tree_add(struct process_tree *tree, uint32_t pid);
void process_tree_refresh(struct process_tree *tree);
// What the kernel has counted for the members, and for those that they have waited for.
int64_t process_tree_cpu_ns(const struct process_tree *tree);
void process_tree_free(struct process_tree *tree);

// Calls tasks_attached() with what /proc says of the process.
bool process_tree_announce(struct tasks *tasks, uint32_t pid, bool kernel_reports, int64_t time_ns);
