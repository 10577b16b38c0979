#include "trace/heap/heap_decoder.h"

#include "base/memory.h"
#include "base/numbers.h"

#define NUMBER_LIMIT (UINT64_C(1) << 62)

static struct byte_reader *column(struct heap_decoder *decoder, enum heap_column index) {
    return &decoder->loader.unpacker.columns[index];
}

static void leave_gap(struct heap_decoder *decoder) {
    decoder->has_gaps = true;
    // The rest of what a scan found may be missing.
    if (decoder->is_scanned)
        ARRAY_EACH (block, &decoder->live.blocks)
            block->reach = REACH_UNSCANNED;
    decoder->is_scanned = false;
    *column(decoder, HEAP_STEPS) = byte_reader_of(NULL, 0);
}

static void give_up_block(struct heap_decoder *decoder) {
    block_mark_damaged(decoder->trace, decoder->block);
    leave_gap(decoder);
}

static void forget_models(struct heap_decoder *decoder) {
    MAP_EACH (entry, &decoder->models) {
        address_model_release((void *)(uintptr_t)entry->value);
        free((void *)(uintptr_t)entry->value);
    }
    map_free(&decoder->models);
    decoder->models = (struct map){0};
}

// The recorder had taken the process for ended. The blocks that were live then stay so.
static void start_anew(struct heap_decoder *decoder) {
    forget_models(decoder);
    decoder->first_number = decoder->allocations;
    decoder->blocks_seen = 0;
    decoder->time_ns = 0;
}

static void start_block(struct heap_decoder *decoder, struct block *block) {
    decoder->block = block;
    if (!block_load(decoder->trace, block, &decoder->loader)) {
        leave_gap(decoder);
        return;
    }
    struct byte_reader *start = column(decoder, HEAP_START);
    uint64_t index = read_varint(start), first = read_varint(start);
    if (!start->failed && index == 0 && first == 0 && decoder->blocks_seen)
        start_anew(decoder);
    first += decoder->first_number;
    if (start->failed || first < decoder->allocations || first >= NUMBER_LIMIT ||
        block->header.first_ns < decoder->time_ns) {
        give_up_block(decoder);
        return;
    }
    decoder->has_gaps |= index != decoder->blocks_seen;
    decoder->blocks_seen = index + 1;
    decoder->allocations = decoder->last_freed = first;
    decoder->thread = decoder->pool = 0;
    decoder->time_ns = block->header.first_ns;
}

static inline struct address_model *model_of(struct heap_decoder *decoder, uint32_t pool) {
    struct address_model *model = map_get_pointer(&decoder->models, pool);
    if (!model) {
        model = memory_zeroed(1, sizeof *model);
        map_put(&decoder->models, pool, (uintptr_t)model);
    }
    return model;
}

static inline bool advance_time(struct heap_decoder *decoder, enum heap_column deltas) {
    uint64_t delta_ns = read_varint(column(decoder, deltas));
    uint64_t room = (uint64_t)(decoder->block->header.last_ns - decoder->time_ns);
    if (delta_ns > room || column(decoder, deltas)->failed)
        return false;
    decoder->time_ns += (int64_t)delta_ns;
    decoder->event.time_ns = max_i64(decoder->event.time_ns, decoder->time_ns);
    decoder->event.thread = decoder->thread;
    return true;
}

static bool read_allocation(struct heap_decoder *decoder, enum address_guess guess,
                            bool is_remainder) {
    uint32_t stack = (uint32_t)read_varint(column(decoder, HEAP_STACKS));
    uint64_t size = read_varint(column(decoder, HEAP_SIZES));
    if (!advance_time(decoder, HEAP_ALLOCATION_DELTAS) || column(decoder, HEAP_SIZES)->failed)
        return false;
    uint64_t address = address_decode(model_of(decoder, decoder->pool), guess, size,
                                      column(decoder, HEAP_ADDRESSES));
    struct trace_allocation *block = live_blocks_add(&decoder->live, decoder->allocations++);
    *block =
        (struct trace_allocation){.time_ns = decoder->event.time_ns,
                                  .address = decoder->has_gaps ? 0 : address,
                                  .size = size,
                                  .thread = decoder->thread,
                                  .pool = decoder->pool,
                                  .stack = checked_id(decoder->trace, TRACE_STACKS, stack),
                                  .has_address = !decoder->has_gaps,
                                  .is_remainder = is_remainder,
                                  .reach = decoder->is_scanned ? REACH_NEWER : REACH_UNSCANNED};
    decoder->event.change = HEAP_ALLOCATED;
    decoder->event.block = block;
    return true;
}

// Leaves `event.block` NULL if the allocation was in a block that is lost.
static bool read_free(struct heap_decoder *decoder, enum heap_step step) {
    uint64_t code = read_varint(column(decoder, HEAP_NUMBERS));
    if (step == STEP_FREE_BY_DISTANCE)
        decoder->last_freed += (uint64_t)zigzag_decode(code);
    uint64_t number =
        step == STEP_FREE_BY_AGE ? decoder->allocations - 1 - code : decoder->last_freed;
    if (!advance_time(decoder, HEAP_FREE_DELTAS) || number >= decoder->allocations)
        return false;
    const struct trace_allocation *block = live_blocks_remove(&decoder->live, number);
    if (block)
        address_model_free_block(model_of(decoder, block->pool), block->address,
                                 size_class_of(block->size));
    decoder->event.change = HEAP_FREED;
    decoder->event.block = block;
    return block || decoder->has_gaps;
}

