// Tracy's functions for threads and the environment. Without TRACY_ENABLE they need no library.
#ifndef WEFT_TRACY_SYSTEM_HPP
#define WEFT_TRACY_SYSTEM_HPP

#include "weft_tracy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Declared here, so that no large header of the system's comes with it.
#ifdef _WIN32
extern "C" __declspec(dllimport) unsigned long __stdcall GetCurrentThreadId(void);
#define WEFT_SYSTEM_THREAD_ID_ GetCurrentThreadId()
#else
#include <sys/syscall.h>
extern "C" long weft_tracy_system_call_(long number, ...) __asm__("syscall");
#define WEFT_SYSTEM_THREAD_ID_ weft_tracy_system_call_(SYS_gettid)
#endif

namespace tracy {

inline uint32_t GetThreadHandle() {
    return WEFT_TRACY_OR_(weft_tracy_thread_id(), WEFT_AS_(uint32_t, WEFT_SYSTEM_THREAD_ID_));
}

inline void SetThreadName(const char *name) {
    (void)name;
    WEFT_TRACY_(___tracy_set_thread_name(name));
}

inline void SetThreadNameWithHint(const char *name, int32_t) {
    SetThreadName(name);
}

// The system's name for the thread, or else its number. The caller's next call overwrites it.
inline const char *weft_system_thread_name(uint32_t id) {
    static thread_local char name[48];
    snprintf(name, sizeof name, "/proc/self/task/%u/comm", id);
    FILE *file = fopen(name, "r");
    if (!file || !fgets(name, sizeof name, file))
        snprintf(name, sizeof name, "%u", id);
    if (file)
        fclose(file);
    name[strcspn(name, "\n")] = '\0';
    return name;
}

inline const char *GetThreadName(uint32_t id) {
    const char *given = WEFT_TRACY_OR_(weft_tracy_thread_name(id), nullptr);
    return given ? given : weft_system_thread_name(id);
}

inline const char *GetEnvVar(const char *name) {
    return getenv(name);
}

inline const char *GetUserLogin() {
    const char *login = getenv("LOGNAME");
    login = login ? login : getenv("USERNAME");
    return login ? login : "(?)";
}

inline const char *GetUserFullName() {
    return nullptr;
}

} // namespace tracy

#endif
