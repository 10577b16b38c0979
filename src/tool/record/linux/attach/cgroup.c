#include "record/linux/attach/cgroup.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "patterns/glob.h"

#include <dirent.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

// Where systemd mounts version 2, alone or beside version 1, and the latter's tree for perf.
static const char *const roots[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/perf_event",
                                    "/sys/fs/cgroup/unified"};

struct folders {
    char **items;
    size_t count, capacity;
};

static bool is_cgroup(const char *path) {
    struct statfs system;
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && statfs(path, &system) == 0 &&
           (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

char *cgroup_find(const char *path, struct error *error) {
    if (is_cgroup(path))
        return string_copy(path);
    for (size_t i = 0; *path && i < COUNT_OF(roots); i++) {
        char *folder = string_format("%s/%s", roots[i], path + strspn(path, "/"));
        if (is_cgroup(folder))
            return folder;
        free(folder);
    }
    error_set(error, "there is no cgroup %.800s: /proc/PID/cgroup names that of a process", path);
    return NULL;
}

// The folder and all below it, the nearest first.
static struct folders list_tree(const char *top) {
    struct folders tree = {0};
    ARRAY_PUSH(&tree, string_copy(top));
    for (size_t i = 0; i < tree.count; i++) {
        DIR *folder = opendir(tree.items[i]);
        for (const struct dirent *entry; folder && (entry = readdir(folder));) {
            if (entry->d_type != DT_DIR || glob_list_matches(". ..", entry->d_name))
                continue;
            char *below = string_format("%s/%s", tree.items[i], entry->d_name);
            ARRAY_PUSH(&tree, below);
        }
        if (folder)
            closedir(folder);
    }
    return tree;
}

static void free_tree(struct folders *tree) {
    ARRAY_EACH (path, tree)
        free(*path);
    ARRAY_FREE(tree);
}

// systemd names a unit's group after it. The system's units lie nearer the root than a user's.
char *cgroup_of_unit(const char *unit, struct error *error) {
    bool has_kind = glob_list_matches("*.service *.scope *.slice *.socket *.mount *.swap", unit);
    char *name = string_format("%s%s", unit, has_kind ? "" : ".service"), *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(roots); i++) {
        struct folders tree = is_cgroup(roots[i]) ? list_tree(roots[i]) : (struct folders){0};
        ARRAY_EACH (path, &tree)
            if (!found && strcmp(basename(*path), name) == 0)
                found = string_copy(*path);
        free_tree(&tree);
    }
    if (!found)
        error_set(error, "no unit %.800s is running: `systemctl list-units` shows those that are",
                  name);
    free(name);
    return found;
}

uint64_t cgroup_identity(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 ? status.st_ino : 0;
}

static FILE *open_in(const char *folder, const char *name) {
    char *path = string_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

// One that is outside the recorder's pid namespace is listed as 0.
struct tids cgroup_processes(const char *folder) {
    struct tids pids = {0};
    struct folders tree = list_tree(folder);
    ARRAY_EACH (path, &tree) {
        FILE *file = open_in(*path, "cgroup.procs");
        for (uint32_t pid; file && fscanf(file, "%" SCNu32, &pid) == 1;)
            if (pid)
                ARRAY_PUSH(&pids, pid);
        if (file)
            fclose(file);
    }
    free_tree(&tree);
    return pids;
}

int64_t cgroup_cpu_ns(const char *folder) {
    FILE *file = open_in(folder, "cpu.stat");
    int64_t us;
    bool is_read = file && fscanf(file, "usage_usec %" SCNd64, &us) == 1;
    if (file)
        fclose(file);
    return is_read ? us * NS_PER_US : 0;
}
