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
#include "wire/call_values.h"

#pragma GCC visibility push(hidden)

// What a hook has to do besides recording.
enum role {
    ROLE_NONE,
    ROLE_LOOKUP,       // dlsym and dlvsym
    ROLE_KNOWS_CALLER, // works by its return address, which must be the program's own
    ROLE_DESCRIBE,     // dladdr and dladdr1
    ROLE_CATCH,        // the start of a C++ handler
    ROLE_FRAME,        // a probe whose calls mark frames; its `key` is their name
    ROLE_GL_LOOKUP,
    ROLE_GL_SWAP,
    ROLE_GL_PUSH_GROUP,
    ROLE_GL_POP_GROUP,
    ROLE_GL_DESTROY_WINDOW,
    ROLE_WGL_DELETE_CONTEXT,
    ROLE_GL_DESTROY_CONTEXT,
    ROLE_GL_TERMINATE,
    // The rest matter to GPU times alone.
    ROLE_GL_DRAW,
    ROLE_GL_BEGIN,
    ROLE_GL_END,
    ROLE_GL_NEW_LIST,
    ROLE_GL_END_LIST,
    ROLE_GL_BIND_BUFFER,
    ROLE_GL_FINISH,
    ROLE_GL_MAKE_CURRENT,      // with the context as its third argument
    ROLE_GL_MAKE_CURRENT_READ, // as its fourth
    ROLE_WGL_MAKE_CURRENT,     // as its second
    ROLE_GL_CREATE_CONTEXT,
    ROLE_GL_RELEASE_THREAD,
    ROLE_GL_GET,
};

// Where an argument or a result is found in a `struct arch_call`, and how it is read.
struct value_plan {
    char type; // enum call_type, or 0 after the last
    uint8_t word;
    uint8_t unused_bits; // at the top of the word, where they are undefined
    bool is_signed;
};

struct hook {
    uint64_t target; // the loader writes it when it binds a PLT entry at first use
    uint64_t key;    // the address of the GOT entry, or of the function for a pointer hook
    const char *name;
    const struct value_plan *values; // the result, then the arguments
    uint64_t own_start;              // calls from the function's own module are not recorded
    uint32_t own_size;
    uint32_t site; // its wire id, from its first call on
    const char *signature;
    uint8_t role, argument_count;
    bool is_recorded, is_gl, has_strings;
    bool checks_caller; // a pointer hook, where the rules depend on who calls
};

extern struct hook calls_hooks[ARCH_STUBS];

// Fixed once the hooks have started.
struct calls {
    struct wire_call_request request;
    struct call_services services;
    struct os_module core, self;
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
