// The program's limits on memory are meant for its own, so weft's must not count against them.
#include "hooks/linux/module_write.h"
#include "hooks/linux/next.h"
#include "os/digits.h"
#include "os/linux/memory.h"
#include "runtime/footprint.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

DECLARE_NEXT(mlockall)
DECLARE_NEXT(setrlimit)
DECLARE_NEXT(prlimit)

static int make_room(int failure, int resource) {
    if (!failure && resource == RLIMIT_AS && core_recording())
        footprint_trim_slots(core_recording(), os_address_space_limit());
    return failure;
}

HOOK int setrlimit(__rlimit_resource_t resource, const struct rlimit *rlimits) {
    return make_room(next_setrlimit()(resource, rlimits), resource);
}

HOOK int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *new_limit,
                 struct rlimit *old_limit) {
    return make_room(next_prlimit()(pid, resource, new_limit, old_limit), resource);
}

HOOK int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *rlimits) {
    return make_room(next_setrlimit()(resource, (const struct rlimit *)rlimits), resource);
}

HOOK int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *new_limit,
                   struct rlimit64 *old_limit) {
    return make_room(
        next_prlimit()(pid, resource, (const struct rlimit *)new_limit, (struct rlimit *)old_limit),
        resource);
}

static void list_own_libraries(void) {
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        if (!is_preloaded_library(module) ||
            memory_next_own(module->l_addr).start == module->l_addr)
            continue;
        struct segments segments = segments_of_own(module->l_addr);
        size_t bytes = 0;
        for (const ElfW(Phdr) *segment = segments.first; segment < segments.end; segment++)
            bytes = segment->p_type == PT_LOAD ? segment->p_vaddr + segment->p_memsz : bytes;
        memory_list((void *)module->l_addr, bytes);
    }
}

struct locking {
    int flags, result;
    size_t program_bytes;
    void (*visit)(struct locking *locking, struct os_range range, bool is_own);
};

// The kernel merges neighbouring mappings, so one may hold both the program's and weft's.
static void visit_line(struct locking *locking, const char *line) {
    struct os_range rest;
    rest.start = read_digits(&line, 16);
    line++;
    rest.end = read_digits(&line, 16);
    bool is_shared = strstr(line, " /memfd:weft (deleted)");
    while (rest.start < rest.end) {
        struct os_range own = is_shared ? rest : memory_next_own(rest.start);
        bool is_own = own.start <= rest.start;
        uintptr_t end = is_own ? own.end : own.start;
        end = end < rest.end ? end : rest.end;
        locking->visit(locking, (struct os_range){rest.start, end}, is_own);
        rest.start = end;
    }
}

static bool visit_mappings(struct locking *locking) {
    char text[2 * OS_PATH_BYTES];
    long maps = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC), got;
    if (maps < 0)
        return false;
    for (size_t held = 0; (got = syscall(SYS_read, maps, text + held, sizeof text - held)) > 0;) {
        char *line = text, *end = text + held + got;
        for (char *line_end; (line_end = memchr(line, '\n', (size_t)(end - line)));
             line = line_end + 1) {
            *line_end = '\0';
            visit_line(locking, line);
        }
        held = (size_t)(end - line);
        memmove(text, line, held);
    }
    syscall(SYS_close, maps);
    return true;
}

static void count(struct locking *locking, struct os_range range, bool is_own) {
    locking->program_bytes += is_own ? 0 : range.end - range.start;
}

// Like mlockall, this passes over pages that cannot be brought in.
static void lock(struct locking *locking, struct os_range range, bool is_own) {
    syscall(is_own ? SYS_munlock : SYS_mlock2, range.start, range.end - range.start,
            locking->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

static void lock_the_programs(void *context) {
    struct locking *locking = context;
    int flags = locking->flags;
    struct rlimit limit = {0};
    list_own_libraries();
    locking->visit = count;
    if (!visit_mappings(locking)) {
        locking->result = next_mlockall()(flags);
        return;
    }
    // The kernel judges the flags and the privileges, and brings in no page yet.
    locking->result = next_mlockall()(flags | MCL_ONFAULT);
    syscall(SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
    if (locking->result != 0 && (errno != ENOMEM || locking->program_bytes > limit.rlim_cur))
        return;
    locking->visit = lock;
    visit_mappings(locking);
    locking->result = flags & MCL_FUTURE ? next_mlockall()(flags & ~MCL_CURRENT) : 0;
}

HOOK int mlockall(int flags) {
    if (!(flags & MCL_CURRENT))
        return next_mlockall()(flags);
    int saved_errno = errno;
    struct locking locking = {.flags = flags};
    os_run_aside(lock_the_programs, &locking);
    errno = locking.result ? errno : saved_errno;
    return locking.result;
}
