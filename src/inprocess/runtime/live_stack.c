#include "runtime/live_stack.h"

#include "runtime/live_modules.h"
#include "runtime/live_scripts.h"
#include "runtime/stack_shapes.h"

enum {
    HANDLER_FRAMES = 48,
    SCRIPT_HANDLER_FRAMES = 512,
    FEWEST_ENTRIES = 128,
    MOST_ENTRIES = 8192
};

struct stack_memory {
    uint64_t user_sp; // of the call that is using all this, or 0
    struct window window;
    struct fields fields; // here, to spare the caller's stack
    uint32_t epoch;
    uint32_t depth; // of `previous`; 0 if it cannot be built on
    uint32_t sent;  // how many of those frames the recorder has on its line
    // The table grows with its misses, so that a quiet thread touches little of it.
    uint32_t entries, misses;
    uint64_t hashes[1 + WIRE_MAX_FRAMES]; // a seed, then of `previous` up to each frame
    struct live_frame previous[WIRE_MAX_FRAMES];
    struct live_frame fresh[WIRE_MAX_FRAMES];
    uint64_t known[MOST_ENTRIES]; // hashes of the stacks that the recorder remembers, by entry - 1
    struct stack_shapes shapes;
    struct script_walk scripts;
};

// Taking a stack reads words that the program never wrote, which a memory checker would report.
static bool is_checked;

// Spells out `frames` from `label.kept` on. A stack that is truncated starts with a marker.
static bool spell_out(struct writer *writer, enum wire_kind kind, struct fields *fields,
                      union wire_stack_label label, const struct live_frame *frames, uint32_t depth,
                      bool is_truncated) {
    struct module_range module = {0};
    label.is_spelled_out = true;
    for (uint32_t at = label.kept, end = depth + is_truncated;; label.kept = at) {
        uint32_t leading = fields->count;
        fields_add(fields, label.word);
        for (uint32_t room = PIECE_FIELDS; room && at < end; room--, at++)
            fields_add(fields, at < is_truncated
                                   ? WIRE_FRAMES_LEFT_OUT
                                   : live_modules_frame(&module, frames[at - is_truncated].ip - 1));
        if (at == end)
            return append_fields(writer, kind, fields);
        if (!append_piece(writer, WIRE_STACK_PIECE, fields, leading))
            return false;
    }
}

static void copy_fields(struct fields *fields, const uint64_t *values, uint32_t count) {
    for (fields->count = 0; fields->count < count;)
        fields_add(fields, *values++);
}

static inline bool has_interpreter(void) {
    return __builtin_expect(__atomic_load_n(&live_scripts_reader, __ATOMIC_RELAXED) != NULL, 0);
}

// As live_scripts_read(). `native` are all frames of the walk, outermost first.
static inline uint64_t read_scripts(struct script_walk *scripts, enum wire_kind kind,
                                    struct fields *fields, const struct walk *walk,
                                    const struct live_frame *native,
                                    const struct arch_registers *origin, bool is_interrupted) {
    scripts->native = native;
    scripts->depth = walk->kept + walk->count;
    scripts->origin = origin;
    scripts->window = walk->window;
    scripts->kind = kind;
    scripts->is_interrupted = is_interrupted;
    return live_scripts_read(scripts, fields);
}

struct unaided_job {
    struct writer *writer;
    enum wire_kind kind;
    uint32_t count;
    const uint64_t *values;
    const struct arch_registers *origin;
    bool is_appended;
};

// `scripts` may be NULL.
static void walk_and_spell_out(struct unaided_job *job, struct live_frame *frames,
                               uint32_t capacity, struct script_walk *scripts) {
    struct fields fields;
    copy_fields(&fields, job->values, job->count);
    struct window window = {0};
    window_bring_into(&window, job->origin->sp);
    struct walk walk = {.window = &window, .fresh = frames, .capacity = capacity, .is_aside = true};
    walk_stack(&walk, job->origin);
    for (uint32_t i = 0; i < walk.count / 2; i++) {
        struct live_frame inner = frames[i];
        frames[i] = frames[walk.count - 1 - i];
        frames[walk.count - 1 - i] = inner;
    }
    union wire_stack_label label = {.line = 1};
    job->is_appended =
        scripts && read_scripts(scripts, job->kind, &fields, &walk, frames, job->origin, true)
            ? live_scripts_spell_out(job->writer, &fields, label, scripts, walk.is_truncated)
            : spell_out(job->writer, job->kind, &fields, label, frames, walk.count,
                        walk.is_truncated);
}

static void take_native_unaided(void *job) {
    struct live_frame frames[HANDLER_FRAMES];
    walk_and_spell_out(job, frames, HANDLER_FRAMES, NULL);
}

