// Each kind of hook says what is to stand for a function that a module imports or looks up.
#pragma once

#include "hooks/windows/loaded.h"

struct import {
    const struct loaded *caller;
    const char *name;
    uint64_t function;
    const char *library; // that the caller has asked, which may have forwarded it; or NULL
};

// Which of WIRE_RECORDS_HEAP and WIRE_RECORDS_LOCKS are wanted now. A program may have kept the
// address of a hook from an earlier attachment, so each hook looks too.
extern uint32_t hooked_features;

static inline bool has_feature(uint32_t flag) {
    return __atomic_load_n(&hooked_features, __ATOMIC_RELAXED) & flag;
}

// Each returns the address of its hook, or 0 if the function is not one of its own. Any thread may
// ask, and none takes the loader's lock.
uint64_t heap_replacement(const struct import *import);
uint64_t given_text_replacement(const struct import *import);
uint64_t virtual_memory_replacement(const struct import *import);
uint64_t lock_replacement(const struct import *import);
uint64_t children_replacement(const struct import *import);

// A function of the system's that has one hook.
struct system_hook {
    const char *name;
    void *next; // a pointer to a function, which is set
    void *hook;
};

// ntdll's, kernelbase's and kernel32's forms of a function do the same, so any will serve.
uint64_t system_replacement(const struct import *import, const struct system_hook *hooks,
                            size_t count);

// Stands in front of `target`, which is the function or its hook. Returns that if it is not wanted.
uint64_t call_replacement(const struct import *import, uint64_t target);
struct verdict;
uint64_t stub_for(const char *name, uint64_t function, const struct verdict *verdict);

// Before the first of those. `self` is the handle of this DLL.
void children_start(void *self);
void library_calls_start(void);
// For another recording.
void locks_forget_owners(void);
