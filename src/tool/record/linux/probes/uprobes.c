#include "record/linux/probes/uprobes.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/linux/probes/uprobe_points.h"
#include "record/linux/procfs.h"
#include "registers.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { RING_BYTES = 16 << 20, MOST_IN_A_PROCESS = 256 };

struct probed_process {
    uint32_t pid;
    uint64_t start_ticks;
    struct map probes; // those that it has
    ARRAY(int) events;
};

struct uprobes {
    pthread_mutex_t lock;
    int event_type, ring, losses;
    struct ring_buffer *reader; // NULL until the first is placed
    const char *obstacle;       // to all of them, or NULL
    uint64_t lost;
    struct interner texts;
    struct map points_by_probe;
    ARRAY(struct uprobe_point *) points;
    ARRAY(struct probed_process) processes;
    ARRAY(pthread_t) closers;

    // While hits are taken.
    void (*take)(void *context, const struct probe_hit *hit);
    void *context;
    int64_t clock_offset_ns;
    struct map outer_tids;
};

struct uprobes *uprobes_create(void) {
    struct uprobes *uprobes = memory_zeroed(1, sizeof *uprobes);
    *uprobes = (struct uprobes){PTHREAD_MUTEX_INITIALIZER, .ring = -1, .losses = -1};
    return uprobes;
}

static uint32_t outer_tid(struct uprobes *uprobes, const struct uprobe_record *record) {
    if (record->inner_pid == record->pid)
        return record->inner_tid;
    uint64_t key = map_pair_key(record->pid, record->inner_tid);
    if (!map_get(&uprobes->outer_tids, key))
        map_put(&uprobes->outer_tids, key, task_outer_tid(record->pid, record->inner_tid));
    return map_get(&uprobes->outer_tids, key) ? (uint32_t)map_get(&uprobes->outer_tids, key)
                                              : record->pid;
}

static int take_record(void *context, void *bytes, size_t size) {
    (void)size;
    struct uprobes *uprobes = context;
    const struct uprobe_record *record = bytes;
    const struct uprobe_point *point = uprobes->points.items[record->point];
    uint8_t packed[UPROBE_PACKED_BYTES];
    uprobe_record_pack(record, &point->values, packed);
    uprobes->take(uprobes->context,
                  &(struct probe_hit){&point->shown,
                                      {record->pid, outer_tid(uprobes, record)},
                                      record->monotonic_ns + (uint64_t)uprobes->clock_offset_ns,
                                      record->words[UPROBE_STACK_POINTER],
                                      arch_return_address(record->words[UPROBE_RETURN_ADDRESS]),
                                      (const char *)packed});
    return 0;
}

static const char *explain(struct uprobes *uprobes, int error) {
    if (error == EPERM || error == EACCES)
        return "a uprobe needs root";
    char *text = string_format("the kernel refused a uprobe: %s", strerror(error));
    const char *kept = interner_keep(&uprobes->texts, text);
    free(text);
    return kept;
}

static const char *start(struct uprobes *uprobes) {
    char type[16] = "";
    FILE *file = fopen("/sys/bus/event_source/devices/uprobe/type", "re");
    if (!file)
        return "this kernel has no uprobes";
    uprobes->event_type = fgets(type, sizeof type, file) ? (int)strtol(type, NULL, 10) : -1;
    fclose(file);
    libbpf_set_print(NULL);
    struct ring_buffer *reader;
    if ((uprobes->ring = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "weft", 0, 0, RING_BYTES, NULL)) <
            0 ||
        (uprobes->losses = bpf_map_create(BPF_MAP_TYPE_ARRAY, "weft", sizeof(uint32_t),
                                          sizeof(uint64_t), 1, NULL)) < 0 ||
        libbpf_get_error(reader = ring_buffer__new(uprobes->ring, take_record, uprobes, NULL)))
        return explain(uprobes, errno);
    __atomic_store_n(&uprobes->reader, reader, __ATOMIC_RELEASE);
    return NULL;
}

static void *close_event(void *event) {
    close((int)(intptr_t)event);
    return NULL;
}