static void take_mixed_unaided(void *job) {
    struct live_frame frames[SCRIPT_HANDLER_FRAMES];
    struct script_walk scripts;
    walk_and_spell_out(job, frames, SCRIPT_HANDLER_FRAMES, &scripts);
}

// For a signal handler that finds the thread's memory in use, and for when there is none.
__attribute__((noinline)) static bool append_unaided(struct writer *writer, enum wire_kind kind,
                                                     const uint64_t *values, uint32_t count,
                                                     const struct arch_registers *origin) {
    struct unaided_job job = {writer, kind, count, values, origin, false};
    os_run_aside(OS_HAS_SIDE_STACKS && has_interpreter() ? take_mixed_unaided : take_native_unaided,
                 &job);
    return job.is_appended;
}

// With a new seed, no stack matches an entry from before.
static void forget_all(struct stack_memory *memory) {
    prepare_multipliers();
    memory->hashes[0] = scramble(~memory->hashes[0]);
    memory->depth = 0;
    memory->entries = FEWEST_ENTRIES;
    memory->misses = 0;
}

// Only the thread's own signal handlers look, so it is enough to keep the compiler from reordering.
static inline void hold_memory(struct stack_memory *memory, uint64_t sp) {
    __atomic_store_n(&memory->user_sp, sp, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void release_memory(struct stack_memory *memory) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&memory->user_sp, 0, __ATOMIC_RELAXED);
}

// A user further down the same stack was left by a longjmp, and will not be back.
static inline bool take_memory(struct stack_memory *memory, uint64_t sp) {
    const struct window *window = &memory->window;
    uint64_t user_sp = __atomic_load_n(&memory->user_sp, __ATOMIC_RELAXED);
    if (user_sp && !(user_sp >= window->low && user_sp <= sp && sp < window->high))
        return false;
    hold_memory(memory, sp);
    uint32_t epoch = __atomic_load_n(&live_modules_epoch, __ATOMIC_ACQUIRE);
    if (user_sp || epoch != memory->epoch || !memory->entries)
        forget_all(memory);
    memory->epoch = epoch;
    if (!window_holds(window, sp) && !window_bring_into(&memory->window, sp))
        memory->depth = 0;
    return true;
}

// Returns the stack's hash.
static inline uint64_t remember(struct stack_memory *memory, const struct walk *walk) {
    uint64_t hash = memory->hashes[walk->kept];
    uint32_t depth = walk->kept;
    for (const struct live_frame *frame = walk->fresh + walk->count; frame-- > walk->fresh;) {
        memory->previous[depth].ip = frame->ip;
        memory->previous[depth].sp = frame->sp;
        hash += frame_hash(frame, depth);
        memory->hashes[++depth] = hash;
    }
    memory->depth = walk->is_truncated || walk->changed_stacks ? 0 : depth;
    memory->sent = memory->sent < walk->kept ? memory->sent : walk->kept;
    return hash + walk->is_truncated;
}

// A hash may be in either of two neighbouring entries. Its low bits are poorly mixed.
static inline uint32_t first_index(const struct stack_memory *memory, uint64_t hash) {
    return hash >> 40 & (memory->entries - 1);
}

__attribute__((noinline)) static bool append_new(struct writer *writer, enum wire_kind kind,
                                                 struct fields *fields, const struct walk *walk,
                                                 uint64_t hash, bool has_scripts) {
    struct stack_memory *memory = writer->stack;
    if (++memory->misses > memory->entries / 4 && memory->entries < MOST_ENTRIES)
        memory->entries *= 4;
    uint32_t index = first_index(memory, hash), depth = walk->kept + walk->count;
    index ^= memory->known[index] && (!memory->known[index ^ 1] || memory->misses % 2);
    union wire_stack_label label = {.entry = index + 1, .kept = memory->sent};
    memory->known[index] = memory->sent = 0;
    if (has_scripts
            ? !live_scripts_spell_out(writer, fields, label, &memory->scripts, walk->is_truncated)
            : !spell_out(writer, kind, fields, label, memory->previous, depth, walk->is_truncated))
        return false;
    memory->known[index] = hash;
    memory->sent = has_scripts ? 0 : memory->depth;
    return true;
}

// 0 if the recorder does not remember that stack.
static inline uint32_t entry_of(const struct stack_memory *memory, uint64_t hash) {
    uint32_t index = first_index(memory, hash);
    bool is_first = memory->known[index] == hash, is_second = memory->known[index ^ 1] == hash;
    return (is_first | is_second) ? (index ^ !is_first) + 1 : 0;
}

static inline bool append_known(struct writer *writer, enum wire_kind kind, struct fields *fields,
                                uint32_t entry) {
    fields_add(fields, (union wire_stack_label){.entry = entry}.word);
    return append_fields(writer, kind, fields);
}

