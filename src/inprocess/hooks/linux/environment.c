#include "hooks/linux/environment.h"

#include "os/linux/invitation.h"
#include "wire/layout.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

// The start of this process's LD_PRELOAD entry, up to the last of weft's libraries.
static char own_preload[4096];

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static char *const *find_entry(char *const *environment, const char *start) {
    for (; environment && *environment; environment++)
        if (starts_with(*environment, start))
            return environment;
    return NULL;
}

static size_t length_of_own_libraries(const char *entry) {
    size_t length = 0;
    for (const char *next = entry; *next; next = entry + length + (entry[length] != '\0')) {
        const char *end = next + strcspn(next, ": "), *own = strstr(next, INVITATION_LIBRARY);
        if (!own || own > end)
            break;
        length = (size_t)(end - entry);
    }
    return length;
}

__attribute__((constructor)) static void keep_own_preload(void) {
    char *const *entry = find_entry(environ, PRELOAD);
    if (entry && length_of_own_libraries(*entry) < sizeof own_preload)
        memcpy(own_preload, *entry, length_of_own_libraries(*entry));
}

// Not so after a chroot or in another mount namespace, where the loader would print an error.
static bool libraries_can_be_loaded(void) {
    const struct link_map *own = _r_debug.r_map;
    while (own && own->l_ld != _DYNAMIC)
        own = own->l_next;
    int saved_errno = errno;
    bool is_missing = own && syscall(SYS_faccessat, AT_FDCWD, own->l_name, R_OK) != 0 &&
                      (errno == ENOENT || errno == ENOTDIR || errno == EACCES);
    errno = saved_errno;
    return !is_missing;
}

// What follows weft's libraries in the entry.
static const char *others_in(const char *entry) {
    size_t own = length_of_own_libraries(entry);
    return own ? entry + own + (entry[own] != '\0') : entry + strlen(PRELOAD);
}

static uint64_t flags_of(char *const *environment) {
    char *const *preload = find_entry(environment, PRELOAD);
    return (preload && strstr(*preload, INVITATION_LIBRARY) ? 0 : WIRE_LAUNCH_NO_PRELOAD) |
           (find_entry(environment, INVITATION_VARIABLE "=") ? 0 : WIRE_LAUNCH_NO_INVITATION);
}

// A launcher that sets LD_PRELOAD for a library of its own would put weft's behind it, or drop
// them. One that removes the variable or the invitation means it.
static bool was_displaced(const char *entry, char *const *environment) {
    return *own_preload && entry[strlen(PRELOAD)] && !length_of_own_libraries(entry) &&
           find_entry(environment, INVITATION_VARIABLE "=");
}

// The stack is all there is after vfork.
int environment_launch(char *const *environment,
                       int (*run)(const void *context, char *const *environment, uint64_t flags),
                       const void *context) {
    char *const *entry = find_entry(environment, PRELOAD);
    bool is_out_of_reach = entry && !libraries_can_be_loaded();
    // That is how ldd has the loader list a program's libraries.
    bool omits_own = is_out_of_reach || find_entry(environment, "LD_TRACE_LOADED_OBJECTS=");
    if (!entry || !(omits_own || was_displaced(*entry, environment)))
        return run(context, environment, flags_of(environment));
    const char *start = omits_own ? PRELOAD : own_preload, *others = others_in(*entry);
    size_t count = 1, length = strlen(start), rest = strlen(others) + 1;
    while (environment[count - 1])
        count++;
    char **mended = memcpy(alloca(count * sizeof *mended), environment, count * sizeof *mended);
    char *joined = mended[entry - environment] = memcpy(alloca(length + 1 + rest), start, length);
    if (!omits_own)
        joined[length++] = ':';
    memcpy(joined + length, others, rest);
    return run(context, mended, flags_of(mended) | (is_out_of_reach ? WIRE_LAUNCH_OTHER_ROOT : 0));
}

void environment_prepare_own(void) {
    char *const *entry = find_entry(environ, PRELOAD);
    if (entry && length_of_own_libraries(*entry) && !libraries_can_be_loaded())
        memmove(*entry + strlen(PRELOAD), others_in(*entry), strlen(others_in(*entry)) + 1);
}
