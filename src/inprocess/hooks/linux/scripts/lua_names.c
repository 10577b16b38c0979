// A Lua function has no name. Like Lua's own tracebacks, this finds what its caller called it. The
// recorder prefers the name in the function's definition, where it can read the source.
#include "hooks/linux/scripts/lua_layout.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { INSTRUCTION_BYTES = 4, LOCAL_BYTES = 16, MOST_LOOKED_BACK = 256, MOVE = 0 };

static void append_string(const struct reader *reader, const struct lua_place *place,
                          uint64_t object, char *name) {
    struct lua_text text = lua_text_at(reader, place->layout, object);
    if (text.length < SCRIPT_TEXT_BYTES && reader_can_read(reader, text.data, text.length))
        text_append(name, (const void *)text.data, text.length);
}

// The address of an item of one of the function's arrays, or 0.
static uint64_t item_of(const struct lua_place *place, unsigned array, unsigned count,
                        int64_t index, unsigned size) {
    return index >= 0 && index < load_int(place->proto + count)
               ? load_word(place->proto + array) + (uint64_t)index * size
               : 0;
}

struct instruction {
    unsigned opcode, a, b, c;
    unsigned wide;      // b and c together
    bool c_is_constant; // where it may be a register
};

static struct instruction instruction_at(const struct reader *reader, const struct lua_place *place,
                                         int64_t pc) {
    const struct lua_layout *layout = place->layout;
    uint32_t word = (uint32_t)peek(
        reader, item_of(place, layout->proto.code, layout->proto.code_count, pc, INSTRUCTION_BYTES),
        INSTRUCTION_BYTES);
    if (layout->minor < 4)
        return (struct instruction){word & 63,        word >> 6 & 255, word >> 23,
                                    word >> 14 & 255, word >> 14,      word >> 22 & 1};
    return (struct instruction){word & 127,
                                word >> 7 & 255,
                                word >> 16 & 255,
                                word >> 24,
                                0,
                                (word & 127) != layout->opcode.method || word >> 15 & 1};
}

static uint64_t constant_at(const struct reader *reader, const struct lua_place *place,
                            unsigned index) {
    const struct lua_layout *layout = place->layout;
    uint64_t value = item_of(place, layout->proto.constants, layout->proto.constant_count, index,
                             LUA_VALUE_BYTES);
    return value && (peek(reader, value + LUA_VALUE_TAG, 1) & 15) == 4 ? peek_word(reader, value)
                                                                       : 0;
}

// Locals are listed as they come into scope, and take the registers in that order.
static uint64_t local_at(const struct reader *reader, const struct lua_place *place,
                         unsigned number, int64_t pc) {
    const struct lua_layout *layout = place->layout;
    uint64_t local;
    for (int64_t i = 0; (local = item_of(place, layout->proto.locals, layout->proto.local_count, i,
                                         LOCAL_BYTES)) &&
                        reader_can_read(reader, local, LOCAL_BYTES) && load_int(local + 8) <= pc;
         i++)
        if (pc < load_int(local + 12) && !number--)
            return load_word(local);
    return 0;
}

// The string that names what the instruction loads, or 0.
static uint64_t name_loaded_by(const struct reader *reader, const struct lua_place *place,
                               struct instruction load, int64_t pc) {
    const struct lua_layout *layout = place->layout;
    if (load.opcode == MOVE)
        return local_at(reader, place, load.b, pc);
    if (load.opcode == layout->opcode.global)
        return constant_at(reader, place, load.wide);
    if (load.opcode == layout->opcode.upvalue)
        return peek_word(reader, item_of(place, layout->proto.upvalues, layout->proto.upvalue_count,
                                         load.b, layout->minor == 1 ? 8 : 16));
    bool is_field = load.opcode == layout->opcode.upvalue_field ||
                    load.opcode == layout->opcode.field || load.opcode == layout->opcode.method;
    return is_field && load.c_is_constant ? constant_at(reader, place, load.c) : 0;
}

// The arguments go into higher registers, so the last instruction on the call's own has loaded the
// function. A jump and the three comparisons after it use that field for something else.
static uint64_t name_called_by(const struct reader *reader, const struct lua_place *caller) {
    const struct lua_layout *layout = caller->layout;
    struct instruction call = instruction_at(reader, caller, caller->pc);
    if (call.opcode != layout->opcode.call && call.opcode != layout->opcode.tail_call)
        return 0;
    for (int64_t pc = caller->pc - 1; pc >= 0 && pc > caller->pc - MOST_LOOKED_BACK; pc--) {
        struct instruction earlier = instruction_at(reader, caller, pc);
        if (earlier.a == call.a && earlier.opcode - layout->opcode.jump > 3)
            return name_loaded_by(reader, caller, earlier, pc);
    }
    return 0;
}