// The kernel waits for tens of milliseconds at each, so they are closed side by side.
static void close_events(struct uprobes *uprobes, struct probed_process *process, size_t kept) {
    for (pthread_t closer; process->events.count > kept;) {
        void *event = (void *)(intptr_t)process->events.items[--process->events.count];
        if (helper_thread_start(&closer, "weft-uprobe", close_event, event) == 0)
            ARRAY_PUSH(&uprobes->closers, closer);
        else
            close_event(event);
    }
}

static uint64_t start_of(uint32_t pid) {
    struct procfs_stat stat;
    return procfs_read_stat((struct task_id){pid, pid}, &stat) ? stat.start_ticks : UINT64_MAX;
}

static void forget_processes(struct uprobes *uprobes, bool all) {
    size_t kept = 0;
    ARRAY_EACH (process, &uprobes->processes) {
        if (!all && start_of(process->pid) == process->start_ticks) {
            uprobes->processes.items[kept++] = *process;
            continue;
        }
        close_events(uprobes, process, 0);
        ARRAY_FREE(&process->events);
        map_free(&process->probes);
    }
    uprobes->processes.count = kept;
    kept = 0;
    ARRAY_EACH (closer, &uprobes->closers)
        if ((all ? pthread_join(*closer, NULL) : pthread_tryjoin_np(*closer, NULL)) != 0)
            uprobes->closers.items[kept++] = *closer;
    uprobes->closers.count = kept;
}

static struct probed_process *process_of(struct uprobes *uprobes, uint32_t pid) {
    forget_processes(uprobes, false);
    ARRAY_EACH (process, &uprobes->processes)
        if (process->pid == pid)
            return process;
    ARRAY_PUSH(&uprobes->processes,
               (struct probed_process){.pid = pid, .start_ticks = start_of(pid)});
    return ARRAY_LAST(&uprobes->processes);
}

struct numbered_points {
    struct uprobe_points points;
    uint32_t first;
};

static const struct numbered_points *points_of(struct uprobes *uprobes, const struct elf_file *file,
                                               const struct probe_plan *plan,
                                               const struct planned_probe *probe) {
    struct numbered_points *found = map_get_pointer(&uprobes->points_by_probe, (uintptr_t)probe);
    if (found)
        return found;
    found = memory_zeroed(1, sizeof *found);
    *found = (struct numbered_points){uprobe_points_find(file, plan, probe, &uprobes->texts),
                                      (uint32_t)uprobes->points.count};
    map_put(&uprobes->points_by_probe, (uintptr_t)probe, (uintptr_t)found);
    ARRAY_EACH (point, &found->points) {
        point->shown.number = (uint32_t)uprobes->points_by_probe.count;
        ARRAY_PUSH(&uprobes->points, point);
    }
    return found;
}

// Returns an error number, or 0.
static int open_event(struct uprobes *uprobes, struct probed_process *process,
                      const struct elf_file *file, uint32_t number) {
    const struct uprobe_point *point = uprobes->points.items[number];
    struct uprobe_program program = {uprobes->ring, uprobes->losses, process->pid, number,
                                     .values = &point->values};
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/ns/pid", process->pid);
    int loaded = stat(path, &program.pid_namespace) == 0 ? uprobe_program_load(&program) : -1;
    if (loaded < 0)
        return errno;
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->fd);
    struct perf_event_attr attributes = {.type = (uint32_t)uprobes->event_type,
                                         .size = sizeof attributes,
                                         .config = point->semaphore_offset << 32,
                                         .uprobe_path = (uintptr_t)path,
                                         .probe_offset = point->file_offset};
    int event =
        (int)syscall(SYS_perf_event_open, &attributes, process->pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    int error = event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, loaded) != 0 ? errno : 0;
    if (event >= 0)
        ARRAY_PUSH(&process->events, event);
    close(loaded);
    return error;
}

