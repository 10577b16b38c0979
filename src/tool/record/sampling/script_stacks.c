#include "record/sampling/script_stacks.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"

#include <pthread.h>

// The kernel's ticks are up to 10 ms apart.
#define LOOK_AHEAD_NS (20 * NS_PER_MS)
#define LONGEST_DELIVERY_NS (200 * NS_PER_US) // of a signal, up to its record
// Without an own sample for so many of the kernel's, the thread is taken to send none.
enum { MOST_OWED_SAMPLES = 256, MOST_LEFT_OWED = 8, RECENT_STACKS = 64 };
enum { UNKNOWN, OUTSIDE, INSIDE };

struct own_stack {
    enum own_stack_kind kind;
    int64_t time_ns;
    uint32_t stack;
    uint32_t native_depth; // 0 until it is needed
    uint64_t native_hash;
};

struct script_thread {
    bool is_held, is_paced;
    int64_t ended_ns, written_ns;
    uint64_t signals;
    // Not yet released, each in order of time.
    ARRAY(struct trace_sample) samples;
    ARRAY(struct switched_wait) waits;
    ARRAY(struct own_stack) own;

    ARRAY(struct trace_sample) owed; // in user mode, since the last own sample
    struct own_stack last_sample, last_call;
    ARRAY(struct own_stack) recent; // after the kernel, one for each native stack
};

struct interpreter_code {
    struct code_place place;
    uint64_t size;
};

struct script_stacks {
    struct trace_writer *writer;
    struct stacks *stacks;
    _Atomic bool is_in_use;
    _Atomic int64_t heard_ns;

    pthread_mutex_t lock; // for the rest; taken before that of `stacks`
    ARRAY(struct interpreter_code) interpreters;
    ARRAY(uint8_t) verdicts; // by stack
    struct map threads;
    struct code_places row, scratch;
    ARRAY(uint64_t) row_hashes; // of its outermost frames, by their number
};

struct script_stacks *script_stacks_create(struct trace_writer *writer, struct stacks *stacks) {
    struct script_stacks *scripts = memory_zeroed(1, sizeof *scripts);
    scripts->writer = writer;
    scripts->stacks = stacks;
    helper_lock_init(&scripts->lock);
    return scripts;
}

void script_stacks_add_interpreter(struct script_stacks *scripts, struct code_place place,
                                   uint64_t size) {
    enum { MOST_INTERPRETERS = 256 };
    pthread_mutex_lock(&scripts->lock);
    bool is_known = scripts->interpreters.count == MOST_INTERPRETERS;
    ARRAY_EACH (known, &scripts->interpreters)
        is_known |= known->place.module == place.module && known->place.offset == place.offset &&
                    known->size == size;
    if (!is_known) {
        ARRAY_PUSH(&scripts->interpreters, (struct interpreter_code){place, size});
        scripts->verdicts.count = 0;
    }
    scripts->is_in_use = true;
    pthread_mutex_unlock(&scripts->lock);
}

bool script_stacks_are_in_use(const struct script_stacks *scripts) {
    return scripts->is_in_use;
}

static bool is_interpreters(const struct script_stacks *scripts, struct code_place place) {
    ARRAY_EACH (code, &scripts->interpreters)
        if (code->size ? place.module == code->place.module &&
                             place.offset - code->place.offset < code->size
                       : place.module->kind == MODULE_GENERATED)
            return true;
    return false;
}

static bool runs_script(struct script_stacks *scripts, uint32_t stack) {
    ARRAY_EXTEND(&scripts->verdicts, (size_t)stack + 1);
    uint8_t *verdict = &scripts->verdicts.items[stack];
    if (*verdict == UNKNOWN) {
        *verdict = OUTSIDE;
        stacks_list(scripts->stacks, stack, &scripts->scratch);
        ARRAY_EACH (place, &scripts->scratch)
            *verdict = is_interpreters(scripts, *place) ? INSIDE : *verdict;
    }
    return *verdict == INSIDE;
}

bool script_stacks_runs_script(struct script_stacks *scripts, uint32_t stack) {
    pthread_mutex_lock(&scripts->lock);
    bool is_inside = runs_script(scripts, stack);
    pthread_mutex_unlock(&scripts->lock);
    return is_inside;
}

static struct script_thread *thread_of(struct script_stacks *scripts, uint32_t id) {
    struct script_thread *thread = map_get_pointer(&scripts->threads, id);
    if (!thread) {
        thread = memory_zeroed(1, sizeof *thread);
        map_put(&scripts->threads, id, (uintptr_t)thread);
    }
    return thread;
}

