// LuaJIT 2.1 with 64-bit references. Its interpreter is one piece of assembly, whose native frame
// holds the state, and in which compiled traces run too. Lua's frames lie on the state's own stack,
// each linked to its caller by a return address or a distance.
#include "hooks/linux/scripts/interpreter.h"
#include "hooks/linux/scripts/lua_layout.h"
#include "hooks/services.h"
#include "luajit_frame.h"
#include "runtime/live_step.h"

enum { OBJECT_TYPE = 9, STRING = 4, THREAD = 6, PROTO = 7, FUNCTION = 8, TAG_SHIFT = 47 };
enum { STATE_GLOBALS = 16, STATE_BASE = 32, STATE_END = 48, STATE_STACK = 56, STATE_FRAME = 80 };
enum { STATE_BYTES = 88, FUNCTION_NUMBER = 10, FUNCTION_CODE = 32, STRING_LENGTH = 20 };
enum { PROTO_CODE_COUNT = 12, PROTO_CONSTANTS = 32, PROTO_CHUNK = 64, PROTO_FIRST_LINE = 72 };
enum { PROTO_LINE_COUNT = 76, PROTO_LINES = 80, PROTO_UPVALUES = 88, PROTO_LOCALS = 96 };
enum { PROTO_BYTES = 104, STRING_BYTES = 24, SLOT = 8, INSTRUCTION_BYTES = 4, GLOBALS_WORDS = 96 };
// The low bits of a link.
enum { FROM_LUA, FROM_C, CONTINUATION, VARIADIC, LINK_KIND = 3, FROM_PCALL = 6, LINK_FLAGS = 7 };
enum {
    MOVE = 18,
    GET_UPVALUE = 45,
    GET_GLOBAL = 54,
    GET_FIELD = 57,
    FIRST_CALL = 65,
    LAST_CALL = 68
};
enum { MOST_LOOKED_BACK = 256, MOST_FRAMES = 1 << 16 };

struct place {
    uint64_t proto; // 0 for a function in C
    uint32_t pc;    // the index of its instruction, of which 0 stands for its start
    const struct place *caller;
};

// The native frame of one entry into the interpreter.
struct entry {
    uint64_t sp, state;
};

static uint64_t next_after_text(const struct reader *reader, uint64_t at) {
    while (peek(reader, at, 1))
        at++;
    return at + 1;
}

static void append_text(const struct reader *reader, uint64_t at, char *name) {
    text_append(name, (const void *)at, next_after_text(reader, at) - at - 1);
}

static uint64_t read_number(const struct reader *reader, uint64_t *at) {
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 35; shift += 7)
        value |= ((byte = peek(reader, (*at)++, 1)) & 0x7f) << shift;
    return value;
}

// A local has a name, or a small number if the compiler has made it, and then its range.
static void append_local(const struct reader *reader, uint64_t proto, uint64_t slot, uint64_t pc,
                         char *name) {
    enum { FIRST_LETTER = 7 };
    uint64_t at = load_word(proto + PROTO_LOCALS), start = 0;
    for (uint64_t first; (first = peek(reader, at, 1));) {
        uint64_t text = at;
        at = first < FIRST_LETTER ? at + 1 : next_after_text(reader, at);
        start += read_number(reader, &at);
        if (start > pc)
            return;
        if (pc < start + read_number(reader, &at) && !slot--) {
            if (first >= FIRST_LETTER)
                append_text(reader, text, name);
            return;
        }
    }
}

static struct lua_text text_at(const struct reader *reader, uint64_t object) {
    if (!reader_can_read(reader, object, STRING_BYTES) || load(object + OBJECT_TYPE, 1) != STRING)
        return (struct lua_text){0};
    return (struct lua_text){object + STRING_BYTES, load(object + STRING_LENGTH, 4)};
}

