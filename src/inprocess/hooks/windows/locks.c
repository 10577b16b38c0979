// --locks: critical sections, slim locks, and what is made of WaitOnAddress. A lock is first tried,
// to learn if it is free.
#include "hooks/services.h"
#include "hooks/windows/replacements.h"
#include "runtime/lock_notes.h"
#include "wire/waits.h"

#include <windows.h>

#define CALLER __builtin_return_address(0)

static struct lock_notes notes;

void locks_forget_owners(void) {
    lock_notes_forget_owners(&notes);
}

static inline bool is_on(void) {
    return has_feature(WIRE_RECORDS_LOCKS);
}

static inline void note_taken(const void *lock, const void *caller, bool is_taken) {
    if (is_taken)
        lock_note_taken(lock_note_of(&notes, lock), lock, GetCurrentThreadId(), caller);
}

// Before the real call, so that it is stamped earlier than the end of the wait.
static inline void note_release(const void *lock) {
    struct lock_note *note = lock_note_of(&notes, lock);
    if (lock_note_has_waiters(note) && is_on()) {
        struct event event = lock_note_event(note, WIRE_LOCK_RELEASE, lock, GetCurrentThreadId());
        weft_hook_record(&event);
    }
    lock_note_released(note);
}

__attribute__((noinline)) static void wait_for(void *lock, void (*take)(void *)) {
    if (!is_on())
        return take(lock);
    struct event event = lock_note_wait(lock_note_of(&notes, lock), lock);
    weft_hook_record(&event);
    take(lock);
    event = lock_note_wait_end(lock_note_of(&notes, lock), true);
    weft_hook_record(&event);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these take names
#define LOCK_HOOKS(name, result, take, try, release, is_outermost)                                 \
    static void (*next_take_##name)(void *), (*next_release_##name)(void *);                       \
    static result (*next_try_##name)(void *);                                                      \
    static void take_##name(void *lock) {                                                          \
        if (!LIKELY(try(lock)))                                                                    \
            wait_for(lock, next_take_##name);                                                      \
        note_taken(lock, CALLER, is_outermost);                                                    \
    }                                                                                              \
    static result try_##name(void *lock) {                                                         \
        result is_taken = next_try_##name(lock);                                                   \
        note_taken(lock, CALLER, is_taken && (is_outermost));                                      \
        return is_taken;                                                                           \
    }                                                                                              \
    static void release_##name(void *lock) {                                                       \
        if (is_outermost)                                                                          \
            note_release(lock);                                                                    \
        next_release_##name(lock);                                                                 \
    }                                                                                              \
    static const struct system_hook name##_hooks[] = {                                             \
        {#take, &next_take_##name, take_##name},                                                   \
        {#try, &next_try_##name, try_##name},                                                      \
        {#release, &next_release_##name, release_##name}};
// NOLINTEND(bugprone-macro-parentheses)

LOCK_HOOKS(section, BOOL, EnterCriticalSection, TryEnterCriticalSection, LeaveCriticalSection,
           ((CRITICAL_SECTION *)lock)->RecursionCount == 1)
LOCK_HOOKS(exclusive, BOOLEAN, AcquireSRWLockExclusive, TryAcquireSRWLockExclusive,
           ReleaseSRWLockExclusive, true)
LOCK_HOOKS(shared, BOOLEAN, AcquireSRWLockShared, TryAcquireSRWLockShared, ReleaseSRWLockShared,
           true)

static __typeof__(SleepConditionVariableCS) *next_sleep_section;
static __typeof__(SleepConditionVariableSRW) *next_sleep_slim;

// These two release the lock and take it again, inside the system.
static BOOL sleep_section(CONDITION_VARIABLE *condition, CRITICAL_SECTION *lock, DWORD timeout_ms) {
    note_release(lock);
    BOOL is_woken = next_sleep_section(condition, lock, timeout_ms);
    note_taken(lock, CALLER, true);
    return is_woken;
}

static BOOL sleep_slim(CONDITION_VARIABLE *condition, SRWLOCK *lock, DWORD timeout_ms,
                       ULONG flags) {
    note_release(lock);
    BOOL is_woken = next_sleep_slim(condition, lock, timeout_ms, flags);
    note_taken(lock, CALLER, true);
    return is_woken;
}

static __typeof__(WaitOnAddress) *next_wait_on_address;
static void (*next_wake_one)(void *), (*next_wake_all)(void *);

// It is recorded as a futex, and the analysis tells the locks among those.
static BOOL wait_on_address(volatile void *address, void *unwanted, SIZE_T size, DWORD timeout_ms) {
    if (!is_on())
        return next_wait_on_address(address, unwanted, size, timeout_ms);
    struct arch_registers here = arch_registers_here();
    weft_hook_record(
        &(struct event){.kind = WIRE_BLOCKING_CALL,
                        .values = {(uintptr_t)next_wait_on_address,
                                   wire_subject_of(WIRE_ON_FUTEX, (uintptr_t)address).word},
                        .origin = &here});
    BOOL is_woken = next_wait_on_address(address, unwanted, size, timeout_ms);
    union wire_timeout timeout = {.ns = is_woken ? 0 : timeout_ms * UINT64_C(1000000)};
    weft_hook_record_values(WIRE_BLOCKING_CALL_END, (uint64_t[4]){timeout.word}, 4);
    return is_woken;
}

static inline void note_wake(void *address) {
    struct arch_registers here = arch_registers_here();
    union wire_subject subject = wire_subject_of(WIRE_ON_FUTEX, (uintptr_t)address);
    if (is_on())
        weft_hook_record(&(struct event){.kind = WIRE_WAKE_WITH_STACK,
                                         .values = {wire_subject_for(subject, WIRE_WAKES).word},
                                         .origin = &here});
}

static void wake_one(void *address) {
    note_wake(address);
    next_wake_one(address);
}

static void wake_all(void *address) {
    note_wake(address);
    next_wake_all(address);
}

uint64_t lock_replacement(const struct import *import) {
    static const struct system_hook waiting_hooks[] = {
        {"SleepConditionVariableCS", &next_sleep_section, sleep_section},
        {"SleepConditionVariableSRW", &next_sleep_slim, sleep_slim},
        {"WaitOnAddress", &next_wait_on_address, wait_on_address},
        {"WakeByAddressSingle", &next_wake_one, wake_one},
        {"WakeByAddressAll", &next_wake_all, wake_all}};
    static const struct system_hook *const families[] = {section_hooks, exclusive_hooks,
                                                         shared_hooks};
    if (!is_on())
        return 0;
    uint64_t hook = system_replacement(import, waiting_hooks, ARRAYSIZE(waiting_hooks));
    // ntdll has the same functions under longer names.
    struct import plain = *import;
    plain.name += strncmp(plain.name, "Rtl", strlen("Rtl")) == 0 ? strlen("Rtl") : 0;
    for (size_t i = 0; !hook && i < ARRAYSIZE(families); i++)
        hook = system_replacement(&plain, families[i], ARRAYSIZE(section_hooks));
    return hook;
}
