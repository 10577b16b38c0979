// Decides who may ask: only a page that was opened with the server's own URL. After guard_init()
// only `has_open_ticket` changes, so all threads share it.
#pragma once

#include "base/error.h"

#include <stdatomic.h>

enum { TOKEN_LENGTH = 32, TICKET_LENGTH = 16 };

struct guard {
    char token[TOKEN_LENGTH + 1];
    // Any user can read a browser's arguments, so it gets this in place of the token. It leads to
    // the token once, and only this user.
    char ticket[TICKET_LENGTH + 1];
    atomic_bool has_open_ticket;
    bool is_loopback;
};

// `address` is the one that the server listens on.
bool guard_init(struct guard *guard, const char *address, struct error *error);
// Whether the request shows the ticket, be that still good or not.
bool guard_sees_ticket(const struct guard *guard, const char *path, const char *host,
                       const char *origin);
// What follows the token in `path`, or NULL if the request is refused. The headers may be NULL.
const char *guard_admit(const struct guard *guard, const char *path, const char *host,
                        const char *origin, struct error *error);
