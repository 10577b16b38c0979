// The recorder, reading shared memory that a program fills with anything and overwrites anywhere.
// Whatever that is, the trace must be sound.
//
// An input is a byte that may filter functions, and then steps: a byte for which of `steps`, and
// what that one reads. Numbers are varints.
#include "support.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/drain/drain.h"
#include "record/function_filter.h"
#include "record/stacks/stacks.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    THREADS = 4,
    SITES = 8,
    WORDS_PER_SITE = 8,
    MOST_PASSES = 4,
    BUFFER_BYTES = 32 << 10,
    FIRST_PID = 1 << 23, // above those that Linux gives out, so that no real process is looked at
};

struct thread {
    uint32_t index;
    union wire_lease lease;
    struct wire_chunk chunk;
    uint32_t position;
};

struct program {
    struct byte_reader input;
    uint64_t ticks;
    struct thread threads[THREADS], *thread;
    unsigned passes;
};

static struct shared shared;

static uint64_t read_number(struct program *program) {
    return read_varint(&program->input);
}

// Its own two chunks come first, and then those of the pool.
static void take_chunk(struct program *program) {
    struct thread *thread = program->thread;
    uint32_t number = thread->lease.number + 1;
    uint32_t index = number < 3
                         ? WIRE_OWN_CHUNK + number - 1
                         : (number * THREADS + thread->index) % wire_pool_chunks(&shared.settings);
    if (thread->chunk.owner)
        *wire_word(shared.memory, thread->chunk.first + thread->position) =
            wire_seal(thread->lease.generation);
    thread->chunk = wire_chunk(shared.memory, &shared.settings, thread->index, index);
    CHECK(thread->chunk.owner);
    thread->position = 0;
    uint32_t generation = (union wire_lease){.word = *thread->chunk.owner}.generation;
    thread->lease = (union wire_lease){.index = index, .number = number, .generation = generation};
    *thread->chunk.owner =
        (union wire_lease){.index = thread->index + 1, .number = number, .generation = generation}
            .word;
    __atomic_store_n(&shared.memory->slots[thread->index].current, thread->lease.word,
                     __ATOMIC_RELEASE);
}

static void append(struct program *program, const uint64_t *words, uint32_t count) {
    struct thread *thread = program->thread;
    if (thread->position + count >= thread->chunk.words)
        take_chunk(program);
    for (uint32_t i = 0; i < count; i++)
        __atomic_store_n(wire_word(shared.memory, thread->chunk.first + thread->position++),
                         words[i], __ATOMIC_RELEASE);
}

static void start_thread(struct program *program, uint32_t index, uint64_t traits) {
    struct wire_slot *slot = &shared.memory->slots[index];
    uint32_t image = traits % 4, pid = FIRST_PID + traits / 4 % 2;
    slot->identity = (struct wire_identity){
        {program->ticks, image + 1, image, pid, FIRST_PID, traits & 8 ? 0 : pid, traits / 16 % 32},
        program->ticks,
        pid + index};
    slot->liveness_lock = (struct os_liveness_lock){0};
    for (uint32_t own = WIRE_OWN_CHUNK; own < WIRE_OWN_CHUNK + 2; own++)
        wire_reset_chunk(shared.memory, wire_chunk(shared.memory, &shared.settings, index, own), 1);
    program->threads[index] = (struct thread){.index = index};
    __atomic_store_n(&slot->signature, wire_signature(&slot->identity), __ATOMIC_RELEASE);
    __atomic_fetch_or(shared.memory->taken_slots, 1u << index, __ATOMIC_RELEASE);
}

static void switch_thread(struct program *program) {
    uint64_t choice = read_number(program);
    uint32_t index = choice % THREADS;
    if (!shared.memory->slots[index].signature)
        start_thread(program, index, choice / THREADS);
    program->thread = &program->threads[index];
}

