// The loader's notices of DLLs that come and go.
#pragma once

#include "os/windows/ntdll.h"

#include <stdbool.h>

enum { MODULE_LOADED = 1, MODULE_UNLOADED };

struct module_change {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    void *base;
    ULONG size;
};

// It is called with the loader's lock held, and while the DLL is mapped.
typedef void NTAPI module_watcher(ULONG reason, const struct module_change *change, void *unused);

// For the rest of the process's life.
static inline bool module_changes_watch(module_watcher *watcher) {
    typedef NTSTATUS NTAPI registrar(ULONG, module_watcher *, void *, void **);
    registrar *watch = SYSTEM_FUNCTION(watch, L"ntdll.dll", "LdrRegisterDllNotification");
    void *cookie;
    return watch && watch(0, watcher, NULL, &cookie) >= 0;
}
