// PUC Lua 5.1 to 5.4. Nothing says which states a thread runs, so they are found on its stack: each
// function by which C calls Lua needs its state afterwards, and so has it in a register that one of
// its callees has saved. A protected call also leaves an address in the state, which confirms it.
#include "hooks/linux/scripts/interpreter.h"
#include "hooks/linux/scripts/lua_layout.h"
#include "hooks/services.h"

enum { NONE = LUA_NO_OPCODE };

static const struct lua_layout layouts[] = {
    {1,
     {10, 40, 64, 56, 168, 80, 48},
     {8, 24, 36, 0xff, 0},
     32,
     {24, 80, 16, 76, 40, 84, 48, 92, 56, 72, 64, 96},
     24,
     {5, 4, NONE, 6, 11, 28, 29, 22}},
    {2,
     {10, 32, 56, 48, 112, 128, 0},
     {0, 56, 34, 64, 1},
     24,
     {24, 88, 16, 84, 40, 92, 48, 100, 56, 80, 72, 104},
     24,
     {NONE, 5, 6, 7, 12, 29, 30, 23}},
    {3,
     {12, 32, 56, 48, 88, 96, 0},
     {0, 40, 66, 32, 2},
     24,
     {56, 24, 48, 20, 72, 28, 80, 36, 88, 16, 104, 40},
     24,
     {NONE, 5, 6, 7, 12, 36, 37, 30}},
    {4,
     {10, 32, 48, 40, 88, 96, 0},
     {0, 32, 62, 32, 2},
     24,
     {64, 24, 56, 20, 88, 28, 104, 36, 80, 16, 112, 44},
     24,
     {NONE, 9, 11, 14, 20, 68, 69, 56}},
};

enum { OBJECT_TYPE = 8, FUNCTION = 6, THREAD = 8, PROTO_OF_5_4 = 10, PROTO = 9, VARIANT = 0x3f };
enum { STATE_BYTES = 176, CALL_BYTES = 40, CALL_PREVIOUS = 16, CLOSURE_IS_C = 10 };
enum { INSTRUCTION_BYTES = 4, MOST_CALLS = 1 << 18, MOST_CURSORS = 4 };
enum { SEARCHED_FRAMES = 3, SEARCHED_WORDS = 48, SLOT_BITS = 16 };
enum { RECENT_FRAMES = 8 };
enum entry { RESUME, PROTECTED_CALL, CALL, C_CALL };

// Between the reading of one state's frames.
struct cursor {
    uint64_t state;
    uint64_t call; // the next to be read, or 0
    uint64_t anchor;
};

struct search {
    struct lua *lua;
    struct reader *reader;
    uint32_t entry; // the index of the native frame that has called Lua
};

// A block that realloc has moved may be the state's own stack, which it still points to.
static void mind_moved_block(struct reader *reader, const struct lua_layout *layout,
                             uint64_t state) {
    enum { LARGEST_HEADER = 64 }; // that an allocator puts ahead of a block
    const struct script_walk *walk = reader->walk;
    uint64_t moved = walk->kind == WIRE_REALLOC ? walk->first_value : 0;
    if (load_word(state + layout->state.stack) - moved < LARGEST_HEADER ||
        (layout->minor == 1 &&
         load_word(state + layout->state.first_call) - moved < LARGEST_HEADER))
        reader_take_care(reader);
}

static bool is_running_state(const struct search *search, uint64_t state) {
    const struct lua_layout *layout = search->lua->layout;
    uint64_t *seen = &search->lua->states[state / 16 % LUA_STATES];
    if (!state || __atomic_load_n(seen, __ATOMIC_RELAXED) != state)
        reader_take_care(search->reader);
    if (state % 8 || !reader_can_read(search->reader, state, STATE_BYTES) ||
        load(state + OBJECT_TYPE, 1) != THREAD || load(state + layout->state.status, 1))
        return false;
    uint64_t stack = load_word(state + layout->state.stack);
    uint64_t bytes = load_word(state + layout->state.stack_end) - stack;
    if (!stack || !load_word(state + layout->state.call) || bytes > UINT32_MAX ||
        bytes % LUA_VALUE_BYTES)
        return false;
    __atomic_store_n(seen, state, __ATOMIC_RELAXED);
    return true;
}