static void end_thread(struct program *program) {
    struct os_liveness_lock cut = {0};
    os_liveness_lock_hold(&cut);
    os_liveness_lock_cut(&cut);
    shared.memory->slots[program->thread->index].liveness_lock = cut;
}

static uint32_t read_site(struct program *program) {
    return read_number(program) % (SITES + 2) * WORDS_PER_SITE;
}

static void put_site(uint32_t id, uint32_t color, const void *texts, size_t length) {
    struct wire_site *site = (struct wire_site *)&shared.memory->sites[id];
    length = min_u64(length, WORDS_PER_SITE * sizeof(uint64_t) - sizeof *site);
    *site = (struct wire_site){.bytes = (uint32_t)(sizeof *site + length), id, color};
    memcpy(site + 1, texts, length);
    site->checksum =
        wire_checksum(WIRE_CHECKSUM_START, &site->bytes, site->bytes - sizeof site->checksum);
}

static struct byte_reader read_text(struct program *program) {
    size_t length = read_number(program) % 64;
    length = min_u64(length, byte_reader_left(&program->input));
    return byte_reader_of(read_bytes(&program->input, length), length);
}

static void define_site(struct program *program) {
    uint32_t id = read_site(program), flags = (uint32_t)read_number(program) << 24;
    struct byte_reader texts = read_text(program);
    put_site(id, flags, texts.next, byte_reader_left(&texts));
}

static uint64_t stamp(struct program *program, uint32_t timeless) {
    return wire_stamp(timeless, program->ticks += NS_PER_US);
}

static void begin_zone(struct program *program) {
    append(program, &(uint64_t){stamp(program, wire_zone(WIRE_TAG_BEGIN, read_site(program)))}, 1);
}

static void end_zone(struct program *program) {
    append(program, &(uint64_t){stamp(program, wire_zone(WIRE_TAG_END, read_site(program)))}, 1);
}

static void append_record(struct program *program, enum wire_kind kind, const uint64_t *values,
                          uint32_t count) {
    uint64_t words[1 + WIRE_MAX_FIELDS] = {stamp(program, wire_head(kind, count))};
    for (uint32_t i = 0; i < count; i++)
        words[1 + i] = wire_field(values[i]);
    append(program, words, 1 + count);
}

// With the fields that its kind should have.
static void add_record(struct program *program) {
    enum wire_kind kind = read_number(program) % WIRE_KIND_LIMIT;
    struct wire_shape shape = wire_shape(kind);
    uint64_t values[WIRE_MAX_FIELDS] = {0};
    uint32_t count = 0;
    if (shape.has_site)
        values[count++] = read_site(program);
    for (int left = shape.values + 2 * shape.has_wide_value; left; left--)
        values[count++] = read_number(program);
    if (shape.has_text) {
        struct byte_reader text = read_text(program);
        values[count++] = wire_text_label(1, (uint32_t)byte_reader_left(&text));
        while (byte_reader_left(&text))
            values[count++] = read_fixed(&text, min_u64(byte_reader_left(&text), WIRE_FIELD_BYTES));
    }
    if (shape.has_stack) {
        uint64_t frames = read_number(program);
        values[count++] = (union wire_stack_label){.entry = frames % 2, .is_spelled_out = 1}.word;
        for (uint64_t i = 0; i < frames % 4; i++)
            values[count++] = wire_frame(read_site(program), frames + i);
    }
    append_record(program, kind, values, count);
}

static void add_shapeless_record(struct program *program) {
    enum wire_kind kind = read_number(program) % 64;
    uint64_t values[WIRE_MAX_FIELDS];
    uint32_t count = read_number(program) % 12;
    for (uint32_t i = 0; i < count; i++)
        values[i] = read_number(program);
    append_record(program, kind, values, count);
}

static void add_word(struct program *program) {
    append(program, &(uint64_t){read_number(program)}, 1);
}

static void move_time(struct program *program) {
    program->ticks += (uint64_t)zigzag_decode(read_number(program));
}

