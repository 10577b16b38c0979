// Where PUC Lua keeps what a stack trace needs, as offsets in bytes from each version's headers.
#pragma once

#include "hooks/linux/scripts/reader.h"

enum { LUA_NO_OPCODE = 0xff, LUA_VALUE_BYTES = 16, LUA_VALUE_TAG = 8, LUA_PROTO_BYTES = 120 };

struct lua_layout {
    uint8_t minor;
    struct {
        uint8_t status, call, stack, stack_end, error_jump, first_call;
        uint8_t pc; // 5.1 has the running function's here
    } state;
    struct {
        uint8_t function, pc, status, tail_flag;
        uint8_t kind_flag; // says Lua, and in 5.4 says C
    } call;
    uint8_t closure_proto;
    struct {
        uint8_t code, code_count, constants, constant_count, lines, line_count, locals, local_count,
            upvalues, upvalue_count, source, first_line;
    } proto;
    uint8_t text_bytes;
    // Of the instructions that load a function, call it, or have no register as their first field.
    struct {
        uint8_t global, upvalue, upvalue_field, field, method, call, tail_call, jump;
    } opcode;
};

// A function that is running.
struct lua_place {
    const struct lua_layout *layout;
    uint64_t proto;
    int64_t pc;                     // the index of its instruction, or -1 before the first
    const struct lua_place *caller; // NULL if that is C, or has made a tail call
};

struct lua_text {
    uint64_t data, length;
};

// Empty if it cannot be read.
static inline struct lua_text lua_text_at(const struct reader *reader,
                                          const struct lua_layout *layout, uint64_t object) {
    enum { TYPE = 8, SHORT_LENGTH = 11, LENGTH = 16, STRING = 4 };
    if (!reader_can_read(reader, object, layout->text_bytes) ||
        (load(object + TYPE, 1) & 15) != STRING)
        return (struct lua_text){0};
    bool is_short = layout->minor >= 3 && load(object + TYPE, 1) == STRING;
    return (struct lua_text){object + layout->text_bytes, is_short ? load(object + SHORT_LENGTH, 1)
                                                                   : load_word(object + LENGTH)};
}

// As a `describer` does.
bool lua_describe(const struct reader *reader, const struct lua_place *place,
                  struct script_function *function);
// Sets the file from a chunk's name, which may be its whole source. `first_line` must be set.
void lua_describe_chunk(struct lua_text chunk, struct script_function *function);
