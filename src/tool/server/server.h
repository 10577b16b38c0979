// Serves the viewer's page and answers its questions about one trace file, on threads of its own.
// docs/viewer.md describes the routes and what guards them.
#pragma once

#include "base/numbers.h"
#include "server/source_files.h"
#include "trace/instructions.h"

#define USUAL_SQL_LIMIT_NS (10 * NS_PER_S)

// All that it points to must last until server_halt().
struct server_options {
    const char *path;
    const char *shown_path;                  // differs if the trace was imported from it
    uint64_t shown_bytes;                    // the size of that file then, or 0
    const char *base_path, *shown_base_path; // of a trace to compare with, or NULL
    const char *address;                     // IPv4, in digits
    uint16_t port;                           // 0 for any that is free
    const char *const *source_folders;       // ends with NULL
    // Gets a source file of a build from elsewhere. May be NULL.
    bool (*fetch_source)(const char *build_id, const char *name, struct source_file *);
    const struct code_reader *code_reader; // or NULL
    int64_t sql_limit_ns;
};

struct server;

// False if this build has no page to serve; the error says what was missing.
bool server_has_page(struct error *error);
struct server *server_start(const struct server_options *options, struct error *error);
// Whoever has it can read the trace.
const char *server_url(const struct server *server);
// A URL without the token, for a command line. It leads this user's first request there. Release
// with free().
char *server_issue_ticket(struct server *server);
// Ends all reading, so that the process may exit. Nothing is released before it does.
void server_halt(struct server *server);
