#include "record/linux/attach/blocked_stack.h"

#include "base/memory.h"
#include "record/linux/perf/settings.h"
#include "record/linux/procfs.h"

#include <sys/uio.h>

enum { COPIED_BYTES = 64 << 10 };

// The kernel tells only the stack pointer and the instruction.
bool blocked_stack_copy(struct task_id task, struct stack_copy *copy) {
    struct procfs_place before, after;
    if (!procfs_blocked_at(task, &before))
        return false;
    struct iovec here = {memory_zeroed(COPIED_BYTES, 1), COPIED_BYTES};
    ssize_t bytes = process_vm_readv((pid_t)task.tid, &here, 1,
                                     &(struct iovec){(void *)before.sp, COPIED_BYTES}, 1, 0);
    if (bytes <= 0 || !procfs_blocked_at(task, &after) || after.sp != before.sp ||
        after.ip != before.ip) {
        free(here.iov_base);
        return false;
    }
    *copy = (struct stack_copy){.has_registers = true,
                                .is_native = true,
                                .lacks_frame_pointer = true,
                                .memory = here.iov_base,
                                .memory_size = (uint64_t)bytes,
                                .tid = task.tid,
                                .time = perf_clock_ns()};
    copy->registers[ARCH_REGISTER_SP] = before.sp;
    copy->registers[ARCH_REGISTER_IP] = before.ip;
    return true;
}