// Whether one of the state's protected calls is that of the entry.
static bool is_confirmed(const struct search *search, uint64_t state) {
    const struct script_walk *walk = search->reader->walk;
    uint64_t low = native_frame(walk, search->entry + SEARCHED_FRAMES).sp;
    uint64_t high = native_frame(walk, search->entry).sp;
    uint64_t jump = load_word(state + search->lua->layout->state.error_jump);
    for (uint64_t last = walk->origin->sp; jump >= last && jump < low && jump % 8 == 0 &&
                                           jump >= walk->window->low && low <= walk->window->high;
         jump = load_word(jump))
        last = jump + 1;
    return jump >= low && jump < high;
}

static bool is_on_own_stack(const struct script_walk *walk, uint64_t address) {
    return address >= walk->window->low && address >= walk->origin->sp &&
           address + sizeof address <= walk->window->high;
}

// Registers are saved at the top of a frame, so each is searched from there. Returns the slot.
static uint64_t search_frames(const struct search *search, bool must_be_confirmed) {
    const struct script_walk *walk = search->reader->walk;
    for (uint32_t at = search->entry; at < search->entry + SEARCHED_FRAMES; at++) {
        uint64_t slot = native_frame(walk, at).sp, bottom = native_frame(walk, at + 1).sp;
        for (int i = 0; i < SEARCHED_WORDS && (slot -= sizeof slot) >= bottom; i++)
            if (is_on_own_stack(walk, slot) && is_running_state(search, load_word(slot)) &&
                (!must_be_confirmed || is_confirmed(search, load_word(slot))))
                return slot;
    }
    return 0;
}

// The same calls put the state in the same slot, so that is remembered. 0 if there is none.
static uint64_t find_state(const struct search *search, enum entry kind) {
    const struct script_walk *walk = search->reader->walk;
    uint64_t key = 0, top = native_frame(walk, search->entry).sp;
    for (uint32_t i = 0; i < SEARCHED_FRAMES; i++)
        key = key_with(key, native_frame(walk, search->entry + i).ip);
    uint64_t *hint = &search->lua->slots[(key >> 32) % LUA_SLOTS];
    uint64_t known = __atomic_load_n(hint, __ATOMIC_RELAXED);
    bool was_confirmed = known & 1;
    uint64_t slot = top - (known % (1 << SLOT_BITS) - was_confirmed);
    if ((known ^ key) >> SLOT_BITS == 0 && is_on_own_stack(walk, slot) &&
        is_running_state(search, load_word(slot)) &&
        (!was_confirmed || is_confirmed(search, load_word(slot))))
        return load_word(slot);
    slot = kind == CALL ? 0 : search_frames(search, true);
    bool confirmed = slot;
    // In a coroutine even lua_pcallk() makes a plain call.
    if (!slot && kind != RESUME)
        slot = search_frames(search, false);
    if (slot && top - slot < 1 << SLOT_BITS && search->entry + SEARCHED_FRAMES <= walk->depth)
        __atomic_store_n(hint, key >> SLOT_BITS << SLOT_BITS | (top - slot) | confirmed,
                         __ATOMIC_RELAXED);
    return slot ? load_word(slot) : 0;
}

static uint64_t caller_of(const struct reader *reader, const struct lua_layout *layout,
                          uint64_t state, uint64_t call) {
    uint64_t first = state + layout->state.first_call;
    if (layout->minor == 1)
        return call - CALL_BYTES > load_word(first) ? call - CALL_BYTES : 0;
    uint64_t previous = peek_word(reader, call + CALL_PREVIOUS);
    return previous == first ? 0 : previous;
}

