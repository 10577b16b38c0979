#include "record/linux/perf/tracepoints.h"

#include "base/array.h"
#include "base/memory.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// A mount that is attached nowhere: only we can see it, and it goes with its descriptor.
static int mount_privately(void) {
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int root = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
                   ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)
                   : -1;
    close(context);
    return root;
}

// The number after `label` in a tracepoint's description, or 0.
static uint64_t read_number(int root, const char *path, const char *label) {
    char text[4096];
    int fd = openat(root, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

// Takes over `root`.
static bool find_in(int root, struct tracepoints *tracepoints) {
    static const char waking[] = "events/sched/sched_waking/format";
    if (root < 0)
        return false;
    *tracepoints = (struct tracepoints){
        .switch_id = read_number(root, "events/sched/sched_switch/format", "\nID: "),
        .waking_id = read_number(root, waking, "\nID: "),
        .woken_offset = read_number(root, waking, "pid_t pid;\toffset:")};
    close(root);
    return tracepoints->switch_id && tracepoints->waking_id && tracepoints->woken_offset;
}

bool tracepoints_find(struct tracepoints *tracepoints) {
    return find_in(open("/sys/kernel/tracing", O_PATH | O_CLOEXEC), tracepoints) ||
           find_in(mount_privately(), tracepoints);
}

// Takes over `root`.
static uint64_t id_in(int root, const char *path) {
    if (root < 0)
        return 0;
    uint64_t id = read_number(root, path, "\nID: ");
    close(root);
    return id;
}

uint64_t tracepoint_id(const char *name) {
    if (strpbrk(name, "./"))
        return 0;
    int length = (int)strcspn(name, ":");
    char *path = string_format("events/%.*s/%s/format", length, name, name + length + 1);
    uint64_t id = id_in(open("/sys/kernel/tracing", O_PATH | O_CLOEXEC), path);
    id = id ? id : id_in(mount_privately(), path);
    free(path);
    return id;
}
