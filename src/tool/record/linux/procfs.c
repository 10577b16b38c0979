#include "record/linux/procfs.h"

#include "base/command.h"

#include <dirent.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const struct task_conventions task_conventions = {.mapping_function = "mmap",
                                                  .first_thread_has_pid = true,
                                                  .hooks_tell_names = true,
                                                  .name_bytes = 15};

static FILE *open_of_task(struct task_id task, const char *file) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/%s", task.pid, task.tid, file);
    return fopen(path, "re");
}

bool task_name(struct task_id task, char name[TASK_NAME_BYTES]) {
    FILE *file = open_of_task(task, "comm");
    if (!file)
        return false;
    size_t length = fread(name, 1, TASK_NAME_BYTES, file);
    fclose(file);
    if (length)
        name[length - 1] = '\0';
    return length;
}

// The last number on that line of the task's status.
static uint64_t status_value(struct task_id task, const char *label, int base) {
    FILE *file = open_of_task(task, "status");
    if (!file)
        return 0;
    uint64_t number = 0;
    for (char line[512]; !number && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0 && strchr(line, '\t'))
            number = strtoull(strrchr(line, '\t'), NULL, base);
    fclose(file);
    return number;
}

static uint32_t status_number(struct task_id task, const char *label) {
    return (uint32_t)status_value(task, label, 10);
}

bool procfs_catches(struct task_id task, int signal) {
    return status_value(task, "SigCgt:", 16) >> (signal - 1) & 1;
}

uint32_t procfs_user(uint32_t pid) {
    return status_number((struct task_id){pid, pid}, "Uid:");
}

bool procfs_shares_mounts(uint32_t pid) {
    char path[32];
    struct stat own, other;
    snprintf(path, sizeof path, "/proc/%u/ns/mnt", pid);
    return stat("/proc/self/ns/mnt", &own) != 0 || stat(path, &other) != 0 ||
           own.st_ino == other.st_ino;
}

uint32_t task_parent(uint32_t pid) {
    return status_number((struct task_id){pid, pid}, "PPid:");
}

uint64_t task_resident_bytes(uint32_t pid) {
    struct task_id task = {pid, pid};
    return ((uint64_t)status_number(task, "RssAnon:") + status_number(task, "RssFile:")) << 10;
}

uint32_t procfs_process_of(uint32_t tid) {
    return status_number((struct task_id){tid, tid}, "Tgid:");
}

uint32_t procfs_seccomp_filters(struct task_id task) {
    uint32_t mode = status_number(task, "Seccomp:");
    if (mode != SECCOMP_MODE_FILTER)
        return mode ? UINT32_MAX : 0;
    uint32_t count = status_number(task, "Seccomp_filters:"); // since Linux 5.9
    return count ? count : 1;
}

uint32_t procfs_inner_pid(uint32_t pid) {
    return status_number((struct task_id){pid, pid}, "NSpid:");
}

// Leaves a NUL after what it has read.
static size_t read_of_task(struct task_id task, const char *name, char *text, size_t size) {
    FILE *file = open_of_task(task, name);
    size_t length = file ? fread(text, 1, size - 1, file) : 0;
    if (file)
        fclose(file);
    text[length] = '\0';
    return length;
}

// The state follows the name, which is in brackets and may hold any.
bool procfs_read_stat(struct task_id task, struct procfs_stat *stat) {
    char line[1024];
    const char *end_of_name =
        read_of_task(task, "stat", line, sizeof line) ? strrchr(line, ')') : NULL;
    return end_of_name && sscanf(end_of_name,
                                 ") %c %" SCNu32 " %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s"
                                 " %" SCNu64 " %" SCNu64 " %*s %*s %" SCNu32 " %*s %" SCNu64,
                                 &stat->state, &stat->parent, &stat->children_ticks[0],
                                 &stat->children_ticks[1], &stat->threads, &stat->start_ticks) == 6;
}

bool procfs_is_runnable(struct task_id task) {
    struct procfs_stat stat;
    return procfs_read_stat(task, &stat) && stat.state == 'R';
}

