// Does for liveness locks what Linux's kernel does. A thread's handle is signalled only after its
// last TLS callback and DllMain, however the thread ended, so the runtime needs no destructor.
#include "base/array.h"
#include "base/numbers.h"
#include "os/windows/link.h"
#include "record/drain/shared.h"
#include "wire/attachment.h"

#include <string.h>

struct watched_thread {
    HANDLE handle; // NULL if it may not be opened: the end of its process then ends it
    uint32_t slot;
    struct thread_liveness_lock seen;
};

// A process has one recording, whose memory lasts as long as the process.
static ARRAY(struct watched_thread) watched;
static bool is_watched[WIRE_SLOTS];

static struct thread_liveness_lock read_liveness_lock(const struct shared *shared, uint32_t slot) {
    const struct thread_liveness_lock *held =
        (const void *)&shared->memory->slots[slot].liveness_lock;
    uint32_t state = __atomic_load_n(&held->state, __ATOMIC_ACQUIRE);
    return (struct thread_liveness_lock){state, held->pid, held->tid, held->created};
}

// The slot may have been freed with its process, and be another thread's by now.
static bool still_holds(const struct shared *shared, const struct watched_thread *thread) {
    struct thread_liveness_lock now = read_liveness_lock(shared, thread->slot);
    return now.state == LIVENESS_LOCK_HELD && now.tid == thread->seen.tid &&
           now.created == thread->seen.created;
}

static void watch(struct shared *shared, uint32_t slot, struct thread_liveness_lock seen) {
    HANDLE handle = OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, seen.tid);
    uint64_t created = handle ? thread_creation_time(handle) : 0;
    bool is_gone = handle ? created && seen.created && created != seen.created
                          : GetLastError() == ERROR_INVALID_PARAMETER;
    if (is_gone) {
        os_liveness_lock_cut(&shared->memory->slots[slot].liveness_lock);
        if (handle)
            CloseHandle(handle);
        return;
    }
    ARRAY_PUSH(&watched, (struct watched_thread){handle, slot, seen});
    is_watched[slot] = true;
}

// One call asks about a whole group, and most often none has ended.
static void cut_ended(struct shared *shared, const struct watched_thread *group, size_t count) {
    HANDLE handles[MAXIMUM_WAIT_OBJECTS];
    uint32_t slots[MAXIMUM_WAIT_OBJECTS];
    DWORD open = 0;
    for (size_t i = 0; i < count; i++)
        if (group[i].handle && still_holds(shared, &group[i])) {
            handles[open] = group[i].handle;
            slots[open++] = group[i].slot;
        }
    for (DWORD first = 0, ended; first < open; first += ended + 1) {
        ended = WaitForMultipleObjects(open - first, handles + first, FALSE, 0) - WAIT_OBJECT_0;
        if (ended >= open - first)
            break;
        os_liveness_lock_cut(&shared->memory->slots[slots[first + ended]].liveness_lock);
    }
}

static void forget_those_that_left(const struct shared *shared) {
    size_t kept = 0;
    ARRAY_EACH (thread, &watched) {
        is_watched[thread->slot] = still_holds(shared, thread);
        if (is_watched[thread->slot])
            watched.items[kept++] = *thread;
        else if (thread->handle)
            CloseHandle(thread->handle);
    }
    watched.count = kept;
}

void shared_mark_liveness_locks(struct shared *shared) {
    WIRE_TAKEN_SLOTS_EACH (slot, shared->memory) {
        struct thread_liveness_lock seen = read_liveness_lock(shared, slot);
        if (!is_watched[slot] && seen.state == LIVENESS_LOCK_HELD)
            watch(shared, slot, seen);
    }
    for (size_t first = 0; first < watched.count; first += MAXIMUM_WAIT_OBJECTS)
        cut_ended(shared, watched.items + first,
                  min_u64(watched.count - first, MAXIMUM_WAIT_OBJECTS));
    forget_those_that_left(shared);
}
