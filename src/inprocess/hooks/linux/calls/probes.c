#include "hooks/linux/calls/probes.h"

#include "hooks/calls/hook_table.h"
#include "hooks/linux/pauses.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// Not on the stack, since a recorder that was given up on may still write to it.
static struct wire_probing probing;

static bool take_step(enum wire_probing_step step) {
    probing.step = step;
    return weft_hook_pause_for_probes(&probing);
}

// It stays for good, as a thread may be in it.
static const char *map_area(void) {
    uint64_t area = (uint64_t)syscall(SYS_mmap, probing.place, probing.bytes, PROT_READ | PROT_EXEC,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, (off_t)0);
    if (area != probing.place && (void *)area != MAP_FAILED)
        syscall(SYS_munmap, area, probing.bytes);
    return area == probing.place ? (const char *)area : NULL;
}

static void make_hooks(struct hook *hooks, const char *area) {
    const struct wire_probe *probes = (const void *)area;
    for (uint64_t i = 0; i < probing.count; i++) {
        hooks[i] =
            (struct hook){.target = (uintptr_t)area + probes[i].function,
                          .key = probes[i].frame_name ? (uintptr_t)area + probes[i].frame_name : 0,
                          .name = area + probes[i].name,
                          .signature = area + probes[i].signature,
                          .role = probes[i].frame_name ? ROLE_FRAME : ROLE_NONE,
                          .is_recorded = true};
        hook_plan_values(&hooks[i]);
    }
}

// Returns why it could not, or NULL.
static const char *put_into(const struct loaded *module) {
    probing = (struct wire_probing){.module = module->start,
                                    .entrance = (uintptr_t)arch_probes_start(),
                                    .hook_bytes = sizeof(struct hook)};
    if (!take_step(WIRE_PROBES_PLAN))
        return ": the recorder could not look at it";
    if (!probing.count)
        return NULL;
    struct hook *hooks = hooks_reserve(probing.count);
    if (!hooks)
        return ": a process can have 32,768 hooks, so narrow --probe";
    const char *area = map_area();
    if (!area)
        return ": no memory could be mapped near it";
    probing.first_hook = (uintptr_t)hooks;
    if (!take_step(WIRE_PROBES_WRITE))
        return ": the recorder could not write to the process";
    make_hooks(hooks, area);
    return take_step(WIRE_PROBES_JUMP) ? NULL : ": the recorder could not change its code";
}

void probes_put_into(const struct loaded *module) {
    int saved_errno = errno;
    const char *obstacle = put_into(module);
    if (obstacle)
        hook_note_about("no probes in ", module->name, obstacle);
    errno = saved_errno;
}