static void append_loaded(const struct reader *reader, uint64_t proto, uint32_t instruction,
                          uint32_t pc, char *name) {
    uint64_t opcode = instruction & 0xff, operand = instruction >> 16;
    uint64_t upvalue = load_word(proto + PROTO_UPVALUES);
    if (opcode == MOVE) {
        append_local(reader, proto, operand, pc, name);
    } else if (opcode == GET_UPVALUE && upvalue) {
        while (operand--)
            upvalue = next_after_text(reader, upvalue);
        append_text(reader, upvalue, name);
    } else if (opcode == GET_GLOBAL || opcode == GET_FIELD) {
        uint64_t index = opcode == GET_FIELD ? operand & 0xff : operand;
        uint64_t constant = load_word(proto + PROTO_CONSTANTS) - (index + 1) * SLOT;
        struct lua_text text = text_at(reader, peek_word(reader, constant));
        if (text.length)
            append_text(reader, text.data, name);
    }
}

static uint32_t instruction_at(const struct reader *reader, uint64_t proto, uint32_t pc) {
    return (uint32_t)peek(reader, proto + PROTO_BYTES + (uint64_t)pc * INSTRUCTION_BYTES,
                          INSTRUCTION_BYTES);
}

// As for PUC Lua: by the last instruction on the slot of the call.
static void append_called(const struct reader *reader, const struct place *caller, char *name) {
    uint32_t call = instruction_at(reader, caller->proto, caller->pc);
    if ((call & 0xff) < FIRST_CALL || (call & 0xff) > LAST_CALL)
        return;
    for (uint32_t pc = caller->pc; pc > 1 && caller->pc - pc < MOST_LOOKED_BACK;) {
        uint32_t earlier = instruction_at(reader, caller->proto, --pc);
        if ((earlier & 0xff00) == (call & 0xff00)) {
            append_loaded(reader, caller->proto, earlier, pc, name);
            return;
        }
    }
}

static bool describe(const struct reader *reader, const void *frame,
                     struct script_function *function) {
    const struct place *place = frame;
    struct lua_text chunk = text_at(reader, load_word(place->proto + PROTO_CHUNK));
    if (chunk.length && !reader_can_read(reader, chunk.data, chunk.length))
        return false;
    uint64_t count = load(place->proto + PROTO_LINE_COUNT, 4);
    uint64_t lines = load_word(place->proto + PROTO_LINES);
    uint64_t width = count < 1 << 8 ? 1 : count < 1 << 16 ? 2 : 4;
    function->line = function->first_line = (uint32_t)load(place->proto + PROTO_FIRST_LINE, 4);
    if (lines && place->pc)
        function->line += (uint32_t)peek(reader, lines + (place->pc - 1) * width, width);
    lua_describe_chunk(chunk, function);
    // A tail call leaves no mark, so the name may be that of the function that made it.
    if (place->caller)
        append_called(reader, place->caller, function->name);
    return true;
}

// The function of the frame with that base, or 0 if there is no such frame.
static uint64_t function_at(const struct reader *reader, uint64_t state, uint64_t base) {
    uint64_t first = load_word(state + STATE_STACK) + 4 * SLOT;
    if (base % SLOT || base < first || base > load_word(state + STATE_END))
        return 0;
    uint64_t function = peek_word(reader, base - 2 * SLOT) % (UINT64_C(1) << TAG_SHIFT);
    return reader_can_read(reader, function, FUNCTION_CODE + SLOT) &&
                   load(function + OBJECT_TYPE, 1) == FUNCTION
               ? function
               : 0;
}

// `next` is the address of the instruction after the frame's. Its `pc` is 0 if that is not its own.
static struct place place_of(const struct reader *reader, uint64_t function, uint64_t next) {
    uint64_t proto = function && !load(function + FUNCTION_NUMBER, 1)
                         ? load_word(function + FUNCTION_CODE) - PROTO_BYTES
                         : 0;
    if (!reader_can_read(reader, proto, PROTO_BYTES) || load(proto + OBJECT_TYPE, 1) != PROTO)
        return (struct place){0};
    uint64_t pc = (next - proto - PROTO_BYTES) / INSTRUCTION_BYTES - 1;
    return (struct place){proto, pc < load(proto + PROTO_CODE_COUNT, 4) ? (uint32_t)pc : 0, NULL};
}