static uint64_t running_call(const struct lua_layout *layout, uint64_t state) {
    uint64_t call = load_word(state + layout->state.call), first = state + layout->state.first_call;
    return call == (layout->minor == 1 ? load_word(first) : first) ? 0 : call;
}

// 0 for a function in C.
static uint64_t proto_of(const struct reader *reader, const struct lua_layout *layout,
                         uint64_t state, uint64_t call) {
    uint64_t stack = load_word(state + layout->state.stack);
    uint64_t value = peek_word(reader, call + layout->call.function);
    // While the stack moves, newer releases of 5.4 have offsets here. The old one is then gone.
    if (value - stack >= load_word(state + layout->state.stack_end) - stack ||
        (peek(reader, value + LUA_VALUE_TAG, 1) & VARIANT) != FUNCTION)
        return 0;
    uint64_t closure = peek_word(reader, value);
    if (!reader_can_read(reader, closure, layout->closure_proto + sizeof closure) ||
        (layout->minor == 1 && load(closure + CLOSURE_IS_C, 1)))
        return 0;
    uint64_t proto = load_word(closure + layout->closure_proto);
    return reader_can_read(reader, proto, LUA_PROTO_BYTES) &&
                   load(proto + OBJECT_TYPE, 1) == (layout->minor == 4 ? PROTO_OF_5_4 : PROTO)
               ? proto
               : 0;
}

// 5.1 and 5.4 keep the running function's in a register, and store it only where they may fail.
static uint64_t next_instruction(const struct reader *reader, const struct lua_layout *layout,
                                 uint64_t state, uint64_t call, struct code_range code) {
    bool is_running = call == load_word(state + layout->state.call);
    if (is_running && !reader->walk->count && (layout->minor == 1 || layout->minor == 4))
        for (uint32_t i = 0; i < sampled_registers.count; i++)
            if (range_holds(code, sampled_registers.values[i] - 1))
                return sampled_registers.values[i];
    return is_running && layout->state.pc ? load_word(state + layout->state.pc)
                                          : peek_word(reader, call + layout->call.pc);
}

static struct lua_place place_of(const struct reader *reader, const struct lua_layout *layout,
                                 uint64_t state, uint64_t call) {
    struct lua_place place = {layout, call ? proto_of(reader, layout, state, call) : 0, -1, NULL};
    if (!place.proto)
        return place;
    struct code_range code = {load_word(place.proto + layout->proto.code),
                              (uint64_t)(uint32_t)load_int(place.proto + layout->proto.code_count) *
                                  INSTRUCTION_BYTES};
    uint64_t next = next_instruction(reader, layout, state, call, code);
    if (range_holds(code, next - 1))
        place.pc = (int64_t)((next - 1 - code.start) / INSTRUCTION_BYTES);
    return place;
}

static uint64_t key_of(const struct reader *reader, const struct lua_place *place) {
    const struct lua_layout *layout = place->layout;
    uint64_t source = load_word(place->proto + layout->proto.source);
    struct lua_text chunk = lua_text_at(reader, layout, source);
    uint64_t key = key_with(place->proto, (uint64_t)place->pc << 32 |
                                              load(place->proto + layout->proto.first_line, 4));
    key = key_with(key, source + (chunk.length << 44));
    return chunk.length ? key_with(key, peek_word(reader, chunk.data + chunk.length - 8)) : key;
}

struct running_call {
    const struct lua_layout *layout;
    uint64_t state, call;
};

static bool describe(const struct reader *reader, const void *frame,
                     struct script_function *function) {
    const struct running_call *at = frame;
    const struct lua_layout *layout = at->layout;
    struct lua_place place = place_of(reader, layout, at->state, at->call);
    struct lua_place caller =
        place_of(reader, layout, at->state, caller_of(reader, layout, at->state, at->call));
    bool is_tail = peek(reader, at->call + layout->call.status, 1) & layout->call.tail_flag;
    place.caller = caller.proto && !is_tail ? &caller : NULL;
    return place.proto && lua_describe(reader, &place, function);
}

