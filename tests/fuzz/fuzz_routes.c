// The viewer's routes and their guard. An input has lines: the name of a trace in tests/fixtures,
// a Host, an Origin, and then questions as asking.h has them.
#include "asking.h"
#include "support.h"

#include "base/memory.h"
#include "server/guard.h"

static const struct guard guard = {.token = "0123456789abcdef0123456789abcdef",
                                   .is_loopback = true};

static const char *next_line(char **rest) {
    return *rest ? strsep(rest, "\n") : "";
}

// A refused request is asked all the same, since the guard must not be all that protects a route.
static void try_guard(const char *host, const char *origin, const char *question) {
    char *path = string_format("/%s/%s", guard.token, question);
    struct error error;
    const char *admitted = guard_admit(&guard, path, host, *origin ? origin : NULL, &error);
    CHECK(!admitted || strcmp(admitted, question) == 0);
    CHECK(!guard_admit(&guard, question, host, NULL, &error) || strstr(question, guard.token));
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = string_copy_bytes((const char *)data, size), *rest = text;
    const char *name = next_line(&rest), *host = next_line(&rest), *origin = next_line(&rest);
    char *path = string_format("%s/%s.weft", FIXTURES, strchr(name, '/') ? "" : name);
    struct error error;
    struct readers *readers = readers_open(path, &error);
    while (readers && rest) {
        const char *question = next_line(&rest);
        try_guard(host, origin, question);
        ask_route(readers, path, question);
    }
    if (readers)
        readers_close(readers);
    free(path);
    free(text);
    return 0;
}
