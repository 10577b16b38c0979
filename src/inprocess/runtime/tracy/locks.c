// Tracy's C functions for locks. They are called whether or not a thread has to wait, so the
// threads that hold or want a lock are counted to find that out.
#include "os/os.h"
#include "runtime/tracy/tracy.h"

enum { THREAD_IDS = 1 << 22 };

struct __tracy_lockable_context_data {
    uint32_t is_used, claims, shared_claims, owner;
    struct weft_site site;
    char name[64];
};

struct __tracy_shared_lockable_context_data {
    struct __tracy_lockable_context_data plain;
};

static struct tracy_pool locks = {.object_bytes = sizeof(struct __tracy_lockable_context_data),
                                  .capacity = 1 << 17};

// Not thread-local storage, which a plugin would get from malloc.
static bool *is_waiting(uint32_t thread) {
    static void *table;
    bool *flags = tracy_table(&table, THREAD_IDS * sizeof *flags);
    return flags ? &flags[thread % THREAD_IDS] : NULL;
}

TracyCLockCtx ___tracy_announce_lockable_ctx(const struct ___tracy_source_location_data *place) {
    TracyCLockCtx lock = tracy_pool_take(&locks);
    if (lock) {
        lock->claims = lock->shared_claims = lock->owner = 0;
        ___tracy_custom_name_lockable_ctx(lock, place->name ? place->name : place->function,
                                          SIZE_MAX);
    }
    return lock;
}

void ___tracy_terminate_lockable_ctx(TracyCLockCtx lock) {
    if (lock)
        tracy_pool_give(&locks, lock);
}

void ___tracy_custom_name_lockable_ctx(TracyCLockCtx lock, const char *name, size_t size) {
    if (!lock)
        return;
    tracy_copy_text(lock->name, sizeof lock->name, name, size);
    lock->site = (struct weft_site){.name = lock->name};
}

static void begin_wait(TracyCLockCtx lock) {
    if (!tracy_is_active())
        return;
    uint32_t thread = os_known_thread_id();
    bool *waits = is_waiting(thread);
    if (waits && __atomic_load_n(&lock->owner, __ATOMIC_RELAXED) != thread) {
        *waits = true;
        weft_lock_wait(&lock->site, lock);
    }
}

// Of a writer and a reader that come at once, at least one sees the other's claim.
int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock) {
    if (lock && (__atomic_fetch_add(&lock->claims, 1, __ATOMIC_SEQ_CST) ||
                 __atomic_load_n(&lock->shared_claims, __ATOMIC_SEQ_CST)))
        begin_wait(lock);
    return 1;
}

static void end_wait(TracyCLockCtx lock, uint32_t thread) {
    bool *waits = is_waiting(thread);
    if (waits && *waits) {
        *waits = false;
        weft_lock_wait_end(lock);
    }
}

void ___tracy_after_lock_lockable_ctx(TracyCLockCtx lock) {
    if (!lock)
        return;
    uint32_t thread = os_known_thread_id();
    end_wait(lock, thread);
    __atomic_store_n(&lock->owner, thread, __ATOMIC_RELAXED);
    if (tracy_is_active())
        weft_lock_taken(lock); // as a tail call, it notes the program's return address
}

void ___tracy_after_try_lock_lockable_ctx(TracyCLockCtx lock, int32_t acquired) {
    if (!lock || !acquired)
        return;
    __atomic_fetch_add(&lock->claims, 1, __ATOMIC_RELAXED);
    ___tracy_after_lock_lockable_ctx(lock);
}

void ___tracy_after_unlock_lockable_ctx(TracyCLockCtx lock) {
    if (!lock)
        return;
    // By now the next thread may have it.
    uint32_t thread = os_known_thread_id();
    if (__atomic_compare_exchange_n(&lock->owner, &thread, 0, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED) &&
        tracy_is_active())
        weft_lock_release(lock);
    __atomic_fetch_sub(&lock->claims, 1, __ATOMIC_RELAXED);
}

void ___tracy_mark_lockable_ctx(TracyCLockCtx lock,
                                const struct ___tracy_source_location_data *place) {
    (void)lock, (void)place;
}

// A writer takes a shared lock as it takes a plain one.
static TracyCLockCtx plain(TracyCSharedLockCtx lock) {
    return (TracyCLockCtx)lock;
}

TracyCSharedLockCtx
___tracy_announce_shared_lockable_ctx(const struct ___tracy_source_location_data *place) {
    return (TracyCSharedLockCtx)___tracy_announce_lockable_ctx(place);
}

void ___tracy_terminate_shared_lockable_ctx(TracyCSharedLockCtx lock) {
    ___tracy_terminate_lockable_ctx(plain(lock));
}

void ___tracy_custom_name_shared_lockable_ctx(TracyCSharedLockCtx lock, const char *name,
                                              size_t size) {
    ___tracy_custom_name_lockable_ctx(plain(lock), name, size);
}

void ___tracy_mark_shared_lockable_ctx(TracyCSharedLockCtx lock,
                                       const struct ___tracy_source_location_data *place) {
    ___tracy_mark_lockable_ctx(plain(lock), place);
}

int32_t ___tracy_before_lock_shared_lockable_ctx(TracyCSharedLockCtx lock) {
    return ___tracy_before_lock_lockable_ctx(plain(lock));
}

void ___tracy_after_lock_shared_lockable_ctx(TracyCSharedLockCtx lock) {
    ___tracy_after_lock_lockable_ctx(plain(lock));
}

void ___tracy_after_try_lock_shared_lockable_ctx(TracyCSharedLockCtx lock, int32_t acquired) {
    ___tracy_after_try_lock_lockable_ctx(plain(lock), acquired);
}

void ___tracy_after_unlock_shared_lockable_ctx(TracyCSharedLockCtx lock) {
    ___tracy_after_unlock_lockable_ctx(plain(lock));
}

// A reader waits only for writers.
int32_t ___tracy_before_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock) {
    if (!lock)
        return 1;
    __atomic_fetch_add(&lock->plain.shared_claims, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&lock->plain.claims, __ATOMIC_SEQ_CST))
        begin_wait(plain(lock));
    return 1;
}

void ___tracy_after_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock) {
    if (!lock)
        return;
    end_wait(plain(lock), os_known_thread_id());
    if (tracy_is_active())
        weft_lock_taken(lock);
}

void ___tracy_after_try_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock,
                                                        int32_t acquired) {
    if (!lock || !acquired)
        return;
    __atomic_fetch_add(&lock->plain.shared_claims, 1, __ATOMIC_RELAXED);
    ___tracy_after_lock_shared_shared_lockable_ctx(lock);
}

void ___tracy_after_unlock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock) {
    if (!lock)
        return;
    // By now a writer may have it.
    if (!__atomic_load_n(&lock->plain.owner, __ATOMIC_RELAXED) && tracy_is_active())
        weft_lock_release(lock);
    __atomic_fetch_sub(&lock->plain.shared_claims, 1, __ATOMIC_RELAXED);
}
