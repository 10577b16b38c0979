// What the hooks of --waits share: the records around a call that may block, and those of wakes.
#pragma once

#include "hooks/linux/waits/timeouts.h"
#include "wire/waits.h"

// Every parameter of a hooked function is an integer or a pointer, so a hook can pass on six
// registers unseen.
typedef uintptr_t word;
typedef word any_function(word, word, word, word, word, word);

struct call {
    any_function *function;
    word a, b, c, d, e, f;
};

struct subject {
    union wire_subject is;
    uint64_t name; // the hash that name_announce() gave, or 0
};

enum { MODE_IS_KNOWN = 1 << 30 };
extern __attribute__((visibility("hidden"))) uint32_t blocking_mode; // and enum wire_flag
uint32_t blocking_find_mode(void);

// Other libraries' constructors may come before this one's.
static inline bool mode_has(uint32_t flags) {
    uint32_t mode = __atomic_load_n(&blocking_mode, __ATOMIC_RELAXED);
    return (LIKELY(mode) ? mode : blocking_find_mode()) & flags;
}

void blocking_begin(const void *function, struct subject subject);
void blocking_end(uint64_t timeout, uint64_t count, struct subject found);
void wake(union wire_subject subject, enum wire_operation operation);
// Tells the recorder the name, and returns its hash. The others are for a Unix socket, or 0.
uint64_t name_announce(const char *name, size_t length, uint64_t inode, uint64_t peer_inode);

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3) + 1;
    return (hash ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 14;
}

static inline struct subject subject_of(enum wire_subject_kind kind, uint64_t id) {
    return (struct subject){wire_subject_of(kind, id), 0};
}

static inline word call_run(struct call call) {
    return call.function(call.a, call.b, call.c, call.d, call.e, call.f);
}

static inline struct subject signal_if_interrupted(word result) {
    return subject_of((int)result == -1 && errno == EINTR ? WIRE_ON_SIGNAL : WIRE_ON_NOTHING, 0);
}

// Inlined, or each copy of the call would take more of the program's stack.
#define INLINED static inline __attribute__((always_inline))

INLINED word call_blocking(struct call call, struct subject subject, struct timeout timeout) {
    uint64_t before = timeout_before_call(timeout);
    blocking_begin((void *)call.function, subject);
    word result = call_run(call);
    blocking_end(timeout_after_call(timeout, before, (int)result), 0,
                 signal_if_interrupted(result));
    return result;
}

#define TIMEOUT(...) ((struct timeout){__VA_ARGS__})
#define UNTIMED TIMEOUT(NO_TIMEOUT, 0, 0)

// A hook that returns the last argument, an expression of `call` and of the parameters a to f. Its
// C name differs from its symbol, to keep clear of libc's declaration.
// NOLINTBEGIN(bugprone-macro-parentheses): these take names
#define HOOK_BODY(hook, next, flags, ...)                                                          \
    word hook(word a, word b, word c, word d, word e, word f) {                                    \
        struct call call = {(any_function *)(void *)next(), a, b, c, d, e, f};                     \
        return mode_has(flags) ? (__VA_ARGS__) : call_run(call);                                   \
    }
#define WRAP_IF(flags, name, ...)                                                                  \
    DECLARE_NEXT(name)                                                                             \
    HOOK any_function hook_##name __asm__(#name);                                                  \
    HOOK_BODY(hook_##name, next_##name, flags, __VA_ARGS__)
#define WRAP(name, ...) WRAP_IF(WIRE_RECORDS_WAITS, name, __VA_ARGS__)
#define WRAP_BOTH_FORMS(name, ...)                                                                 \
    WRAP(name, __VA_ARGS__)                                                                        \
    ARCH_IF_OLD_LIBC(DECLARE_OLD(name) HOOK any_function old_hook_##name;                          \
                     HOOK_BODY(old_hook_##name, next_old_##name, WIRE_RECORDS_WAITS, __VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)
