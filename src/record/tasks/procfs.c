#include "record/tasks/procfs.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_of_task(struct task_id task, const char *file) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/%s", task.pid, task.tid, file);
    return fopen(path, "re");
}

bool procfs_thread_name(struct task_id task, char name[PROCFS_NAME_BYTES]) {
    FILE *file = open_of_task(task, "comm");
    if (!file)
        return false;
    size_t length = fread(name, 1, PROCFS_NAME_BYTES, file);
    fclose(file);
    if (length)
        name[length - 1] = '\0';
    return length;
}

// The last number on that line of the task's status.
static uint32_t status_number(struct task_id task, const char *label) {
    FILE *file = open_of_task(task, "status");
    if (!file)
        return 0;
    uint32_t number = 0;
    for (char line[512]; !number && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0 && strchr(line, '\t'))
            number = (uint32_t)strtoul(strrchr(line, '\t'), NULL, 10);
    fclose(file);
    return number;
}

uint32_t procfs_parent(uint32_t pid) {
    return status_number((struct task_id){pid, pid}, "PPid:");
}

uint64_t procfs_resident_bytes(uint32_t pid) {
    struct task_id task = {pid, pid};
    return ((uint64_t)status_number(task, "RssAnon:") + status_number(task, "RssFile:")) << 10;
}

static int is_number(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

uint32_t procfs_outer_tid(uint32_t pid, uint32_t inner_tid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/task", pid);
    struct dirent **entries;
    int count = scandir(path, &entries, is_number, NULL);
    if (count < 0)
        return 0;
    // The newest are listed last, and it is a new one that is looked for.
    uint32_t found = 0;
    while (count--) {
        uint32_t tid = (uint32_t)strtoul(entries[count]->d_name, NULL, 10);
        if (!found && status_number((struct task_id){pid, tid}, "NSpid:") == inner_tid)
            found = tid;
        free(entries[count]);
    }
    free(entries);
    return found;
}
