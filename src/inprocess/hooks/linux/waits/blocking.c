#include "hooks/linux/waits/blocking.h"

uint32_t blocking_mode;

uint32_t blocking_find_mode(void) {
    const struct wire_settings *settings = weft_hook_settings();
    uint32_t mode = settings && !settings->flags ? 0 : MODE_IS_KNOWN;
    if (settings)
        mode |= settings->flags;
    __atomic_store_n(&blocking_mode, mode, __ATOMIC_RELAXED);
    return mode;
}

// The report of locks needs the stacks of those that libc does not know as locks.
void blocking_begin(const void *function, struct subject subject) {
    bool kernel_has_stacks = mode_has(WIRE_KERNEL_HAS_STACKS);
    subject.is.has_scripts =
        kernel_has_stacks && mode_has(WIRE_RECORDS_WAITS) && weft_hook_has_interpreter();
    if (kernel_has_stacks && !subject.is.has_scripts && subject.is.kind != WIRE_ON_FUTEX &&
        subject.is.kind != WIRE_ON_SEMAPHORE) {
        // Only the slower way gives a lock the name of its variable.
        if (subject.is.kind >= WIRE_ON_MUTEX && subject.is.kind <= WIRE_ON_BARRIER)
            weft_hook_record(
                &(struct event){.kind = WIRE_BARE_BLOCKING_CALL, .values = {subject.is.word}});
        else
            weft_hook_record_values(WIRE_BARE_BLOCKING_CALL,
                                    (uint64_t[]){subject.is.word, subject.name}, 2);
        return;
    }
    struct arch_registers here = arch_registers_here();
    weft_hook_record(&(struct event){.kind = WIRE_BLOCKING_CALL,
                                     .values = {(uintptr_t)function, subject.is.word, subject.name},
                                     .origin = &here});
}

void blocking_end(uint64_t timeout, uint64_t count, struct subject found) {
    weft_hook_record_values(WIRE_BLOCKING_CALL_END,
                            (uint64_t[]){timeout, count, found.is.word, found.name}, 4);
}

// Call it before the real function, so that it is stamped earlier than the end of the wait.
void wake(union wire_subject subject, enum wire_operation operation) {
    bool may_be_lock = subject.kind == WIRE_ON_FUTEX || subject.kind == WIRE_ON_SEMAPHORE;
    struct arch_registers here = arch_registers_here();
    weft_hook_record(&(struct event){.kind = may_be_lock ? WIRE_WAKE_WITH_STACK : WIRE_WAKE,
                                     .values = {wire_subject_for(subject, operation).word},
                                     .origin = &here});
}

uint64_t name_announce(const char *name, size_t length, uint64_t inode, uint64_t peer_inode) {
    uint64_t hash = hash_bytes(0, name, length) | 1;
    weft_hook_record(&(struct event){.kind = WIRE_SUBJECT_NAME,
                                     .values = {hash, inode, peer_inode},
                                     .text = name,
                                     .length = length});
    return hash;
}
