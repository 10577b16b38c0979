// Decides who may ask: only a page that was opened with the server's own URL.
#pragma once

#include "base/error.h"

enum { TOKEN_LENGTH = 32 };

struct guard {
    char token[TOKEN_LENGTH + 1];
    bool is_loopback;
};

// `address` is the one that the server listens on.
bool guard_init(struct guard *guard, const char *address, struct error *error);
// What follows the token in `path`, or NULL if the request is refused. The headers may be NULL.
const char *guard_admit(const struct guard *guard, const char *path, const char *host,
                        const char *origin, struct error *error);
