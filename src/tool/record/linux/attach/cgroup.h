// A control group, by its folder.
#pragma once

#include "base/error.h"
#include "record/linux/procfs.h"

// Both give the folder, to be freed, or NULL. `path` is that, or as /proc/PID/cgroup has it.
char *cgroup_find(const char *path, struct error *error);
char *cgroup_of_unit(const char *unit, struct error *error);

// Tells it from a later one of that name. 0 if it is gone.
uint64_t cgroup_identity(const char *folder);
// Those of the groups below it too.
struct tids cgroup_processes(const char *folder);
// 0 if the kernel does not say.
int64_t cgroup_cpu_ns(const char *folder);
