// Libraries that are loaded so that their calls pass the hooks by. The summary says so.
#include "hooks/linux/heap/allocator.h"
#include "peeking_hook.h"

DECLARE_NEXT(dlopen)
DECLARE_NEXT(dlmopen)

void *peek_at_dlopen(const char *file, int mode);
void *peek_at_dlmopen(Lmid_t space, const char *file, int mode);

static void note(const char *file, const char *how) {
    char line[512];
    size_t length = 0;
    const char *parts[] = {"--heap does not see the allocations of a library that is loaded ", how,
                           ": ", file};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        for (const char *next = parts[i]; *next && length < sizeof line - 1; next++)
            line[length++] = *next;
    line[length] = '\0';
    hook_note(line);
}

void *peek_at_dlopen(const char *file, int mode) {
    allocator_start();
    if (file && mode & RTLD_DEEPBIND)
        note(file, "with RTLD_DEEPBIND");
    return next_dlopen();
}

void *peek_at_dlmopen(Lmid_t space, const char *file, int mode) {
    if (file && space != LM_ID_BASE)
        note(file, "by dlmopen");
    else
        peek_at_dlopen(file, mode);
    return next_dlmopen();
}

ARCH_PEEKING_HOOK(dlopen, peek_at_dlopen);
ARCH_PEEKING_HOOK(dlmopen, peek_at_dlmopen);
