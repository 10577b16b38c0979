// What Tracy 0.14 adds for C. The locks are only marked, so one thread after another can act.
#define WEFT_TRACY_MESSAGE_EXPRESSIONS
#include <tracy/TracyC.h>

#include <pthread.h>

__attribute__((unused)) static TracyCSharedLockCtx lock;

static void *reader(void *result) {
    TracyCSetThreadName(result);
    TracyCSharedLockBeforeSharedLock(lock);
    TracyCSharedLockAfterSharedLock(lock);
    TracyCSharedLockAfterSharedUnlock(lock);
    return result;
}

static void *writer(void *result) {
    TracyCSetThreadName(result);
    TracyCSharedLockBeforeLock(lock);
    TracyCSharedLockAfterLock(lock);
    TracyCSharedLockAfterUnlock(lock);
    return result;
}

static void run(void *(*work)(void *), char *name) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, name);
    pthread_join(thread, NULL);
}

static void locks(void) {
    TracyCSharedLockAnnounce(lock);
    TracyCSharedLockAfterTrySharedLock(lock, 1);
    TracyCSharedLockMark(lock);
    run(reader, "reader after reader");
    run(writer, "writer after reader");
    TracyCSharedLockAfterSharedUnlock(lock);

    TracyCSharedLockCustomName(lock, "table!", 5);
    TracyCSharedLockAfterTryLock(lock, 1);
    run(reader, "reader after writer");
    TracyCSharedLockAfterUnlock(lock);

    TracyCSharedLockAfterTryLock(lock, 0);
    TracyCSharedLockAfterTrySharedLock(lock, 0);
    run(writer, "writer alone");
    TracyCSharedLockTerminate(lock);
}

#ifdef TRACY_ENABLE
static void both_forms(void) {
    static char blocks[8];
    ___tracy_emit_memory_alloc(blocks, 1);
    ___tracy_emit_memory_alloc(blocks + 1, 2, 0);
    ___tracy_emit_memory_alloc_callstack(blocks + 2, 3, 8);
    ___tracy_emit_memory_alloc_named(blocks + 3, 4, "pool");
    ___tracy_emit_memory_alloc_callstack_named(blocks + 4, 5, 8, "pool");
    ___tracy_emit_memory_alloc_callstack_named(blocks + 5, 6, 8, 1, "pool");
    ___tracy_emit_memory_alloc_named(blocks + 6, 7, "seventh");
    ___tracy_emit_memory_alloc_named(blocks + 7, 8, "eighth");
    ___tracy_emit_memory_free(blocks);
    ___tracy_emit_memory_free_callstack(blocks + 2, 8);
    ___tracy_emit_memory_free_named(blocks + 3, "pool");
    ___tracy_emit_memory_free_callstack_named(blocks + 4, 8, "pool");
    ___tracy_emit_memory_discard("seventh");
    ___tracy_emit_memory_discard_callstack("eighth", 8);
    ___tracy_emit_logStringL(TracyMessageSeverityError, 0, 0, "known");
    ___tracy_emit_logString(-1, 0, 0, 7, "unknown!");
}
#endif

int main(int argc, char **argv) {
    locks();
    if (argc > 1) // NOLINT(bugprone-branch-clone): alike only when Tracy is off
        TracyCMessageL(argv[1]);
    else
        TracyCMessageL("plain");
#ifdef TRACY_ENABLE
    int64_t before = ___tracy_get_time();
    both_forms();
    if (___tracy_get_time() <= before)
        return 1;
#endif
    return !argv;
}