static bool read_scan(struct heap_decoder *decoder, enum heap_step step) {
    uint64_t code = read_varint(column(decoder, HEAP_NUMBERS));
    if (step == STEP_SCAN) {
        decoder->is_scanned = true;
        live_blocks_set_scanned(&decoder->live, decoder->first_number + code);
    } else {
        decoder->last_freed += (uint64_t)zigzag_decode(code);
        struct trace_allocation *block = decoder->last_freed < decoder->allocations
                                             ? live_blocks_find(&decoder->live, decoder->last_freed)
                                             : NULL;
        if (block)
            block->reach = step == STEP_LOST ? REACH_LOST : REACH_UNKNOWN;
    }
    return !column(decoder, HEAP_NUMBERS)->failed;
}

static uint32_t read_context(struct heap_decoder *decoder, enum trace_table table) {
    return checked_id(decoder->trace, table, (uint32_t)read_varint(column(decoder, HEAP_CONTEXTS)));
}

// False at the end of the block.
static bool read_event(struct heap_decoder *decoder) {
    struct byte_reader *steps = column(decoder, HEAP_STEPS);
    decoder->event.block = NULL;
    for (bool is_remainder = false; steps->next != steps->end && !decoder->event.block;) {
        unsigned step = *steps->next++;
        bool is_valid = true;
        if (step < GUESS_LIMIT)
            is_valid = read_allocation(decoder, step, is_remainder);
        else if (step == STEP_FREE_BY_AGE || step == STEP_FREE_BY_DISTANCE)
            is_valid = read_free(decoder, step);
        else if (step == STEP_THREAD)
            decoder->thread = read_context(decoder, TRACE_THREADS);
        else if (step == STEP_POOL)
            decoder->pool = read_context(decoder, TRACE_POOLS);
        else if (step >= STEP_SCAN && step <= STEP_UNKNOWN)
            is_valid = read_scan(decoder, step);
        else
            is_valid = is_remainder = step == STEP_REMAINDER;
        if (!is_valid)
            give_up_block(decoder);
    }
    return decoder->event.block != NULL;
}

static bool read_left_block(struct heap_decoder *decoder) {
    struct trace_heap_event *event = &decoder->event;
    const struct trace_process *process = trace_process(decoder->trace, event->process);
    event->change = HEAP_LEFT;
    event->thread = 0;
    event->time_ns =
        max_i64(event->time_ns, process->id ? process->end_ns : trace_end_ns(decoder->trace));
    event->block = live_blocks_drain(&decoder->live, &decoder->drained);
    return event->block != NULL;
}

bool heap_decoder_next(struct heap_decoder *decoder) {
    while (!read_event(decoder)) {
        if (decoder->next_block == decoder->blocks.count)
            return read_left_block(decoder);
        start_block(decoder, decoder->blocks.items[decoder->next_block++]);
    }
    return true;
}

void heap_decoder_skip(struct heap_decoder *decoder, struct block *block) {
    start_block(decoder, block);
    while (read_event(decoder))
        continue;
    decoder->block = NULL;
    block_loader_free(&decoder->loader);
    decoder->loader = (struct block_loader){0};
}

struct heap_decoder *heap_decoder_copy(const struct heap_decoder *decoder) {
    struct heap_decoder *copy = memory_zeroed(1, sizeof *copy);
    *copy = *decoder;
    copy->live = live_blocks_copy(&decoder->live);
    copy->models = (struct map){0};
    MAP_EACH (entry, &decoder->models)
        address_model_copy(model_of(copy, (uint32_t)entry->key), (void *)(uintptr_t)entry->value);
    return copy;
}

struct heap_decoder *heap_decoder_of(struct map *decoders, struct trace *trace, uint32_t track) {
    struct heap_decoder *decoder = map_get_pointer(decoders, track);
    if (!decoder) {
        decoder = memory_zeroed(1, sizeof *decoder);
        decoder->trace = trace;
        decoder->event.process = checked_id(trace, TRACE_PROCESSES, track);
        map_put(decoders, track, (uintptr_t)decoder);
    }
    return decoder;
}

void heap_decoders_gather(struct trace *trace, uint32_t process, struct map *decoders) {
    ARRAY_EACH (block, &trace->blocks) {
        if (block->header.type != BLOCK_HEAP ||
            (process && checked_id(trace, TRACE_PROCESSES, block->header.track) != process))
            continue;
        struct heap_decoder *decoder = heap_decoder_of(decoders, trace, block->header.track);
        ARRAY_PUSH(&decoder->blocks, block);
    }
}

void heap_decoder_release(struct heap_decoder *decoder) {
    forget_models(decoder);
    live_blocks_free(&decoder->live);
    block_loader_free(&decoder->loader);
    ARRAY_FREE(&decoder->blocks);
}

void heap_decoders_free(struct map *decoders) {
    MAP_EACH (entry, decoders) {
        heap_decoder_release((void *)(uintptr_t)entry->value);
        free((void *)(uintptr_t)entry->value);
    }
    map_free(decoders);
}
