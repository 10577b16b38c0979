#include "hooks/linux/calls/probes.h"

#include "hooks/calls/hook_table.h"
#include "hooks/linux/pauses.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_WITH_UPROBES = 64, MOST_WITH_SIGNATURES = 1024 };

// Not on the stack, since a recorder that was given up on may still write to it.
static struct wire_probing probing;

static uint64_t modules_with_uprobes[MOST_WITH_UPROBES];

static bool take_step(enum wire_probing_step step) {
    probing.step = step;
    return weft_hook_pause_for_probes(&probing);
}

static bool take_first_step(enum wire_probing_step step, uint64_t module) {
    probing = (struct wire_probing){.module = module,
                                    .entrances = {arch_probe_entrance, arch_mark_entrance}};
    return take_step(step);
}

// It stays for good, as a thread may be in it.
static bool map_area(void) {
    uint64_t area = (uint64_t)syscall(SYS_mmap, probing.place, probing.bytes, PROT_READ | PROT_EXEC,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, (off_t)0);
    if (area != probing.place && (void *)area != MAP_FAILED)
        syscall(SYS_munmap, area, probing.bytes);
    return area == probing.place;
}

static void renew_uprobes(void) {
    int saved_errno = errno;
    for (size_t i = 0; i < MOST_WITH_UPROBES && modules_with_uprobes[i]; i++)
        take_first_step(WIRE_PROBES_PLAN, modules_with_uprobes[i]);
    errno = saved_errno;
}

static void keep_for_children(uint64_t module) {
    size_t i = 0;
    while (i < MOST_WITH_UPROBES - 1 && modules_with_uprobes[i] &&
           modules_with_uprobes[i] != module)
        i++;
    if (!modules_with_uprobes[0])
        pthread_atfork(NULL, NULL, renew_uprobes);
    modules_with_uprobes[i] = module;
}

// Returns why it could not, or NULL.
static const char *put_into(const struct loaded *module) {
    arch_keep_all_vectors();
    if (!take_first_step(WIRE_PROBES_PLAN, module->start))
        return ": the recorder could not look at it";
    if (probing.has_uprobes)
        keep_for_children(module->start);
    if (!probing.count)
        return NULL;
    if (!(probing.first_hook = (uintptr_t)hooks_reserve(probing.count)))
        return ": a process can have 32,768 hooks, so narrow --probe";
    if (!map_area())
        return ": no memory could be mapped near it";
    return take_step(WIRE_PROBES_WRITE) ? NULL : ": the recorder could not change its code";
}

void probes_put_into(const struct loaded *module) {
    int saved_errno = errno;
    const char *obstacle = put_into(module);
    if (obstacle)
        hook_note_about("no probes in ", module->name, obstacle);
    errno = saved_errno;
}

// The same for a library wherever it is loaded, and never 0.
static uint32_t key_of(const struct loaded *module) {
    uint32_t sum = wire_checksum(WIRE_CHECKSUM_START, module->name, strlen(module->name));
    for (const ElfW(Phdr) *segment = module->segments; segment < module->segments_end; segment++)
        sum = segment->p_type == PT_NOTE // one has the build id
                  ? wire_checksum(sum, (void *)(module->bias + segment->p_vaddr), segment->p_memsz)
                  : wire_checksum(sum, segment, sizeof *segment);
    return sum | 1;
}

// Most libraries have no debug information, and only the first process need pause to learn that.
static struct signatures ask_for_signatures(const struct loaded *module, uint32_t key) {
    uint32_t *bare = &calls.services.shared->bare_modules[key / 2 % WIRE_BARE_MODULES];
    if (__atomic_load_n(bare, __ATOMIC_RELAXED) == key ||
        !take_first_step(WIRE_SIGNATURES_PLAN, module->start))
        return (struct signatures){0};
    if (!probing.count)
        __atomic_store_n(bare, key, __ATOMIC_RELAXED);
    else if ((probing.place = (uintptr_t)weft_hook_map(probing.bytes)) &&
             take_step(WIRE_SIGNATURES_WRITE))
        return (struct signatures){(const void *)probing.place, probing.count};
    return (struct signatures){0};
}

const char *probes_find_signature(const struct loaded *module, const char *name) {
    static struct {
        uint32_t key;
        struct signatures signatures;
    } known[MOST_WITH_SIGNATURES];
    uint32_t key = key_of(module);
    size_t i = 0;
    while (i < MOST_WITH_SIGNATURES && known[i].key && known[i].key != key)
        i++;
    if (i == MOST_WITH_SIGNATURES)
        return NULL;
    if (!known[i].key) {
        known[i].key = key;
        known[i].signatures = ask_for_signatures(module, key);
    }
    return find_signature(&known[i].signatures, name);
}
