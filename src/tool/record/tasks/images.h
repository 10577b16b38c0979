// The runtime's side of tasks.h: what threads say of themselves. Safe to call from any thread.
#pragma once

#include "record/tasks/tasks.h"
#include "wire/layout.h"

struct task_binding {
    uint32_t process, thread;
};

// Finds or adds the thread that holds a slot. Call it in the order in which slots were taken.
struct task_binding images_bind(struct tasks *tasks, const struct wire_identity *identity,
                                int64_t image_start_ns, int64_t start_ns);
// Returns when the thread ended: as the kernel says, or else at `guess_ns`.
int64_t images_end_thread(struct tasks *tasks, struct task_binding task, int64_t last_event_ns,
                          int64_t guess_ns);

void images_look_for_endings(struct tasks *tasks);
// Changes whenever images_is_gone() may have.
uint64_t images_endings(const struct tasks *tasks);
// True if the thread's image is certainly over, whatever its liveness lock says.
bool images_is_gone(struct tasks *tasks, struct task_binding task);

// The same, but true also where that is only likely.
bool images_has_ended(struct tasks *tasks, uint32_t id);
// `otherwise` if the process has not ended, or is forgotten.
int64_t images_end_ns(struct tasks *tasks, uint32_t id, int64_t otherwise);
// Gives the time, unless the thread is forgotten.
bool images_thread_has_ended(struct tasks *tasks, uint32_t id, int64_t *end_ns);
// An id among those of threads, for a fiber. Its row is the caller's to write.
uint32_t images_new_fiber(struct tasks *tasks);
// The same for a track that counts as neither a thread nor a fiber.
uint32_t images_new_track(struct tasks *tasks);
// Reports the resident memory of each process whose memory has changed, with its first thread.
void images_measure_memory(struct tasks *tasks,
                           void (*report)(void *context, uint32_t thread, uint64_t bytes),
                           void *context);

// Reports each process that is running, with its first thread.
void images_list_running(struct tasks *tasks,
                         void (*report)(void *context, const struct trace_process *process,
                                        uint32_t thread),
                         void *context);
// Adds to the reasons why allocations of the process go unseen.
void images_add_blind_spot(struct tasks *tasks, uint32_t id, const char *why);
void images_add_blind_spot_of(struct tasks *tasks, uint32_t pid, int64_t time_ns, const char *why);
bool images_has_blind_spot(struct tasks *tasks, uint32_t id);
// The start of the process's pause for the scan for leaks, or its end.
void images_note_pause(struct tasks *tasks, uint32_t id, int64_t time_ns, bool is_end);
// `why` the scan for leaks failed is a static text.
void images_set_unscanned(struct tasks *tasks, uint32_t id, const char *why);

// `arguments` is as for command_of_bytes().
void images_set_command(struct tasks *tasks, uint32_t id, const char *arguments, size_t length);
// `is_own` tells a name given to weft from one given to the system.
void images_name_thread(struct tasks *tasks, uint32_t id, const char *name, bool is_own,
                        int64_t time_ns);
