// The command line of weft record.
#pragma once

#include "record/session.h"

// Also for wrong usage, since lower numbers are the program's.
enum { EXIT_WEFT_FAILED = 125 };

struct record_request {
    struct session_options session; // all but the observer
    bool wants_view;
    const char *host, *host_weft; // or NULL
};

// False means exit with `*status`. Release the request either way.
bool record_request_parse(struct record_request *request, int argc, char **argv, int *status);
void record_request_release(struct record_request *request);
