// The kernel tells only a futex's address and the value that the thread expects there. Whether
// that is a lock shows in the words around it, whose layout is part of glibc's ABI.
#include "record/linux/attach/awaited_lock.h"

#include "record/linux/procfs.h"
#include "record/linux/scan/remote_memory.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

enum { CONTENDED = 2, HIGHEST_TID = 1 << 22, KIND_BITS = 10, LOCK_PI2 = 13 };
enum { HAS_WRITER = 3 }; // in a read-write lock's count of readers

// The owner's tid as its process knows it, or 0 if this is no mutex.
static uint32_t owner_of_mutex(uint32_t tid, const struct procfs_place *wait) {
    struct __pthread_mutex_s mutex;
    uint32_t operation = (uint32_t)wait->arguments[1] & FUTEX_CMD_MASK;
    uint32_t expected = (uint32_t)wait->arguments[2];
    if (wait->arguments[0] % _Alignof(pthread_mutex_t) ||
        !remote_read(tid, wait->arguments[0], &mutex, sizeof mutex) || !mutex.__nusers ||
        (uint32_t)mutex.__owner > HIGHEST_TID)
        return 0;
    // Robust mutexes and those that inherit priority have the owner in the futex too.
    uint32_t owner = (uint32_t)mutex.__owner, word = (uint32_t)mutex.__lock;
    bool is_plain = operation == FUTEX_WAIT && expected == CONTENDED && word == CONTENDED &&
                    !((uint32_t)mutex.__kind >> KIND_BITS);
    bool names_owner = word == (owner | FUTEX_WAITERS) &&
                       (operation == FUTEX_LOCK_PI || operation == LOCK_PI2 || expected == word);
    return is_plain || names_owner ? owner : 0;
}

// Readers and writers wait on different words of it.
static uint32_t writer_of_rwlock(uint32_t tid, const struct procfs_place *wait, uint64_t *address) {
    struct __pthread_rwlock_arch_t lock;
    *address = wait->arguments[0] / sizeof(long) * sizeof(long) -
               offsetof(struct __pthread_rwlock_arch_t, __wrphase_futex);
    bool is_one = (wait->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET &&
                  remote_read(tid, *address, &lock, sizeof lock) &&
                  (lock.__readers & HAS_WRITER) == HAS_WRITER && lock.__wrphase_futex <= 3 &&
                  lock.__writers_futex <= 3 && !lock.__pad3 && !lock.__pad4;
    return is_one && (uint32_t)lock.__cur_writer <= HIGHEST_TID ? (uint32_t)lock.__cur_writer : 0;
}

// Outside a pid namespace, the owner of a shared lock may be in another process.
static struct task_id task_of(uint32_t pid, uint32_t inner_tid) {
    uint32_t tid = procfs_inner_pid(pid) == pid ? inner_tid : task_outer_tid(pid, inner_tid);
    uint32_t process = tid ? procfs_process_of(tid) : 0;
    return (struct task_id){process, process ? tid : 0};
}

bool awaited_lock_find(struct task_id task, struct awaited_lock *lock) {
    struct procfs_place wait;
    if (!procfs_blocked_at(task, &wait) || wait.call != SYS_futex || wait.arguments[3])
        return false;
    *lock = (struct awaited_lock){.address = wait.arguments[0]};
    uint32_t owner = owner_of_mutex(task.tid, &wait);
    bool is_mutex = owner;
    if (!is_mutex)
        owner = writer_of_rwlock(task.tid, &wait, &lock->address);
    if (owner)
        lock->owner = task_of(task.pid, owner);
    // A forked child's copy of a private mutex names a thread that cannot release it.
    if (lock->owner.pid != task.pid && wait.arguments[1] & FUTEX_PRIVATE_FLAG)
        lock->owner = (struct task_id){0};
    return is_mutex || lock->owner.pid == task.pid;
}

// A module's variables follow its code, in its file's mappings and then in one without a file.
bool awaited_lock_place(uint32_t pid, const struct address_space *space, uint64_t address,
                        struct code_place *place) {
    uint64_t code_start = 0, code_inode = 0, last_inode = 0;
    struct procfs_maps maps = procfs_maps_open(pid);
    bool is_in_module = false;
    while (procfs_maps_next(&maps) && maps.mapping.start <= address) {
        if (maps.permissions[2] == 'x')
            code_start = maps.mapping.start, code_inode = maps.mapping.inode;
        is_in_module = code_inode && address < maps.mapping.end &&
                       (maps.mapping.inode ? maps.mapping.inode : last_inode) == code_inode;
        last_inode = maps.mapping.inode;
    }
    procfs_maps_close(&maps);
    if (!is_in_module || !address_space_find(space, code_start, place))
        return false;
    place->offset += address - code_start;
    return true;
}
