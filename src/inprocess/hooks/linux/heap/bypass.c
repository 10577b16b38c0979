// Calls that pass the hooks by. The reports name the processes that make them.
#include "hooks/linux/heap/allocator.h"
#include "peeking_hook.h"

DECLARE_NEXT(dlopen)
DECLARE_NEXT(dlmopen)

void *peek_at_dlopen(const char *file, int mode);
void *peek_at_dlmopen(Lmid_t space, const char *file, int mode);

void bypass_note(const char *why, const char *name) {
    char line[512];
    size_t length = 0;
    const char *parts[] = {why, name};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        for (const char *next = parts[i]; *next && length < sizeof line; next++)
            line[length++] = *next;
    weft_hook_record(&(struct event){.kind = WIRE_BLIND_SPOT, .text = line, .length = length});
}

void *peek_at_dlopen(const char *file, int mode) {
    allocator_start();
    if (file && mode & RTLD_DEEPBIND)
        bypass_note("it loads a library with RTLD_DEEPBIND: ", file);
    return next_dlopen();
}

void *peek_at_dlmopen(Lmid_t space, const char *file, int mode) {
    if (file && space != LM_ID_BASE)
        bypass_note("it loads a library by dlmopen: ", file);
    else
        peek_at_dlopen(file, mode);
    return next_dlmopen();
}

ARCH_PEEKING_HOOK(dlopen, peek_at_dlopen);
ARCH_PEEKING_HOOK(dlmopen, peek_at_dlmopen);
