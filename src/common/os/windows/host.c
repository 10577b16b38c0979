#include "os/host.h"

#include "os/windows/command_line.h"
#include "os/windows/ntdll.h"

#include <bcrypt.h>
#include <cpuid.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Paths are UTF-8 by weft.manifest. The C runtime's own arguments may have had wildcards expanded.
void host_start(int *argc, char ***argv) {
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    static char text[3 * LONGEST_TEXT_UNITS + 1], *arguments[LONGEST_TEXT_UNITS / 2 + 2];
    size_t length = command_line_split(GetCommandLineW(), text, sizeof text);
    *argc = 0;
    for (size_t at = 0; at < length; at += strlen(text + at) + 1)
        arguments[(*argc)++] = text + at;
    *argv = arguments;
}

void host_describe(char *text, size_t size) {
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    GetVersionExW(&version);
    const char *(*wine)(void) = SYSTEM_FUNCTION(wine, L"ntdll.dll", "wine_get_version");
    snprintf(text, size, "Windows %lu.%lu.%lu x86_64%s%s", version.dwMajorVersion,
             version.dwMinorVersion, version.dwBuildNumber, wine ? ", by Wine " : "",
             wine ? wine() : "");
}

struct host_identity host_identify(void) {
    struct host_identity identity = {0};
    GetComputerNameExA(ComputerNameDnsHostname, identity.name, &(DWORD){sizeof identity.name});
    return identity;
}

uint32_t host_processors(void) {
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

uint32_t host_own_processors(void) {
    DWORD_PTR own = 0, all;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
    return own ? (uint32_t)__builtin_popcountll(own) : host_processors();
}

uint64_t host_page_bytes(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

bool host_random(void *bytes, size_t size) {
    return BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}

// Windows builds its own clock on the counter when the processor calls it invariant.
bool host_trusts_ticks(void) {
    enum { INVARIANT_COUNTER = 1 << 8 };
    unsigned unused, power;
    return __get_cpuid(0x80000007, &unused, &unused, &unused, &power) && power & INVARIANT_COUNTER;
}

uint32_t host_clock_step_ns(void) {
    LARGE_INTEGER hz;
    QueryPerformanceFrequency(&hz);
    return (uint32_t)((1000000000 + hz.QuadPart - 1) / hz.QuadPart);
}

// winpthreads would name it by raising an exception for a debugger.
int helper_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    HRESULT(WINAPI * describe)
    (HANDLE, const wchar_t *) = SYSTEM_FUNCTION(describe, L"kernel32.dll", "SetThreadDescription");
    wchar_t wide[32];
    int status = pthread_create(thread, NULL, run, argument);
    if (status == 0 && describe && MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, ARRAYSIZE(wide)))
        describe(pthread_gethandle(*thread), wide);
    return status;
}

bool helper_thread_hurry(void) {
    return SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
}

// Windows boosts a starved holder by itself.
void helper_lock_init(pthread_mutex_t *lock) {
    pthread_mutex_init(lock, NULL);
}

void helper_thread_lower_priority(void) {
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL);
}

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *facts) {
    HANDLE file = CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool is_known = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, facts);
    CloseHandle(file);
    return is_known;
}

bool host_is_same_file(const char *first, const char *second) {
    BY_HANDLE_FILE_INFORMATION a, b;
    return identify(first, &a) && identify(second, &b) &&
           a.dwVolumeSerialNumber == b.dwVolumeSerialNumber &&
           a.nFileIndexHigh == b.nFileIndexHigh && a.nFileIndexLow == b.nFileIndexLow;
}

// A quota is such an error already.
void host_survive_file_limit(void) {}

// The exit status says so already.
void host_end_as_interrupted(void) {}
