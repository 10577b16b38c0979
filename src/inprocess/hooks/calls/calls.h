// Library calls: the pointers through which modules call each other are led to trampolines.
//
// Glossary
//   hook      one stub, and the function that it leads to
//   call hook the hook of one module's PLT entry, which only that module calls
//   pointer hook  stands in for a function's address in all modules alike, so that pointers to it
//             still compare equal
#pragma once

#include "call_system.h"
#include "hooks/services.h"
#include "wire/hook.h"

#pragma GCC visibility push(hidden)

extern struct hook calls_hooks[ARCH_STUBS];

// Fixed once the hooks have started.
struct calls {
    struct wire_call_request request;
    struct call_services services;
    struct os_module core, self;
    // The work of the roles that only a preloaded library has. Each takes a `struct hooked_call`.
    void (*before_loader)(void *context), (*before_gl)(void *context), (*after_gl)(void *context);
    void (*mark_vulkan_zone)(const struct event *event); // once the loader has taken the layer
};

extern struct calls calls;

// Only after the settings have come.
void calls_take_request(void);

// A hook at work on a call or a return.
struct hooked_call {
    struct arch_call *call;
    struct hook *hook;
    uint64_t target;
    uint8_t *room; // for its packed values, or NULL if the stack has to hold them
};

static inline uint64_t stub_of(const struct hook *hook) {
    return (uintptr_t)arch_stubs + (uint64_t)(hook - calls_hooks) * ARCH_STUB_BYTES;
}

// NULL if that is no stub.
static inline struct hook *hook_of_stub(uint64_t address) {
    uint64_t index = (address - (uintptr_t)arch_stubs) / ARCH_STUB_BYTES;
    return index < ARCH_STUBS ? &calls_hooks[index] : NULL;
}

#pragma GCC visibility pop