// 5.4 has a difference for each instruction, and a list of whole lines for the large ones.
static uint32_t line_by_differences(const struct reader *reader, const struct lua_place *place,
                                    int32_t line) {
    enum { WHOLE_LINES = 96, WHOLE_LINE_COUNT = 40 };
    int64_t from = -1;
    uint64_t entry, differences = load_word(place->proto + place->layout->proto.lines);
    for (int64_t i = 0; (entry = item_of(place, WHOLE_LINES, WHOLE_LINE_COUNT, i, 8)) &&
                        reader_can_read(reader, entry, 8) && load_int(entry) <= place->pc;
         i++) {
        from = load_int(entry);
        line = load_int(entry + 4);
    }
    uint32_t sum = (uint32_t)line;
    while (from >= -1 && from++ < place->pc)
        sum += (uint32_t)(int8_t)peek(reader, differences + (uint64_t)from, 1);
    return sum;
}

static uint32_t line_of(const struct reader *reader, const struct lua_place *place,
                        uint32_t first_line) {
    const struct lua_layout *layout = place->layout;
    uint64_t entry = item_of(place, layout->proto.lines, layout->proto.line_count, place->pc, 4);
    if (!entry)
        return first_line;
    return layout->minor < 4 ? (uint32_t)peek(reader, entry, 4)
                             : line_by_differences(reader, place, (int32_t)first_line);
}

static size_t line_length(const char *text, size_t length) {
    const char *end = memchr(text, '\n', length);
    return end ? (size_t)(end - text) : length;
}

static void describe_inline_chunk(const char *source, size_t length,
                                  struct script_function *function) {
    enum { SHOWN_BYTES = 40 };
    size_t shown = line_length(source, length < SHOWN_BYTES ? length : SHOWN_BYTES);
    text_append(function->file, "[string \"", strlen("[string \""));
    text_append(function->file, source, shown);
    text_append(function->file, "...", shown < length ? strlen("...") : 0);
    text_append(function->file, "\"]", strlen("\"]"));
    for (uint32_t line = 1; length && line <= function->first_line; line++) {
        size_t bytes = line_length(source, length);
        if (line == function->first_line)
            text_append(function->definition, source, bytes);
        bytes += bytes < length;
        source += bytes;
        length -= bytes;
    }
}

// The recorder and the viewer open the file from elsewhere.
static void make_absolute(char file[SCRIPT_TEXT_BYTES]) {
    char whole[SCRIPT_TEXT_BYTES];
    if (*file == '/' || syscall(SYS_faccessat, AT_FDCWD, file, F_OK) != 0 ||
        syscall(SYS_getcwd, whole, sizeof whole) <= 0)
        return;
    const char *relative = strncmp(file, "./", 2) == 0 ? file + 2 : file;
    text_append(whole, "/", whole[1] != '\0');
    text_append(whole, relative, strlen(relative));
    memcpy(file, whole, sizeof whole);
}

void lua_describe_chunk(struct lua_text chunk, struct script_function *function) {
    const char *name = (const char *)chunk.data;
    function->language = WIRE_LUA;
    if (!chunk.length) {
        text_append(function->file, "?", 1);
    } else if (*name == '@' || *name == '=') {
        text_append(function->file, name + 1, chunk.length - 1);
        if (*name == '@')
            make_absolute(function->file);
    } else {
        describe_inline_chunk(name, chunk.length, function);
    }
}

bool lua_describe(const struct reader *reader, const struct lua_place *place,
                  struct script_function *function) {
    const struct lua_layout *layout = place->layout;
    struct lua_text chunk =
        lua_text_at(reader, layout, load_word(place->proto + layout->proto.source));
    if (chunk.length && !reader_can_read(reader, chunk.data, chunk.length))
        return false;
    function->first_line = (uint32_t)load_int(place->proto + layout->proto.first_line);
    function->line = line_of(reader, place, function->first_line);
    lua_describe_chunk(chunk, function);
    if (place->caller)
        append_string(reader, place, name_called_by(reader, place->caller), function->name);
    return true;
}