// Whether it is a Lua function that has stored its instruction. 5.1 has no flag for the first.
static bool is_calling_lua(const struct reader *reader, struct running_call at) {
    const struct lua_layout *layout = at.layout;
    uint64_t status = peek(reader, at.call + layout->call.status, 1);
    return layout->minor > 1 && (bool)(status & layout->call.kind_flag) == (layout->minor < 4) &&
           at.call != load_word(at.state + layout->state.call);
}

// A recursion has the same few instructions again and again.
struct recent_frames {
    uint64_t pcs[RECENT_FRAMES], frames[RECENT_FRAMES];
};

// 0 for a function in C.
static uint64_t frame_of(const struct reader *reader, struct running_call at,
                         struct recent_frames *recent) {
    const struct lua_layout *layout = at.layout;
    uint64_t pc = is_calling_lua(reader, at) ? peek_word(reader, at.call + layout->call.pc) : 0;
    unsigned index = pc / INSTRUCTION_BYTES % RECENT_FRAMES;
    if (pc && recent->pcs[index] == pc)
        return recent->frames[index];
    struct lua_place place = place_of(reader, layout, at.state, at.call);
    if (!place.proto)
        return 0;
    recent->pcs[index] = pc;
    return recent->frames[index] = reader_frame(reader, key_of(reader, &place), describe,
                                                &(struct running_call){layout, at.state, at.call});
}

static void add_frames_as(const struct lua_layout *layout, struct reader reader,
                          struct cursor *cursor, bool takes_all) {
    struct recent_frames recent;
    memset(recent.pcs, 0, sizeof recent.pcs);
    uint64_t call = cursor->call, state = cursor->state, anchor = cursor->anchor;
    for (unsigned steps = 0; call && steps < MOST_CALLS; steps++) {
        uint64_t frame = frame_of(&reader, (struct running_call){layout, state, call}, &recent);
        if (!frame && steps && !takes_all)
            break;
        call = !frame || reader_add(&reader, frame, anchor)
                   ? caller_of(&reader, layout, state, call)
                   : 0;
    }
    cursor->call = call;
}

SPECIALISED static void add_frames_quickly(unsigned minor, struct script_walk *walk,
                                           struct cursor *cursor, bool takes_all) {
    struct reader reader = {walk, false};
    if (minor == 1)
        add_frames_as(&layouts[0], reader, cursor, takes_all);
    else if (minor == 2)
        add_frames_as(&layouts[1], reader, cursor, takes_all);
    else if (minor == 3)
        add_frames_as(&layouts[2], reader, cursor, takes_all);
    else
        add_frames_as(&layouts[3], reader, cursor, takes_all);
}

// Adds the frames up to the function in C that has called them, or with `takes_all` to the first.
static void add_frames(const struct lua_layout *layout, const struct reader *reader,
                       struct cursor *cursor, bool takes_all) {
    if (reader->is_careful)
        add_frames_as(layout, *reader, cursor, takes_all);
    else
        add_frames_quickly(layout->minor, reader->walk, cursor, takes_all);
}

static struct cursor *cursor_of(struct cursor *cursors, const struct lua_layout *layout,
                                uint64_t state) {
    struct cursor *unused = NULL;
    for (struct cursor *cursor = cursors; cursor < cursors + MOST_CURSORS; cursor++) {
        if (cursor->state == state)
            return cursor;
        if (!cursor->call && (!unused || !cursor->state))
            unused = cursor;
    }
    if (unused)
        *unused = (struct cursor){state, running_call(layout, state), 0};
    return unused;
}