void script_stacks_add_own(struct script_stacks *scripts, enum own_stack_kind kind, uint32_t thread,
                           int64_t time_ns, uint32_t stack) {
    if (!scripts->is_in_use)
        return;
    pthread_mutex_lock(&scripts->lock);
    struct script_thread *own = thread_of(scripts, thread);
    if (runs_script(scripts, stack))
        ARRAY_PUSH(&own->own, (struct own_stack){kind, time_ns, stack, 0, 0});
    pthread_mutex_unlock(&scripts->lock);
}

uint64_t script_stacks_count_signals(struct script_stacks *scripts, uint32_t thread,
                                     uint64_t more) {
    if (!scripts->is_in_use)
        return 0;
    pthread_mutex_lock(&scripts->lock);
    uint64_t count = thread_of(scripts, thread)->signals += more;
    pthread_mutex_unlock(&scripts->lock);
    return count;
}

void script_stacks_heard_until(struct script_stacks *scripts, int64_t time_ns) {
    scripts->heard_ns = time_ns;
}

// Once one row of a thread is held all must be, to stay in order. NULL if this one need not.
static struct script_thread *holder_of(struct script_stacks *scripts, uint32_t id, uint32_t stack) {
    struct script_thread *thread = map_get_pointer(&scripts->threads, id);
    if (!(thread && thread->is_held) && !runs_script(scripts, stack))
        return NULL;
    thread = thread_of(scripts, id);
    thread->is_held = true;
    return thread;
}

void script_stacks_add_sample(struct script_stacks *scripts, const struct trace_sample *sample) {
    struct script_thread *thread = NULL;
    if (scripts->is_in_use && !sample->by_timer) {
        pthread_mutex_lock(&scripts->lock);
        if ((thread = holder_of(scripts, sample->thread, sample->stack)))
            ARRAY_PUSH(&thread->samples, *sample);
        pthread_mutex_unlock(&scripts->lock);
    }
    if (!thread)
        trace_writer_add(scripts->writer, TRACE_SAMPLES, sample);
}

void script_stacks_add_wait(struct script_stacks *scripts, const struct switched_wait *wait) {
    struct script_thread *thread = NULL;
    if (scripts->is_in_use) {
        pthread_mutex_lock(&scripts->lock);
        if ((thread = holder_of(scripts, wait->row.thread, wait->row.stack)))
            ARRAY_PUSH(&thread->waits, *wait);
        pthread_mutex_unlock(&scripts->lock);
    }
    if (!thread)
        switched_wait_write(wait, scripts->writer);
}

void script_stacks_end_thread(struct script_stacks *scripts, uint32_t thread, int64_t time_ns) {
    pthread_mutex_lock(&scripts->lock);
    thread_of(scripts, thread)->ended_ns = time_ns;
    pthread_mutex_unlock(&scripts->lock);
}

static uint64_t hash_with(uint64_t hash, struct code_place place) {
    hash = (hash ^ hash >> 29 ^ place.offset) * UINT64_C(0x9e3779b97f4a7c15);
    return hash + place.module->number;
}

static void hash_native_frames(struct script_stacks *scripts, struct own_stack *own) {
    if (own->native_depth)
        return;
    stacks_list(scripts->stacks, own->stack, &scripts->scratch);
    for (size_t i = scripts->scratch.count; i--;)
        if (scripts->scratch.items[i].module->kind != MODULE_SCRIPT) {
            own->native_hash = hash_with(own->native_hash, scripts->scratch.items[i]);
            own->native_depth++;
        }
}

static void load_row(struct script_stacks *scripts, uint32_t stack) {
    stacks_list(scripts->stacks, stack, &scripts->row);
    uint64_t hash = 0;
    scripts->row_hashes.count = 0;
    ARRAY_PUSH(&scripts->row_hashes, hash);
    for (size_t i = scripts->row.count; i--;)
        ARRAY_PUSH(&scripts->row_hashes, hash = hash_with(hash, scripts->row.items[i]));
}

// Whether the loaded row's stack starts with all native frames of that one.
static bool is_start_of_row(struct script_stacks *scripts, struct own_stack *own) {
    if (!own->stack)
        return false;
    hash_native_frames(scripts, own);
    return own->native_depth <= scripts->row.count &&
           scripts->row_hashes.items[own->native_depth] == own->native_hash;
}