static void overwrite(struct program *program) {
    struct wire_memory *memory = shared.memory;
    struct wire_slot *slot = &memory->slots[program->thread->index];
    const struct {
        void *start;
        size_t bytes;
    } areas[] = {{memory, offsetof(struct wire_memory, taken_slots[2])},
                 {memory->owners, wire_pool_chunks(&shared.settings) * sizeof(uint64_t)},
                 {memory->sites, sizeof(uint64_t[SITES * WORDS_PER_SITE])},
                 {slot, offsetof(struct wire_slot, own_chunks)},
                 {slot->own_chunks, sizeof slot->own_chunks},
                 {memory->pool, BUFFER_BYTES}};
    size_t area = read_number(program) % COUNT_OF(areas);
    uint64_t *word = (uint64_t *)areas[area].start + read_number(program) % (areas[area].bytes / 8);
    *word = read_number(program);
}

// Lets the recorder read all so far. It may also do that at any other time, as in a real recording.
static void await_recorder(struct program *program) {
    if (program->passes++ >= MOST_PASSES)
        return;
    wire_ring_doorbell(shared.memory);
    while (__atomic_load_n(&shared.memory->doorbell, __ATOMIC_ACQUIRE) != WIRE_RECORDER_ASLEEP)
        usleep(50);
}

static void (*const steps[])(struct program *program) = {
    begin_zone,    end_zone,   add_record, add_shapeless_record, add_word,  move_time,
    switch_thread, end_thread, take_chunk, define_site,          overwrite, await_recorder};

static void run_program(struct byte_reader input, uint64_t ticks) {
    struct program program = {.input = input, .ticks = ticks};
    static const char texts[] = "name\0file\0i,s,p";
    for (uint32_t site = 1; site < SITES; site++)
        put_site(site * WORDS_PER_SITE, 0, texts, sizeof texts);
    start_thread(&program, 0, 0);
    program.thread = program.threads;
    while (byte_reader_left(&program.input))
        steps[read_fixed(&program.input, 1) % COUNT_OF(steps)](&program);
}

// The recording seems to have run for a while, since times that lie ahead are not believed.
static struct tick_clock start_clock(void) {
    struct tick_clock clock;
    setenv("WEFT_CLOCK", "system", true);
    clock_start(&clock);
    clock.base.ticks = (uint64_t)(clock.origin_ns -= NS_PER_S / 4);
    return clock;
}

// It is never unmapped, so one serves for all inputs.
static void clear_memory(const struct tick_clock *clock) {
    struct error error;
    CHECK(shared.memory ||
          shared_create(&shared, (struct wire_settings){0}, BUFFER_BYTES, clock, &error));
    CHECK(madvise(shared.memory, wire_size(&shared.settings), MADV_REMOVE) == 0);
    shared_repair(&shared);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct byte_reader input = byte_reader_of(data, size);
    uint64_t filtering = read_fixed(&input, 1);
    struct function_filter functions = {.most_depth = filtering % 4,
                                        .least_ns = (int64_t)(filtering / 4 % 4) * NS_PER_US};
    struct tick_clock clock = start_clock();
    clear_memory(&clock);
    const char *path = file_holding(NULL, 0);
    struct trace_writer *writer = trace_writer_open(fopen(path, "wb"), path);
    struct drain_options options = {.shared = &shared,
                                    .clock = clock,
                                    .writer = writer,
                                    .tasks = tasks_create(writer, &clock),
                                    .stacks = stacks_create(writer),
                                    .functions = &functions};
    struct error error;
    struct drain *drain = drain_start(&options, &error);
    CHECK(drain);
    run_program(input, clock.base.ticks);
    drain_finish(drain);
    int64_t end_ns = clock_now_ns(&clock);
    stacks_finish(options.stacks);
    tasks_destroy(options.tasks);
    CHECK(trace_writer_close(writer, end_ns, &error));
    trace_close(open_sound_trace(path));
    return 0;
}
