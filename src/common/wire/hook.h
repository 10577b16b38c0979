// A hook: what is done at the calls of one function. A process makes those of library calls, and
// the recorder those of probes. Both sides always come from one build.
#pragma once

#include "wire/call_values.h"

#include <stddef.h>
#include <string.h>

// What a hook has to do besides recording.
enum role {
    ROLE_NONE,
    ROLE_LOOKUP,       // dlsym and dlvsym
    ROLE_KNOWS_CALLER, // works by its return address, which must be the program's own
    ROLE_DESCRIBE,     // dladdr and dladdr1
    ROLE_CATCH,        // the start of a C++ handler
    ROLE_VULKAN_LOOKUP,
    ROLE_FRAME, // a probe whose calls mark frames; its `key` is their name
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
    uint8_t member; // the offset of the value in what the word points to, or 0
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
    bool is_recorded, is_gl;
    bool has_strings;   // or other values that have to be read from memory
    bool checks_caller; // a pointer hook, where the rules depend on who calls
};

enum { MOST_PLANS = CALL_MAX_ARGUMENTS + 2 };

// The words of a `struct arch_call`, which differs among systems.
struct value_places {
    uint8_t result, integers, reals, stack;
    uint8_t integer_count, real_count;
    bool keep_position; // the Nth argument is in the Nth register of its kind
};

#define WORD_OF_CALL(member) (offsetof(struct arch_call, member) / sizeof(uint64_t))
#define PLACES_OF_CALL                                                                             \
    ((struct value_places){WORD_OF_CALL(result), WORD_OF_CALL(integers), WORD_OF_CALL(reals),      \
                           WORD_OF_CALL(stack), ARCH_INTEGER_ARGUMENTS, ARCH_REAL_ARGUMENTS,       \
                           ARCH_ARGUMENTS_KEEP_POSITION})

static inline struct value_plan value_plan_of(char type, size_t word) {
    int bits = strchr("bcC", type) ? 8 : strchr("hH", type) ? 16 : strchr("lzpdst", type) ? 64 : 32;
    return (struct value_plan){type, (uint8_t)word, (uint8_t)(64 - bits), call_type_is_signed(type),
                               0};
}

// Writes a plan for each item of the hook's signature, and one to end them, and sets what follows
// from them in the hook. Returns how many plans that is.
static inline size_t hook_plan_values(struct hook *hook, struct value_places places,
                                      struct value_plan plans[static MOST_PLANS]) {
    const char *signature = hook->signature ? hook->signature : "";
    char type = (char)(*signature ? *signature : CALL_VOID);
    plans[0] = value_plan_of(type, call_type_is_real(type) ? places.reals : places.result);
    size_t count = 1, integers = 0, reals = 0, stacked = 0;
    while (count <= CALL_MAX_ARGUMENTS && (signature = strchr(signature, ',')) &&
           (type = *++signature)) {
        if (places.keep_position)
            integers = reals = count - 1;
        bool is_real = call_type_is_real(type);
        size_t word = signature[1] == '&'                           ? plans[count - 1].word
                      : is_real && reals < places.real_count        ? places.reals + reals++
                      : !is_real && integers < places.integer_count ? places.integers + integers++
                                                                    : places.stack + stacked++;
        plans[count] = value_plan_of(type, word);
        if ((signature[1] == '@' || signature[1] == '&') && signature[2])
            plans[count].member = (uint8_t)((signature[2] - '0') * 10 + signature[3] - '0');
        hook->has_strings |= call_type_is_string(type) || plans[count].member;
        count++;
    }
    plans[count] = (struct value_plan){0};
    hook->values = plans;
    hook->argument_count = (uint8_t)(count - 1);
    return count + 1;
}

// Packs a value that is no string.
__attribute__((always_inline)) static inline uint8_t *pack_scalar(uint8_t *out, uint64_t word,
                                                                  struct value_plan plan) {
    if (plan.type == CALL_FLOAT)
        return call_pack_number(out, call_turn_float(word));
    uint64_t top = word << plan.unused_bits, bits = top >> plan.unused_bits;
    if (plan.is_signed)
        bits = (uint64_t)((int64_t)top >> plan.unused_bits) << 1 ^ -(top >> 63);
    return call_pack_number(out, bits);
}