// Returns why it could not, or NULL. The entry comes last, so that no call is seen without its
// exit.
static const char *place(struct uprobes *uprobes, struct probed_process *process,
                         const struct elf_file *file, const struct numbered_points *found) {
    size_t before = process->events.count;
    if (!found->points.count)
        return "a uprobe would not be safe there";
    if (before + found->points.count > MOST_IN_A_PROCESS)
        return "a process gets at most 256 uprobes";
    int error = 0;
    for (size_t i = found->points.count; i-- && !error;)
        error = open_event(uprobes, process, file, found->first + (uint32_t)i);
    if (error)
        close_events(uprobes, process, before);
    return error ? explain(uprobes, error) : NULL;
}

bool uprobes_place(struct uprobes *uprobes, uint32_t pid, const struct elf_file *file,
                   struct probe_plan *plan, bool is_unpatchable) {
    pthread_mutex_lock(&uprobes->lock);
    struct probed_process *process = NULL;
    bool has_any = false;
    for (int list = 0; list <= is_unpatchable; list++) {
        ARRAY_EACH (probe, list ? &plan->patched : &plan->unpatched) {
            if (!probe->may_have_uprobe)
                continue;
            if (!uprobes->reader && !uprobes->obstacle)
                uprobes->obstacle = start(uprobes);
            if ((probe->why_no_uprobe = uprobes->obstacle))
                continue;
            process = process ? process : process_of(uprobes, pid);
            if (!map_get(&process->probes, (uintptr_t)probe) &&
                (probe->why_no_uprobe =
                     place(uprobes, process, file, points_of(uprobes, file, plan, probe))))
                continue;
            map_put(&process->probes, (uintptr_t)probe, 1);
            probe->has_uprobe = has_any = true;
        }
    }
    pthread_mutex_unlock(&uprobes->lock);
    return has_any;
}

bool uprobes_may_hit(const struct uprobes *uprobes) {
    return __atomic_load_n(&uprobes->reader, __ATOMIC_ACQUIRE);
}

// The two clocks drift apart, and the closest of a few readings has not been interrupted.
static int64_t clock_offset_ns(void) {
    int64_t offset_ns = 0, closest_ns = INT64_MAX;
    for (int i = 0; i < 3; i++) {
        struct timespec now;
        int64_t before_ns = (int64_t)os_clock_ns();
        clock_gettime(CLOCK_MONOTONIC, &now);
        int64_t took_ns = (int64_t)os_clock_ns() - before_ns;
        if (took_ns < closest_ns)
            offset_ns =
                before_ns + (closest_ns = took_ns) / 2 - (now.tv_sec * NS_PER_S + now.tv_nsec);
    }
    return offset_ns;
}

uint64_t uprobes_take(struct uprobes *uprobes,
                      void (*take)(void *context, const struct probe_hit *hit), void *context,
                      bool is_sweep) {
    pthread_mutex_lock(&uprobes->lock);
    uint64_t known = uprobes->lost;
    uprobes->take = take;
    uprobes->context = context;
    if (is_sweep || !uprobes->clock_offset_ns)
        uprobes->clock_offset_ns = clock_offset_ns();
    ring_buffer__consume(uprobes->reader);
    if (is_sweep)
        bpf_map_lookup_elem(uprobes->losses, &(uint32_t){0}, &uprobes->lost);
    uint64_t lost = uprobes->lost - known;
    pthread_mutex_unlock(&uprobes->lock);
    return lost;
}

void uprobes_destroy(struct uprobes *uprobes) {
    forget_processes(uprobes, true);
    ring_buffer__free(uprobes->reader);
    if (uprobes->ring >= 0)
        close(uprobes->ring);
    if (uprobes->losses >= 0)
        close(uprobes->losses);
    MAP_EACH (entry, &uprobes->points_by_probe) {
        struct numbered_points *found = (void *)(uintptr_t)entry->value;
        ARRAY_FREE(&found->points);
        free(found);
    }
    map_free(&uprobes->points_by_probe);
    map_free(&uprobes->outer_tids);
    interner_free(&uprobes->texts);
    ARRAY_FREE(&uprobes->points);
    ARRAY_FREE(&uprobes->processes);
    ARRAY_FREE(&uprobes->closers);
    free(uprobes);
}
