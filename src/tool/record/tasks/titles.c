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

void titles_read(struct tasks *tasks, struct process *process) {
    char *text = task_command(process->row.pid);
    process->title_ns = clock_now_ns(tasks->clock);
    bool is_first = process->came_by_exec && tasks->is_attached && !process->image_number;
    if (text && strcmp(text, process->row.command) != 0 &&
        (is_first || is_title(text, process->row.command))) {
        free(process->title);
        process->title = text;
    } else {
        free(text);
    }
}

void titles_renew(struct tasks *tasks) {
    int64_t now_ns = clock_now_ns(tasks->clock);
    MAP_EACH (entry, &tasks->processes) {
        struct process *process = (void *)(uintptr_t)entry->value;
        int64_t pause_ns = min_i64((now_ns - process->row.start_ns) / 4, LONGEST_PAUSE_NS);
        if (process->is_keyed && process->row.ending == TRACE_STILL_RUNNING && !process->title &&
            now_ns - process->title_ns >= pause_ns)
            titles_read(tasks, process);
    }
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
