// The kernel's lists of children are optional, and skip entries while children exit. So this reads
// the parent of every process, once.
#include "record/linux/attach/process_tree.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/attach/cgroup.h"
#include "record/linux/procfs.h"

#include <dirent.h>
#include <time.h>
#include <unistd.h>

struct candidate {
    struct tree_member process;
    uint64_t inode;
};

typedef ARRAY(struct candidate) candidates;

static bool read_living(uint32_t pid, struct tree_member *process) {
    struct procfs_stat stat;
    if (!procfs_read_stat((struct task_id){pid, pid}, &stat) ||
        ((stat.state == 'Z' || stat.state == 'X') && stat.threads <= 1))
        return false;
    *process = (struct tree_member){pid, stat.parent, stat.start_ticks};
    return true;
}

void process_tree_add(struct process_tree *tree, uint32_t pid) {
    struct tree_member process;
    ARRAY_EACH (member, &tree->members)
        if (member->pid == pid)
            return;
    if (read_living(pid, &process))
        ARRAY_PUSH(&tree->members, process);
}

struct process_tree process_tree_create(const struct attach_request *request, const char *cgroup) {
    struct process_tree tree = {.omits_children = request->omits_children,
                                .is_cpu_wide = attach_request_is_cpu_wide(request),
                                .cgroup = cgroup};
    ARRAY_EACH (pid, &request->pids)
        process_tree_add(&tree, *pid);
    return tree;
}

// Returns the pids of the others.
static struct map drop_ended(struct process_tree *tree) {
    struct map living = {0};
    size_t kept = 0;
    ARRAY_EACH (member, &tree->members) {
        struct tree_member now;
        if (read_living(member->pid, &now) && now.start_ticks == member->start_ticks) {
            tree->members.items[kept++] = now;
            map_put(&living, now.pid, 1);
        }
    }
    tree->members.count = kept;
    return living;
}

// Also forgets the strangers that have ended.
static candidates list_unknown(struct process_tree *tree, const struct map *members) {
    candidates unknown = {0};
    struct map strangers = {0};
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint32_t pid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        struct candidate candidate = {.inode = entry->d_ino};
        if (!pid || map_get(members, pid))
            continue;
        if (map_get(&tree->strangers, pid) == candidate.inode || pid == (uint32_t)getpid())
            map_put(&strangers, pid, candidate.inode);
        else if (read_living(pid, &candidate.process))
            ARRAY_PUSH(&unknown, candidate);
    }
    if (folder)
        closedir(folder);
    map_free(&tree->strangers);
    tree->strangers = strangers;
    return unknown;
}

// Each is what its parent is. Those whose parent is not known yet are left in `unknown`.
static void sort_out(struct process_tree *tree, struct map *members, candidates *unknown) {
    size_t kept = 0;
    ARRAY_EACH (candidate, unknown) {
        struct tree_member process = candidate->process;
        if (map_get(members, process.parent)) {
            map_put(members, process.pid, 1);
            ARRAY_PUSH(&tree->members, process);
        } else if (!process.parent || map_get(&tree->strangers, process.parent)) {
            map_put(&tree->strangers, process.pid, candidate->inode);
        } else {
            unknown->items[kept++] = *candidate;
        }
    }
    unknown->count = kept;
}

static int compare_ages(const void *left, const void *right) {
    const struct tree_member *first = left, *second = right;
    return first->start_ticks != second->start_ticks
               ? COMPARE(first->start_ticks, second->start_ticks)
               : COMPARE(first->pid, second->pid);
}

static void list_anew(struct process_tree *tree) {
    struct tids pids = tree->cgroup ? cgroup_processes(tree->cgroup) : procfs_processes();
    struct map listed = {0}; // one that moves between groups may be in two lists
    tree->members.count = 0;
    ARRAY_EACH (pid, &pids) {
        struct tree_member process;
        if (*pid != (uint32_t)getpid() && !map_get(&listed, *pid) && read_living(*pid, &process))
            ARRAY_PUSH(&tree->members, process);
        map_put(&listed, *pid, 1);
    }
    ARRAY_SORT(&tree->members, compare_ages);
    map_free(&listed);
    ARRAY_FREE(&pids);
}

void process_tree_refresh(struct process_tree *tree) {
    if (tree->is_cpu_wide) {
        list_anew(tree);
        return;
    }
    struct map members = drop_ended(tree);
    if (!tree->omits_children) {
        candidates unknown = list_unknown(tree, &members);
        for (size_t before = 0; unknown.count != before;) {
            before = unknown.count;
            sort_out(tree, &members, &unknown);
        }
        ARRAY_FREE(&unknown);
    }
    ARRAY_SORT(&tree->members, compare_ages);
    map_free(&members);
}

int64_t process_tree_cpu_ns(const struct process_tree *tree) {
    if (tree->is_cpu_wide)
        return tree->cgroup ? cgroup_cpu_ns(tree->cgroup) : 0;
    int64_t ns = 0, tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
    ARRAY_EACH (member, &tree->members) {
        struct procfs_stat stat;
        struct timespec own;
        clockid_t clock;
        if (clock_getcpuclockid((pid_t)member->pid, &clock) == 0 && clock_gettime(clock, &own) == 0)
            ns += own.tv_sec * NS_PER_S + own.tv_nsec;
        if (!tree->omits_children &&
            procfs_read_stat((struct task_id){member->pid, member->pid}, &stat))
            ns += (int64_t)(stat.children_ticks[0] + stat.children_ticks[1]) * tick_ns;
    }
    return ns;
}

void process_tree_free(struct process_tree *tree) {
    ARRAY_FREE(&tree->members);
    map_free(&tree->strangers);
}

// As ps shows it.
static char *name_of_kernel_thread(uint32_t pid) {
    enum { THEIR_PARENT = 2 };
    char name[TASK_NAME_BYTES];
    return (pid == THEIR_PARENT || task_parent(pid) == THEIR_PARENT) &&
                   task_name((struct task_id){pid, pid}, name)
               ? string_format("[%s]", name)
               : NULL;
}

bool process_tree_announce(struct tasks *tasks, uint32_t pid, bool kernel_reports,
                           int64_t time_ns) {
    char *command = task_command(pid);
    command = command ? command : name_of_kernel_thread(pid);
    bool is_new = tasks_attached(tasks, pid, command ? command : "", kernel_reports, time_ns);
    free(command);
    return is_new;
}
