#include "record/drain/shared.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// The limit on file size counts for this memory too, though the user set it for files.
static bool resize(int descriptor, size_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    bool resized = ftruncate(descriptor, (off_t)bytes) == 0;
    setrlimit(RLIMIT_FSIZE, &limit);
    return resized;
}

// Sealed, so that no program can shrink it under the others.
bool shared_map(struct shared *shared, struct error *error) {
    size_t bytes = wire_size(&shared->settings);
    int descriptor = memfd_create("weft", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = MAP_FAILED;
    if (descriptor >= 0 && resize(descriptor, bytes) &&
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        return error_set_errno(error, "cannot make %zu MiB of shared memory (see ulimit -f and -v)",
                               bytes >> 20);
    madvise(memory, bytes, MADV_DONTDUMP);
    shared->memory = memory;
    uintptr_t page = os_page_bytes(), end = (uintptr_t)shared->memory->pool & -page;
    uintptr_t unused = (uintptr_t)(shared->memory->slots + wire_slot_count(&shared->settings));
    unused = (unused + page - 1) & -page;
    if (unused < end)
        munmap((void *)unused, end - unused);
    shared->handle = descriptor;
    return true;
}

// The kernel does it.
void shared_mark_liveness_locks(struct shared *shared) {
    (void)shared;
}