static uint64_t key_of(const struct reader *reader, const struct place *place) {
    uint64_t chunk = load_word(place->proto + PROTO_CHUNK);
    uint64_t key = key_with(place->proto,
                            (uint64_t)place->pc << 32 | load(place->proto + PROTO_FIRST_LINE, 4));
    return key_with(key, peek_word(reader, chunk + STRING_BYTES - SLOT)); // its hash and length
}

struct position {
    uint64_t base; // 0 once all frames are read
    uint64_t next; // instruction
};

// Adds frames up to one that C has called.
static void add_frames(const struct reader *reader, struct entry entry, struct position *at) {
    struct place place = place_of(reader, function_at(reader, entry.state, at->base), at->next);
    for (unsigned steps = 0; at->base && steps < MOST_FRAMES; steps++) {
        uint64_t base = at->base, link = peek_word(reader, base - SLOT), kind = link & LINK_KIND;
        uint64_t distance = kind == FROM_LUA ? (peek(reader, link - 3, 1) + 2) * SLOT
                                             : link & ~(uint64_t)LINK_FLAGS;
        bool is_variadic = (link & LINK_FLAGS) == VARIADIC; // the function's frame is there twice
        uint64_t function = distance ? function_at(reader, entry.state, base - distance) : 0;
        at->base = function ? base - distance : 0;
        if (kind == FROM_LUA)
            at->next = link;
        else if (!is_variadic)
            at->next = (link & LINK_FLAGS) == CONTINUATION ? peek_word(reader, base - 3 * SLOT) : 0;
        if (is_variadic)
            continue;
        struct place caller = place_of(reader, function, at->next);
        place.caller = kind == FROM_LUA && caller.proto ? &caller : NULL;
        uint64_t frame =
            place.proto ? reader_frame(reader, key_of(reader, &place), describe, &place) : 0;
        if (frame && !reader_add(reader, frame, entry.sp))
            at->base = 0;
        if (kind == FROM_C)
            return;
        place = caller;
    }
}

// The global state has the running state and then the base of a running trace, at a place that
// differs between releases. 0 if no trace runs.
static uint64_t base_of_trace(const struct reader *reader, uint64_t state) {
    uint64_t globals = load_word(state + STATE_GLOBALS);
    if (!reader_can_read(reader, globals, (size_t)(GLOBALS_WORDS + 1) * SLOT))
        return 0;
    for (uint64_t at = globals; at < globals + (uint64_t)GLOBALS_WORDS * SLOT; at += SLOT)
        if (load_word(at) == state && function_at(reader, state, load_word(at + SLOT)))
            return load_word(at + SLOT);
    return 0;
}

// The registers with which the entry's frame has called its callee.
static struct arch_registers registers_of(const struct script_walk *walk, uint64_t sp) {
    struct unwind_frame frame = {.at = *walk->origin, .interrupted = true};
    struct unwind_bytes stack = {(const void *)walk->window->low,
                                 walk->window->high - walk->window->low, walk->window->low};
    for (uint32_t i = 0; i < walk->depth && frame.at.sp + SLOT < sp; i++)
        if (live_step(stack, &frame) != UNWIND_STEPPED)
            break;
    return frame.at;
}

// The interpreter keeps the base in a register, parks it in another around some calls, and stores
// it only for the rest. The right one is that whose function the instruction belongs to.
static struct position running_position(const struct reader *reader, struct entry entry) {
    uint64_t in_trace = base_of_trace(reader, entry.state);
    if (in_trace)
        return (struct position){in_trace, 0};
    struct arch_registers saved = registers_of(reader->walk, entry.sp);
    bool is_innermost = reader->walk->origin->sp + SLOT >= entry.sp && sampled_registers.count;
    const uint64_t bases[] = {is_innermost ? sampled_registers.values[ARCH_LUAJIT_BASE] : 0,
                              saved.bp, load_word(entry.state + STATE_BASE)};
    uint64_t stored = load_word(entry.sp + ARCH_LUAJIT_PC);
    for (size_t i = 0; i < sizeof bases / sizeof *bases; i++) {
        uint64_t function = function_at(reader, entry.state, bases[i]);
        if (function && (place_of(reader, function, saved.bx).pc ||
                         peek_word(reader, bases[i] - SLOT) == saved.bx))
            return (struct position){bases[i], saved.bx};
    }
    return (struct position){function_at(reader, entry.state, bases[0]) ? bases[0] : bases[2],
                             stored};
}

