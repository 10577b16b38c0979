#include "record/linux/patching/safe_points.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/procfs.h"
#include "record/linux/stacks/frame_walk.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { COPIED_BYTES = 256 << 10, MOST_FRAMES = 2048, NEEDED_STACK_BYTES = 48 << 10 };

struct seen_frame {
    const struct image_module *module; // NULL for generated code
    uint64_t offset;
    uint64_t interrupted_at; // 0 unless a signal did that
};

struct walker {
    const struct process_image *image;
    struct unwind_cache cache;
    uint8_t stack[COPIED_BYTES];
    struct thread_place place;
    size_t depth;
    struct seen_frame frames[MOST_FRAMES]; // the innermost first
};

void safe_points_prepare(const struct process_image *image) {
    ARRAY_EACH (module, &image->modules)
        module_code(module->module);
}

static struct walker *walker_create(const struct process_image *image) {
    struct walker *walker = memory_zeroed(1, sizeof *walker);
    walker->image = image;
    return walker;
}

static void walk(struct walker *walker, const struct stopped_thread *thread) {
    walker->place = thread_place_of(thread);
    const uint64_t *registers = walker->place.registers;
    uint64_t sp = registers[ARCH_REGISTER_SP];
    ssize_t bytes =
        process_vm_readv((pid_t)thread->tid, &(struct iovec){walker->stack, COPIED_BYTES}, 1,
                         &(struct iovec){(void *)sp, COPIED_BYTES}, 1, 0);
    struct frame_walk walk = {.space = &walker->image->space,
                              .calls = walker->image->calls,
                              .cache = &walker->cache,
                              .stack = {walker->stack, bytes > 0 ? (size_t)bytes : 0, sp},
                              .frame = frame_walk_innermost(registers)};
    enum unwind_result result = UNWIND_STEPPED;
    for (walker->depth = 0; result == UNWIND_STEPPED && walker->depth < MOST_FRAMES;) {
        uint64_t interrupted_at = walker->depth && walk.frame.interrupted ? walk.frame.at.ip : 0;
        struct stack_frame frame;
        result = frame_walk_step(&walk, &frame);
        walker->frames[walker->depth++] =
            (struct seen_frame){process_image_module(walker->image, frame.place.module),
                                frame.place.offset, interrupted_at};
    }
}

