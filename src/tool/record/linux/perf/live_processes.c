#include "record/linux/perf/live_processes.h"

#include "base/memory.h"
#include "record/linux/stacks/mapped_files.h"

struct live_process {
    struct address_space space;
    struct modules *modules;
    // After lost records this may be wrong. Too high, and the entry stays until its pid is used
    // again; too low, and it is dropped early and then made anew from /proc.
    uint32_t threads;
    uint32_t gaps_mended;
};

static void destroy(struct live_process *process) {
    if (process)
        address_space_clear(&process->space);
    free(process);
}

static struct live_process *start_anew(struct live_processes *processes, uint32_t pid) {
    destroy(map_get_pointer(&processes->by_pid, pid));
    modules_forget_generated(processes->modules, pid);
    struct live_process *process = memory_zeroed(1, sizeof *process);
    *process = (struct live_process){
        .modules = processes->modules, .threads = 1, .gaps_mended = processes->gaps};
    map_put(&processes->by_pid, pid, (uintptr_t)process);
    return process;
}

static struct live_process *find_or_add(struct live_processes *processes, uint32_t pid) {
    struct live_process *process = map_get_pointer(&processes->by_pid, pid);
    if (!process) {
        process = start_anew(processes, pid);
        process->gaps_mended--; // its start was missed
    }
    return process;
}

void live_processes_forked(struct live_processes *processes, uint32_t parent, uint32_t child) {
    struct live_process *original = find_or_add(processes, parent);
    if (parent == child) {
        original->threads++;
        return;
    }
    struct live_process *copy = start_anew(processes, child);
    address_space_copy(&copy->space, &original->space);
    address_space_inherit_generated(&copy->space, processes->modules, child);
    copy->gaps_mended = original->gaps_mended;
}

void live_processes_execed(struct live_processes *processes, uint32_t pid) {
    start_anew(processes, pid);
}

static void add_mapping(void *context, const struct code_mapping *mapping) {
    struct live_process *process = context;
    address_space_map(&process->space, process->modules, mapping);
}

void live_processes_mapped(struct live_processes *processes, const struct code_mapping *mapping) {
    struct live_process *process = find_or_add(processes, mapping->pid);
    struct code_place before;
    bool covers_file = address_space_find(&process->space, mapping->start, &before) &&
                       before.module->kind == MODULE_FILE;
    if (!covers_file || !code_mapping_find_original(mapping, add_mapping, process))
        add_mapping(process, mapping);
}

void live_processes_thread_exited(struct live_processes *processes, uint32_t pid) {
    struct live_process *process = map_get_pointer(&processes->by_pid, pid);
    if (process && --process->threads == 0) {
        map_remove(&processes->by_pid, pid);
        destroy(process);
        modules_forget_generated(processes->modules, pid);
    }
}

void live_processes_missed_records(struct live_processes *processes) {
    processes->gaps++;
}

const struct address_space *live_processes_space(struct live_processes *processes, uint32_t pid) {
    struct live_process *process = find_or_add(processes, pid);
    if (process->gaps_mended != processes->gaps) {
        process->gaps_mended = processes->gaps;
        code_mappings_list(pid, add_mapping, process);
    }
    return &process->space;
}

void live_processes_free(struct live_processes *processes) {
    MAP_EACH (entry, &processes->by_pid)
        destroy((void *)(uintptr_t)entry->value);
    map_free(&processes->by_pid);
}