// The line has the call, its arguments unless it is -1, and the two pointers; or it is "running".
bool procfs_blocked_at(struct task_id task, struct procfs_place *place) {
    char line[256], *at = line;
    read_of_task(task, "syscall", line, sizeof line);
    *place = (struct procfs_place){.call = strtoll(line, &at, 10)};
    for (size_t i = 0; place->call >= 0 && i < COUNT_OF(place->arguments); i++)
        place->arguments[i] = strtoull(at, &at, 16);
    place->sp = strtoull(at, &at, 16);
    place->ip = strtoull(at, &at, 16);
    return place->sp;
}

bool procfs_is_alive(struct task_id task) {
    struct procfs_stat stat;
    return procfs_read_stat(task, &stat) && stat.state != 'Z' && stat.state != 'X';
}

// A server that has written a title over its arguments pads it.
char *task_command(uint32_t pid) {
    char arguments[4096];
    size_t length =
        read_of_task((struct task_id){pid, pid}, "cmdline", arguments, sizeof arguments);
    while (length && (!arguments[length - 1] || arguments[length - 1] == ' '))
        arguments[--length] = '\0';
    return length ? command_of_bytes(arguments, length) : NULL;
}

bool procfs_read_memory(uint32_t pid, struct procfs_memory *memory) {
    char status[8192];
    read_of_task((struct task_id){pid, pid}, "status", status, sizeof status);
    const char *resident = strstr(status, "\nRssAnon:"), *swapped = strstr(status, "\nVmSwap:");
    *memory = (struct procfs_memory){0};
    if (!resident ||
        sscanf(resident, " RssAnon: %" SCNd64 " kB RssFile: %" SCNd64 " kB RssShmem: %" SCNd64,
               &memory->anonymous, &memory->files, &memory->shared) != 3)
        return false;
    if (swapped)
        sscanf(swapped, " VmSwap: %" SCNd64, &memory->swapped);
    *memory = (struct procfs_memory){memory->anonymous << 10, memory->files << 10,
                                     memory->shared << 10, memory->swapped << 10};
    return true;
}

bool procfs_has_shadow_stack(struct task_id task) {
    char status[8192];
    read_of_task(task, "status", status, sizeof status);
    return strstr(status, "\nx86_Thread_features:\tshstk");
}

uint64_t procfs_auxiliary(uint32_t pid, uint64_t type) {
    uint64_t pairs[64][2] = {{0}};
    read_of_task((struct task_id){pid, pid}, "auxv", (char *)pairs, sizeof pairs);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == type)
            return pairs[i][1];
    return 0;
}

static struct tids list_numbers(const char *path) {
    struct tids tids = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return tids;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            ARRAY_PUSH(&tids, (uint32_t)strtoul(entry->d_name, NULL, 10));
    closedir(folder);
    return tids;
}

struct tids procfs_threads(uint32_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/task", pid);
    return list_numbers(path);
}

struct tids procfs_processes(void) {
    return list_numbers("/proc");
}

// It is mostly a new one that is looked for.
uint32_t task_outer_tid(uint32_t pid, uint32_t inner_tid) {
    struct tids tids = procfs_threads(pid);
    uint32_t found = 0;
    for (size_t i = tids.count; !found && i--;)
        if (status_number((struct task_id){pid, tids.items[i]}, "NSpid:") == inner_tid)
            found = tids.items[i];
    ARRAY_FREE(&tids);
    return found;
}

struct procfs_maps procfs_maps_open(uint32_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/maps", pid);
    return (struct procfs_maps){.mapping.pid = pid, .file = fopen(path, "re")};
}

// A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH".
bool procfs_maps_next(struct procfs_maps *maps) {
    struct code_mapping *mapping = &maps->mapping;
    while (maps->file && getline(&maps->line, &maps->capacity, maps->file) > 0) {
        int path_at = 0;
        maps->line[strcspn(maps->line, "\n")] = '\0';
        if (sscanf(maps->line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                   &mapping->start, &mapping->end, maps->permissions, &mapping->file_offset,
                   &mapping->inode, &path_at) == 5) {
            mapping->path = maps->line + path_at;
            return true;
        }
    }
    return false;
}

void procfs_maps_close(struct procfs_maps *maps) {
    if (maps->file)
        fclose(maps->file);
    free(maps->line);
}

struct tids procfs_own_children(void) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/children", getpid());
    struct tids children = {0};
    FILE *file = fopen(path, "re");
    for (uint32_t pid; file && fscanf(file, "%" SCNu32, &pid) == 1;)
        ARRAY_PUSH(&children, pid);
    if (file)
        fclose(file);
    return children;
}