static uint32_t joined_with_row(struct script_stacks *scripts, const struct own_stack *own) {
    return stacks_extend(scripts->stacks, own->stack, scripts->row.items,
                         scripts->row.count - own->native_depth);
}

static void complete_wait(struct script_stacks *scripts, struct script_thread *thread,
                          struct trace_wait *wait) {
    if (!wait->stack || !thread->last_call.stack)
        return;
    load_row(scripts, wait->stack);
    if (is_start_of_row(scripts, &thread->last_call))
        wait->stack = joined_with_row(scripts, &thread->last_call);
}

void script_stacks_complete(struct script_stacks *scripts, struct trace_wait *wait) {
    pthread_mutex_lock(&scripts->lock);
    struct script_thread *thread = map_get_pointer(&scripts->threads, wait->thread);
    if (thread)
        complete_wait(scripts, thread, wait);
    pthread_mutex_unlock(&scripts->lock);
}

static void keep_if_nearer(struct script_stacks *scripts, struct own_stack *own, int64_t time_ns,
                           const struct own_stack **best) {
    if ((!*best || llabs(own->time_ns - time_ns) < llabs((*best)->time_ns - time_ns)) &&
        is_start_of_row(scripts, own))
        *best = own;
}

// An own sample in user mode fits the kernel's work of sending its signal. `next` is the index of
// the first own stack after the sample.
static uint32_t stack_in_kernel(struct script_stacks *scripts, struct script_thread *thread,
                                const struct trace_sample *sample, size_t next) {
    enum { MOST_LOOKED_AHEAD = 256 };
    load_row(scripts, sample->stack);
    if (is_start_of_row(scripts, &thread->last_call))
        return joined_with_row(scripts, &thread->last_call);
    const struct own_stack *best = NULL;
    keep_if_nearer(scripts, &thread->last_sample, sample->time_ns, &best);
    ARRAY_EACH (own, &thread->recent)
        keep_if_nearer(scripts, own, sample->time_ns, &best);
    for (size_t i = next; i < min_u64(thread->own.count, next + MOST_LOOKED_AHEAD); i++)
        keep_if_nearer(scripts, &thread->own.items[i], sample->time_ns, &best);
    if (!best)
        return sample->stack;
    struct own_stack found = *best;
    if (found.kind != OWN_SAMPLE_AFTER_KERNEL && found.time_ns >= sample->time_ns &&
        found.time_ns - sample->time_ns < LONGEST_DELIVERY_NS)
        found.stack = stacks_add_label(scripts->stacks, found.stack, MODULE_OWN_COST);
    return joined_with_row(scripts, &found);
}

static void write_sample(struct script_stacks *scripts, struct script_thread *thread,
                         struct trace_sample sample) {
    sample.time_ns = thread->written_ns = max_i64(sample.time_ns, thread->written_ns);
    trace_writer_add(scripts->writer, TRACE_SAMPLES, &sample);
}

// All but the first `kept`: with the stack of `own`, or if that is NULL as the kernel gave them.
static void write_owed(struct script_stacks *scripts, struct script_thread *thread,
                       const struct own_stack *own, size_t kept) {
    for (size_t i = kept; i < thread->owed.count; i++) {
        struct trace_sample sample = thread->owed.items[i];
        if (own) {
            sample.time_ns = own->time_ns;
            sample.stack = own->stack;
            sample.complete = stacks_reaches_entry(scripts->stacks, own->stack);
        }
        write_sample(scripts, thread, sample);
    }
    thread->owed.count = kept;
}

static void take_sample(struct script_stacks *scripts, struct script_thread *thread,
                        struct trace_sample sample, size_t next_own) {
    bool is_inside = runs_script(scripts, sample.stack);
    if (is_inside && !sample.in_kernel && thread->owed.count < MOST_OWED_SAMPLES) {
        ARRAY_PUSH(&thread->owed, sample);
        return;
    }
    if (is_inside && sample.in_kernel)
        sample.stack = stack_in_kernel(scripts, thread, &sample, next_own);
    write_sample(scripts, thread, sample);
}

static void remember(struct script_stacks *scripts, struct script_thread *thread,
                     struct own_stack own) {
    hash_native_frames(scripts, &own);
    struct own_stack *oldest = thread->recent.items;
    ARRAY_EACH (known, &thread->recent) {
        if (known->native_hash == own.native_hash) {
            *known = own;
            return;
        }
        oldest = known->time_ns < oldest->time_ns ? known : oldest;
    }
    if (thread->recent.count < RECENT_STACKS)
        ARRAY_PUSH(&thread->recent, own);
    else
        *oldest = own;
}