// Moves outwards to the next frame that may be an entry, or runs Lua's code.
static bool next_of_interest(const struct interpreter *interpreter, const struct script_walk *walk,
                             uint32_t *index) {
    struct code_range span = interpreter->span, execute = interpreter->lua.execute;
    if (*index > walk->depth) { // the origin
        --*index;
        return true;
    }
    for (const struct live_frame *first = walk->native, *at = first + *index; at-- > first;)
        if (range_holds(span, at->ip - 1) || range_holds(execute, at->ip - 1)) {
            *index = (uint32_t)(at - first);
            return true;
        }
    return false;
}

static void read_states(struct interpreter *interpreter, struct reader *reader) {
    const struct script_walk *walk = reader->walk;
    struct lua *lua = &interpreter->lua;
    // An allocator that is given such an event may have freed the state's stack already.
    if (walk->kind != WIRE_MALLOC && walk->kind != WIRE_REALLOC)
        reader_take_care(reader);
    struct cursor cursors[MOST_CURSORS] = {{0}};
    uint64_t execute_sp = 0, last_anchor = 0;
    for (uint32_t at = walk->depth + 1; next_of_interest(interpreter, walk, &at);) {
        struct live_frame frame = native_frame(walk, at);
        execute_sp = range_holds(lua->execute, frame.ip - 1) ? frame.sp : execute_sp;
        int kind = entry_at(interpreter, frame.ip - 1);
        uint64_t state = kind < 0 ? 0 : find_state(&(struct search){lua, reader, at}, kind);
        if (!state)
            continue;
        mind_moved_block(reader, lua->layout, state);
        struct cursor *cursor = cursor_of(cursors, lua->layout, state);
        last_anchor = execute_sp ? execute_sp : frame.sp;
        execute_sp = 0;
        if (cursor) {
            cursor->anchor = last_anchor;
            add_frames(lua->layout, reader, cursor, kind == RESUME);
        }
    }
    // C may also reach Lua through a metamethod, which has no entry of its own.
    for (struct cursor *cursor = cursors; cursor < cursors + MOST_CURSORS; cursor++) {
        cursor->anchor = last_anchor;
        if (cursor->call)
            add_frames(lua->layout, reader, cursor, true);
    }
}

// By its own word, or else by the functions that each version has added.
static unsigned minor_version(const struct module_symbols *symbols) {
    const char *text = symbols->lua_ident.size ? (const char *)symbols->lua_ident.start : "";
    const char *version = strstr(text, " Lua 5.");
    if (version)
        return (unsigned)(version[strlen(" Lua 5.")] - '0');
    return symbols->lua_pushexternalstring.size ? 5
           : symbols->lua_newuserdatauv.size    ? 4
           : symbols->lua_rotate.size           ? 3
           : symbols->lua_callk.size            ? 2
                                                : 1;
}

// The linker may have dropped an entry that the program does not use.
static struct code_range either(struct code_range first, struct code_range second) {
    return first.size ? first : second;
}

bool lua_recognise(const struct module_symbols *symbols, struct interpreter *interpreter) {
    struct code_range call = either(symbols->lua_callk, symbols->lua_call);
    struct code_range protected_call = either(symbols->lua_pcallk, symbols->lua_pcall);
    if (symbols->luaJIT_setmode.start || symbols->lj_vm_call.start ||
        !either(call, protected_call).size)
        return false;
    unsigned minor = minor_version(symbols);
    if (minor < 1 || minor > sizeof layouts / sizeof *layouts) {
        hook_note("this Lua has only native frames: weft reads those of 5.1 to 5.4 and LuaJIT 2.1");
        return false;
    }
    // One byte at which no frame can be stands in for an entry that is missing.
    struct code_range missing = {either(call, protected_call).start - 1, 1};
    *interpreter = (struct interpreter){
        .entries = {[RESUME] = either(symbols->lua_resume, missing),
                    [PROTECTED_CALL] = either(protected_call, missing),
                    [CALL] = either(call, missing),
                    [C_CALL] = symbols->lua_cpcall},
        .read = read_states,
        .lua = {.layout = &layouts[minor - 1], .execute = symbols->luaV_execute}};
    return true;
}