// The state points back to the frame of its innermost entry, and that to the one before.
static uint64_t state_of_frame(const struct reader *reader, uint64_t sp, bool *is_latest) {
    uint64_t state = peek_word(reader, sp + ARCH_LUAJIT_STATE);
    if (state % SLOT || !reader_can_read(reader, state, STATE_BYTES) ||
        load(state + OBJECT_TYPE, 1) != THREAD)
        return 0;
    uint64_t frame = load_word(state + STATE_FRAME) & ~(uint64_t)LINK_KIND;
    *is_latest = frame == sp;
    for (uint64_t last = 0; frame > last && frame < sp;) {
        last = frame;
        frame = peek_word(reader, frame + ARCH_LUAJIT_PREVIOUS) & ~(uint64_t)LINK_KIND;
    }
    return frame == sp ? state : 0;
}

struct reading {
    const struct interpreter *interpreter;
    struct reader *reader;
};

static void read_entries(void *context) {
    enum { MOST_STATES = 16 };
    const struct reading *reading = context;
    const struct reader *reader = reading->reader;
    const struct script_walk *walk = reader->walk;
    struct {
        uint64_t state;
        struct position position;
    } cursors[MOST_STATES] = {{0}};
    size_t count = 0;
    for (uint32_t at = walk->depth; at; at--) {
        struct live_frame frame = native_frame(walk, at);
        // A trace runs in the interpreter's frame, and makes that larger. The interpreter's own
        // subroutines have wrong unwinding rules, and so seem to have such a caller.
        uint64_t sp = native_frame(walk, at - 1).sp - ARCH_LUAJIT_FRAME_BYTES;
        if (range_holds(reading->interpreter->entries[0], frame.ip - 1)
                ? sp != frame.sp
                : sp < walk->origin->sp || !reader_is_generated(frame))
            continue;
        bool is_latest = false;
        struct entry entry = {sp, state_of_frame(reader, sp, &is_latest)};
        size_t index = 0;
        while (index < count && cursors[index].state != entry.state)
            index++;
        if (!entry.state || index == MOST_STATES || (index == count && !is_latest))
            continue;
        struct position *position = &cursors[index].position;
        uint64_t stored = load_word(entry.sp + ARCH_LUAJIT_PC);
        if (index == count) {
            cursors[count++].state = entry.state;
            *position = index ? (struct position){load_word(entry.state + STATE_BASE), stored}
                              : running_position(reader, entry);
        } else if (!position->next) {
            position->next = stored;
        }
        // The compiler and the parser enter without a frame of their own.
        if (load_int(entry.sp + ARCH_LUAJIT_RESULTS) >= 0)
            add_frames(reader, entry, position);
    }
}

// Its own allocator makes allocations rare, and unwinding again takes much stack.
static void read_states(struct interpreter *interpreter, struct reader *reader) {
    reader_take_care(reader);
    os_run_aside(read_entries, &(struct reading){interpreter, reader});
}

bool luajit_recognise(const struct module_symbols *symbols, struct interpreter *interpreter) {
    struct os_module module;
    uint64_t code =
        symbols->lj_vm_call.start ? symbols->lj_vm_call.start : symbols->luaJIT_setmode.start;
    if (!code || !os_find_module(code, &module))
        return false;
    if (!ARCH_LUAJIT_FRAME_BYTES ||
        !(symbols->luaJIT_profile_start.start || symbols->lj_vm_call.start)) {
        hook_note("this LuaJIT has only native frames: weft reads those of 2.1 on x86-64");
        return false;
    }
    *interpreter = (struct interpreter){.entries = {{module.start, module.end - module.start}},
                                        .generates_code = true,
                                        .read = read_states};
    return true;
}