__attribute__((noinline)) static bool append_walked(struct writer *writer, enum wire_kind kind,
                                                    struct fields *fields,
                                                    const struct arch_registers *origin) {
    struct stack_memory *memory = writer->stack;
    struct walk walk = {.window = &memory->window,
                        .previous = memory->previous,
                        .kept = memory->depth,
                        .fresh = memory->fresh,
                        .capacity = WIRE_MAX_FRAMES};
    walk_stack(&walk, origin);
    uint64_t hash = remember(memory, &walk);
    uint64_t of_scripts = has_interpreter()
                              ? read_scripts(&memory->scripts, kind, fields, &walk,
                                             memory->previous, origin, walk.changed_stacks)
                              : 0;
    uint32_t entry = entry_of(memory, hash + of_scripts);
    if (!entry)
        return append_new(writer, kind, fields, &walk, hash + of_scripts, of_scripts);
    // Only now is it certain that a shape was missing. It would not tell the script's frames.
    if (!is_checked && !of_scripts)
        shapes_learn(&memory->shapes, origin, memory->previous, memory->depth);
    return append_known(writer, kind, fields, entry);
}

// The entry of the calling thread's stack if its shape tells it, and else 0.
static inline uint32_t entry_by_shape(struct stack_memory *memory,
                                      const struct arch_registers *origin) {
    const struct stack_shape *set = shapes_at(&memory->shapes, origin->sp);
    for (const struct stack_shape *shape = set; shape < set + SHAPE_WAYS; shape++) {
        uint32_t entry = shape_fits(shape, origin, &memory->window)
                             ? entry_of(memory, shape_hash(shape, memory->hashes[0]))
                             : 0;
        if (entry)
            return entry;
    }
    return 0;
}

// `values` has room for one more.
__attribute__((always_inline)) static inline bool
append_if_familiar(struct writer *writer, enum wire_kind kind, uint64_t *values, uint32_t count,
                   const struct arch_registers *origin) {
    struct stack_memory *memory = writer->stack;
    if (!memory || __atomic_load_n(&memory->user_sp, __ATOMIC_RELAXED))
        return false;
    hold_memory(memory, origin->sp);
    bool is_current = memory->epoch == __atomic_load_n(&live_modules_epoch, __ATOMIC_ACQUIRE) &&
                      window_holds(&memory->window, origin->sp);
    union wire_stack_label label = {.entry = is_current ? entry_by_shape(memory, origin) : 0};
    values[count] = label.word;
    bool is_appended =
        label.entry && append_at_hint(writer, wire_head(kind, count + 1), values, count + 1);
    release_memory(memory);
    return is_appended;
}

bool live_stack_append_block(struct writer *writer, enum wire_kind kind, uint64_t address,
                             uint64_t size, const struct arch_registers *origin) {
    return append_if_familiar(writer, kind, (uint64_t[3]){address, size}, 2, origin);
}

bool live_stack_append_move(struct writer *writer, uint64_t old, uint64_t address, uint64_t size,
                            const struct arch_registers *origin) {
    return append_if_familiar(writer, WIRE_REALLOC, (uint64_t[4]){old, address, size}, 3, origin);
}

bool live_stack_append(struct writer *writer, enum wire_kind kind, const uint64_t *values,
                       uint32_t count, const struct arch_registers *origin) {
    struct arch_registers here = arch_registers_here();
    origin = origin ? origin : &here;
    if (!writer->stack) {
        __atomic_store_n(&is_checked, os_has_memory_checker(), __ATOMIC_RELAXED);
        writer->stack = os_map_private(sizeof *writer->stack);
    }
    if (is_checked)
        os_hold_memory_checks(1);
    bool is_appended;
    // A sample's origin may be this very function, whose use of the memory then is not over.
    bool is_sample = kind == WIRE_TIMER_SAMPLE || kind == WIRE_SCRIPT_SAMPLE;
    if (writer->stack &&
        !(is_sample && __atomic_load_n(&writer->stack->user_sp, __ATOMIC_RELAXED) == origin->sp) &&
        take_memory(writer->stack, origin->sp)) {
        struct fields *fields = &writer->stack->fields;
        copy_fields(fields, values, count);
        uint32_t entry = entry_by_shape(writer->stack, origin);
        is_appended = entry ? append_known(writer, kind, fields, entry)
                            : append_walked(writer, kind, fields, origin);
        release_memory(writer->stack);
    } else {
        is_appended = append_unaided(writer, kind, values, count, origin);
    }
    if (is_checked)
        os_hold_memory_checks(-1);
    return is_appended;
}

void live_stack_reset(struct writer *writer) {
    if (!writer->stack)
        return;
    writer->stack->user_sp = 0;
    writer->stack->window = (struct window){0};
    forget_all(writer->stack);
}