static void take_own(struct script_stacks *scripts, struct script_thread *thread,
                     struct own_stack own) {
    switch (own.kind) {
    case OWN_PACED_SAMPLE:
    case OWN_SAMPLE_AT_TICK:
        // At the full rate each takes one. If it took all, code that follows a system call would
        // get too little: the kernel's sample just before it has often fallen into that call.
        thread->last_sample = own;
        thread->is_paced |= own.kind == OWN_PACED_SAMPLE;
        if (thread->owed.count)
            write_owed(scripts, thread, &own,
                       thread->is_paced ? min_u64(thread->owed.count - 1, MOST_LEFT_OWED) : 0);
        break;
    case OWN_SAMPLE_AFTER_KERNEL:
        remember(scripts, thread, own);
        break;
    case OWN_CALL:
        thread->last_call = own;
        break;
    }
}

// A wait counts by its end: the thread has reported nothing since the call that it is in.
static void release_thread(struct script_stacks *scripts, struct script_thread *thread,
                           int64_t until_ns) {
    size_t samples = 0, waits = 0, own = 0;
    for (;;) {
        int64_t own_ns = own < thread->own.count ? thread->own.items[own].time_ns : INT64_MAX;
        int64_t sample_ns =
            samples < thread->samples.count ? thread->samples.items[samples].time_ns : INT64_MAX;
        struct switched_wait *wait =
            waits < thread->waits.count ? &thread->waits.items[waits] : NULL;
        int64_t wait_ns = wait ? wait->row.time_ns + wait->row.dur_ns : INT64_MAX;
        int64_t first_ns = min_i64(own_ns, min_i64(sample_ns, wait_ns));
        if (first_ns >= until_ns)
            break;
        if (wait && first_ns == wait_ns) {
            complete_wait(scripts, thread, &wait->row);
            switched_wait_write(wait, scripts->writer);
            waits++;
        } else if (first_ns == sample_ns) {
            take_sample(scripts, thread, thread->samples.items[samples++], own);
        } else {
            take_own(scripts, thread, thread->own.items[own++]);
        }
    }
    ARRAY_REMOVE_FIRST(&thread->samples, samples);
    ARRAY_REMOVE_FIRST(&thread->waits, waits);
    ARRAY_REMOVE_FIRST(&thread->own, own);
}

// No own sample will follow, so the last one serves, unless it is long ago.
static void close_thread(struct script_stacks *scripts, struct script_thread *thread) {
    release_thread(scripts, thread, INT64_MAX);
    bool is_near = thread->last_sample.stack && thread->owed.count < MOST_OWED_SAMPLES;
    write_owed(scripts, thread, is_near ? &thread->last_sample : NULL, 0);
    ARRAY_FREE(&thread->samples);
    ARRAY_FREE(&thread->waits);
    ARRAY_FREE(&thread->own);
    ARRAY_FREE(&thread->owed);
    ARRAY_FREE(&thread->recent);
    free(thread);
}

void script_stacks_release(struct script_stacks *scripts, int64_t time_ns) {
    if (!scripts->is_in_use)
        return;
    int64_t until_ns =
        time_ns == INT64_MAX ? time_ns : min_i64(time_ns, scripts->heard_ns) - LOOK_AHEAD_NS;
    ARRAY(uint32_t) ended = {0};
    pthread_mutex_lock(&scripts->lock);
    MAP_EACH (entry, &scripts->threads) {
        struct script_thread *thread = (void *)(uintptr_t)entry->value;
        release_thread(scripts, thread, until_ns);
        if (thread->ended_ns && thread->ended_ns < until_ns)
            ARRAY_PUSH(&ended, (uint32_t)entry->key);
    }
    ARRAY_EACH (id, &ended)
        close_thread(scripts, (void *)(uintptr_t)map_remove(&scripts->threads, *id));
    pthread_mutex_unlock(&scripts->lock);
    ARRAY_FREE(&ended);
}

void script_stacks_finish(struct script_stacks *scripts) {
    MAP_EACH (entry, &scripts->threads)
        close_thread(scripts, (void *)(uintptr_t)entry->value);
    map_free(&scripts->threads);
    ARRAY_FREE(&scripts->interpreters);
    ARRAY_FREE(&scripts->verdicts);
    ARRAY_FREE(&scripts->row);
    ARRAY_FREE(&scripts->scratch);
    ARRAY_FREE(&scripts->row_hashes);
    pthread_mutex_destroy(&scripts->lock);
    free(scripts);
}
