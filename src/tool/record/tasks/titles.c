#include "record/tasks/titles.h"

#include "base/numbers.h"
#include "record/drain/clock.h"
#include "record/tasks/task_facts.h"

#define LONGEST_PAUSE_NS (8 * NS_PER_S)

// Many programs cut their arguments up in place, but leave their own name alone. A title has
// blanks, and so is quoted.
static bool is_title(const char *text, const char *command) {
    size_t length = strcspn(text, " ");
    return text[0] == '\'' || length != strcspn(command, " ") ||
           strncmp(text, command, length) != 0;
}

// Takes over `text`, which has just been read.
static void take_title(struct tasks *tasks, struct process *process, char *text, int64_t read_ns) {
    process->title_ns = read_ns;
    bool is_first = process->came_by_exec && tasks->is_attached && !process->image_number;
    if (text && strcmp(text, process->row.command) != 0 &&
        (is_first || is_title(text, process->row.command))) {
        free(process->title);
        process->title = text;
    } else {
        free(text);
    }
}

void titles_read(struct tasks *tasks, struct process *process) {
    char *text = task_command(process->row.pid);
    take_title(tasks, process, text, clock_now_ns(tasks->clock));
}

// Reading waits for the process's lock on its memory, which a busy one may hold for long. The
// sampler must not wait with it, so our own lock is released meanwhile.
void titles_renew(struct tasks *tasks) {
    int64_t now_ns = clock_now_ns(tasks->clock);
    ARRAY(struct process *) due = {0}; // only this thread forgets processes
    MAP_EACH (entry, &tasks->processes) {
        struct process *process = (void *)(uintptr_t)entry->value;
        int64_t pause_ns = min_i64((now_ns - process->row.start_ns) / 4, LONGEST_PAUSE_NS);
        if (process->is_keyed && process->row.ending == TRACE_STILL_RUNNING && !process->title &&
            now_ns - process->title_ns >= pause_ns)
            ARRAY_PUSH(&due, process);
    }
    ARRAY_EACH (process, &due) {
        uint32_t pid = (*process)->row.pid;
        pthread_mutex_unlock(&tasks->lock);
        char *text = task_command(pid);
        int64_t read_ns = clock_now_ns(tasks->clock);
        pthread_mutex_lock(&tasks->lock);
        take_title(tasks, *process, text, read_ns);
    }
    ARRAY_FREE(&due);
}

// What was read after an exec is the next image's.
void titles_settle(struct tasks *tasks, int64_t until_ns) {
    MAP_EACH (entry, &tasks->processes) {
        struct process *process = (void *)(uintptr_t)entry->value;
        if (!process->title || process->title_ns > until_ns)
            continue;
        if (process->row.ending != TRACE_REPLACED || process->row.end_ns > process->title_ns)
            registry_set_command(tasks, process, process->title);
        free(process->title);
        process->title = NULL;
    }
}