// libc's and the allocators' own locks wait by FUTEX_WAIT, and condition variables do not.
static bool is_harmless_call(const struct thread_place *place) {
    static const int64_t calls[] = {
#ifdef SYS_poll
        SYS_poll,         SYS_select,          SYS_epoll_wait,
        SYS_pause,
#endif
        SYS_ppoll,        SYS_pselect6,        SYS_epoll_pwait,
        SYS_nanosleep,    SYS_clock_nanosleep, SYS_restart_syscall,
        SYS_read,         SYS_readv,           SYS_write,
        SYS_writev,       SYS_recvfrom,        SYS_recvmsg,
        SYS_recvmmsg,     SYS_sendto,          SYS_sendmsg,
        SYS_accept,       SYS_accept4,         SYS_wait4,
        SYS_waitid,       SYS_rt_sigsuspend,   SYS_rt_sigtimedwait,
        SYS_msgrcv,       SYS_semop,           SYS_semtimedop,
        SYS_io_getevents, SYS_io_uring_enter,  SYS_flock,
        SYS_fcntl};
    enum { EPOLL_PWAIT2 = 441 }; // on every processor; older headers lack it
    if (place->call == SYS_futex)
        return (place->second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (place->call == calls[i])
            return true;
    return place->call == EPOLL_PWAIT2;
}

static bool is_in_libc(const struct seen_frame *frame) {
    return frame->module && frame->module->plan->is_libc;
}

static bool is_in_loader(const struct walker *walker) {
    for (const struct seen_frame *frame = walker->frames; frame < walker->frames + walker->depth;
         frame++)
        if (frame->module && frame->module->is_loader)
            return true;
    return false;
}

// The executable's allocator cannot be told from the rest of its code.
static bool may_be_in_programs_malloc(const struct walker *walker) {
    ARRAY_EACH (module, &walker->image->modules)
        if (module->is_program && module->plan->defines_malloc)
            return !is_harmless_call(&walker->place);
    return false;
}

static bool is_within(uint64_t address, const struct os_range *ranges, size_t count) {
    for (const struct os_range *range = ranges; range < ranges + count; range++)
        if (address >= range->start && address < range->end)
            return true;
    return false;
}

// A process may spend its life in a signal handler, as some of PostgreSQL's do. If the frame is the
// handler's way back and the signal came where no lock is held, this is the program's next frame.
static size_t skip_harmless_signal(const struct walker *walker, size_t index) {
    const struct seen_frame *frames = walker->frames;
    size_t next = index + 1;
    if (!is_in_libc(&frames[index]) || next == walker->depth || !frames[next].interrupted_at)
        return index;
    while (next < walker->depth && is_in_libc(&frames[next]))
        next++;
    const struct module_plan *plan = frames[next - 1].module->plan;
    return next < walker->depth && is_within(frames[next - 1].offset, plan->unlocked_code.items,
                                             plan->unlocked_code.count)
               ? next
               : index;
}

// libc may be innermost, in a call that waits or that the program made itself, and outermost,
// where it has started the thread. In between, it has called back and may hold a lock.
static bool is_at_safe_point(const struct walker *walker) {
    size_t first = 0, end = walker->depth - (walker->depth > 1);
    while (first < walker->depth && is_in_libc(&walker->frames[first]))
        first++;
    while (end > first && is_in_libc(&walker->frames[end - 1]))
        end--;
    if (first && !(is_harmless_call(&walker->place) && (walker->place.was_blocked || first == 1)))
        return false;
    for (size_t i = first; i < end; i++) {
        i = skip_harmless_signal(walker, i);
        const struct image_module *module = walker->frames[i].module;
        if (walker->frames[i].interrupted_at || is_in_libc(&walker->frames[i]) ||
            (module && !module->is_program && module->plan->defines_malloc))
            return false;
    }
    return first < walker->depth && !is_in_loader(walker) && !may_be_in_programs_malloc(walker);
}

// A thread's own stack lies below its thread-local storage. That of a fiber has no known size.
static bool has_room_on_stack(uint32_t pid, const struct stopped_thread *thread) {
    struct procfs_maps maps = procfs_maps_open(pid);
    bool is_found;
    while ((is_found = procfs_maps_next(&maps)) && maps.mapping.end <= thread->stack_start)
        continue;
    const struct code_mapping *stack = &maps.mapping;
    bool has_room = is_found && stack->start + NEEDED_STACK_BYTES <= thread->stack_start &&
                    (strcmp(stack->path, "[stack]") == 0 ||
                     (thread->tid != pid && thread->thread_pointer < stack->end &&
                      thread->thread_pointer > thread->stack_start));
    procfs_maps_close(&maps);
    return has_room;
}

// One that is blocked is the least likely to hold a lock of the program's.
const struct stopped_thread *safe_thread_find(const struct process_image *image,
                                              const struct stopped_threads *threads,
                                              bool shuns_loader) {
    struct walker *walker = walker_create(image);
    const struct stopped_thread *found = NULL;
    bool found_is_blocked = false;
    ARRAY_EACH (thread, &threads->all) {
        walk(walker, thread);
        if (thread->is_halted || (shuns_loader && is_in_loader(walker))) {
            found = NULL;
            break;
        }
        if ((!found || (walker->place.was_blocked && !found_is_blocked)) && !thread->signal &&
            is_at_safe_point(walker) && has_room_on_stack(image->pid, thread)) {
            found = thread;
            found_is_blocked = walker->place.was_blocked;
        }
    }
    free(walker);
    return found;
}

struct resumptions threads_resume_at(const struct process_image *image,
                                     const struct stopped_threads *threads) {
    struct walker *walker = walker_create(image);
    struct resumptions all = {0};
    ARRAY_EACH (thread, &threads->all) {
        walk(walker, thread);
        for (size_t i = 0; i < COUNT_OF(walker->place.resumes_at); i++)
            ARRAY_PUSH(&all, walker->place.resumes_at[i]);
        for (size_t i = 0; i < walker->depth; i++)
            if (walker->frames[i].interrupted_at)
                ARRAY_PUSH(&all, walker->frames[i].interrupted_at);
    }
    free(walker);
    ARRAY_SORT(&all, compare_u64);
    return all;
}
