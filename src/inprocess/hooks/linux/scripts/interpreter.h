// What is known of one interpreter in this process, and how each language fills that in.
#pragma once

#include "hooks/linux/scripts/module_symbols.h"
#include "hooks/linux/scripts/reader.h"

enum { MOST_ENTRIES_OF_INTERPRETER = 4, LUA_SLOTS = 256, LUA_STATES = 256 };

struct python {
    const struct python_layout *layout;
    void *(*thread_state)(void);
    int (*is_finalizing)(void);
    uint64_t code_type;
    struct code_range runtime; // which holds the GIL
};

struct lua {
    const struct lua_layout *layout;
    struct code_range execute; // if it has a symbol
    // Hints that threads share: where on the stack a state was, and the states that were seen.
    uint64_t slots[LUA_SLOTS], states[LUA_STATES];
};

struct interpreter {
    // One of these is on a thread's stack whenever it runs a script. The first is never empty.
    struct code_range entries[MOST_ENTRIES_OF_INTERPRETER];
    struct code_range span; // of them all
    bool generates_code;    // which may then be all that is on the stack
    void (*read)(struct interpreter *interpreter, struct reader *reader);
    union {
        struct python python;
        struct lua lua;
    };
};

// The index of the entry that holds the address, or -1.
static inline int entry_at(const struct interpreter *interpreter, uint64_t address) {
    for (int i = 0; range_holds(interpreter->span, address) && i < MOST_ENTRIES_OF_INTERPRETER; i++)
        if (range_holds(interpreter->entries[i], address))
            return i;
    return -1;
}

// Each gives false if the module holds no such interpreter, or with a note if it cannot be read.
bool python_recognise(const struct module_symbols *symbols, struct interpreter *interpreter);
bool lua_recognise(const struct module_symbols *symbols, struct interpreter *interpreter);
bool luajit_recognise(const struct module_symbols *symbols, struct interpreter *interpreter);

void python_read(struct interpreter *interpreter, struct reader *reader);
