#include "record/linux/stacks/outer_frames.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/perf/settings.h"

#include <sys/uio.h>
#include <time.h>

enum {
    FIRST_READ_BYTES = 32 << 10,
    MOST_READ_BYTES = 16 << 20,
    MOST_KEPT_FRAMES = 256, // the outermost; `[truncated]` stands for the others
    READING_SHARE = 8,      // of the sampler's time, at most
    READING_BURST_NS = 2000000,
};

struct link {
    uint64_t sp, ip;
    struct stack_frame frame;
    uint32_t callers;
};

// A thread's outer frames as they were last read, innermost first.
struct chain {
    ARRAY(struct link) links;
    uint64_t read_time;
    bool is_confirmed;
};

static void chain_free(struct chain *chain) {
    if (chain)
        ARRAY_FREE(&chain->links);
    free(chain);
}

static const struct link *link_at(const struct chain *chain, const struct unwind_frame *frame) {
    if (!chain)
        return NULL;
    const struct link *links = chain->links.items;
    size_t at = PARTITION_POINT(i, 0, chain->links.count, links[i].sp < frame->at.sp);
    return at < chain->links.count && links[at].sp == frame->at.sp && links[at].ip == frame->at.ip
               ? &links[at]
               : NULL;
}

// Doubles what has been read. False at the end of the mapping.
static bool read_more(struct unwind_bytes *stack, uint32_t tid) {
    size_t wanted = stack->size ? stack->size : FIRST_READ_BYTES;
    if (stack->size + wanted > MOST_READ_BYTES)
        return false;
    uint8_t *data = memory_resize((void *)stack->data, stack->size + wanted, 1);
    struct iovec here = {data + stack->size, wanted};
    struct iovec there = {(void *)(stack->address + stack->size), wanted};
    ssize_t bytes = process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0);
    stack->data = data;
    stack->size += bytes > 0 ? (size_t)bytes : 0;
    return bytes > 0;
}

// NULL unless it reaches the thread's entry. A frame that is gone has mostly been written over, or
// its caller's call leads elsewhere.
static struct chain *read_chain(const struct frame_walk *copy, uint32_t tid) {
    struct chain *chain = memory_zeroed(1, sizeof *chain);
    chain->read_time = perf_clock_ns();
    struct frame_walk walk = *copy;
    walk.stack = (struct unwind_bytes){.address = copy->frame.at.sp};
    enum unwind_result result = read_more(&walk.stack, tid) ? UNWIND_STEPPED : UNWIND_CUT;
    while (result == UNWIND_STEPPED && chain->links.count < MOST_READ_BYTES / sizeof(uint64_t)) {
        struct link link = {walk.frame.at.sp, walk.frame.at.ip, .callers = 0};
        do
            result = frame_walk_step(&walk, &link.frame);
        while (walk.ran_out && read_more(&walk.stack, tid));
        ARRAY_PUSH(&chain->links, link);
    }
    free((void *)walk.stack.data);
    if (result != UNWIND_COMPLETE || chain->links.count < 2) {
        chain_free(chain);
        return NULL;
    }
    chain->is_confirmed =
        frame_walk_call_fits(copy, chain->links.items[1].ip, unwind_frame_address(&copy->frame));
    return chain;
}

static void name_callers(struct outer_frames *outer, struct chain *chain) {
    uint32_t callers = 0;
    for (size_t depth = 0; depth < chain->links.count; depth++) {
        struct link *link = &chain->links.items[chain->links.count - 1 - depth];
        link->callers = callers;
        struct code_place *place = &link->frame.place;
        if (place->module->generated)
            place->offset = generated_code_offset(place->module->generated, place->offset,
                                                  (int64_t)os_clock_ns());
        if (depth < MOST_KEPT_FRAMES)
            callers = stacks_intern(outer->stacks, callers, &link->frame, 1);
        else if (depth == MOST_KEPT_FRAMES)
            callers = stacks_add_label(outer->stacks, callers, MODULE_LEFT_OUT);
    }
}

static uint64_t own_cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)(time.tv_sec * NS_PER_S + time.tv_nsec);
}

// After a tail call the caller's call leads elsewhere too. Then the same callers must be found
// before the copy and after it.
static struct chain *renew(struct outer_frames *outer, struct chain *old,
                           const struct frame_walk *walk, uint32_t tid) {
    uint64_t start = perf_clock_ns(), cpu_start_ns = own_cpu_ns();
    if (start < outer->next_read_time)
        return old;
    struct chain *chain = read_chain(walk, tid);
    if (chain) {
        name_callers(outer, chain);
        const struct link *before = link_at(old, &walk->frame);
        chain->is_confirmed |= before && before->callers == chain->links.items->callers;
        chain_free(old);
        map_put(&outer->chains_by_tid, tid, (uintptr_t)chain);
    }
    uint64_t earliest = start - (uint64_t)READING_BURST_NS * READING_SHARE;
    outer->next_read_time = (outer->next_read_time > earliest ? outer->next_read_time : earliest) +
                            (own_cpu_ns() - cpu_start_ns) * READING_SHARE;
    return chain ? chain : old;
}

uint32_t outer_frames_find(struct outer_frames *outer, const struct frame_walk *walk, uint32_t tid,
                           uint64_t time) {
    struct chain *chain = map_get_pointer(&outer->chains_by_tid, tid);
    if (!link_at(chain, &walk->frame) || chain->read_time < time)
        chain = renew(outer, chain, walk, tid);
    const struct link *link = link_at(chain, &walk->frame);
    return link && (chain->is_confirmed || link != chain->links.items) ? link->callers : 0;
}

void outer_frames_forget(struct outer_frames *outer, uint32_t tid) {
    chain_free((void *)(uintptr_t)map_remove(&outer->chains_by_tid, tid));
}

void outer_frames_free(struct outer_frames *outer) {
    MAP_EACH (entry, &outer->chains_by_tid)
        chain_free((void *)(uintptr_t)entry->value);
    map_free(&outer->chains_by_tid);
}
