// One question of the page, and its answer in the making. It lies on the stack of the connection's
// thread, which waits while another runs the route. So it needs no lock.
#pragma once

#include "base/json.h"
#include "server/readers.h"
#include "server/server.h"

// No time in a request lies further from 0, which leaves room to scale it.
#define REQUEST_TIME_LIMIT (INT64_C(1) << 57)

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_SUPERSEDED = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_UNAVAILABLE = 503,
};

struct request {
    const struct server_options *options;
    const char *form; // the parameters, URL-encoded
    struct job job;
    struct reader *reader;
    struct trace *trace;

    // Set if the answer can be sent in pieces. False if nobody takes them any more.
    bool (*send_piece)(struct request *request, const char *type, const struct bytes *piece);
    void *connection;
    bool has_sent_piece;

    struct json out;
    enum http_status status;
    struct error error; // unless the status is HTTP_OK
    ARRAY(void *) blocks;
};

void request_free(struct request *request);
// Only the first failure counts.
void request_fail(struct request *request, enum http_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

// Sends the next part of an answer that is too large to be held, in place of `out`.
void request_send_piece(struct request *request, const char *type, const struct bytes *piece);

static inline bool request_failed(const struct request *request) {
    return request->status != HTTP_OK;
}

// What these return lasts as long as the request. A bad value fails the request and gives the
// default, so that one check after the last of them is enough.
const char *request_text(struct request *request, const char *name); // "" if it is absent
int64_t request_integer(struct request *request, const char *name, int64_t least, int64_t most,
                        int64_t otherwise);
int64_t request_time(struct request *request, const char *name, int64_t otherwise);
// An index of `choices`, which ends with NULL; the first if it is absent.
int request_choice(struct request *request, const char *name, const char *const *choices);
// Whole numbers with any one character between them.
const uint32_t *request_numbers(struct request *request, const char *name, size_t *count);
// From the parameters `from`, `to` and `threads`.
struct trace_filter request_filter(struct request *request);
// From the parameter `top`: how many rows of a list to give.
size_t request_top(struct request *request, size_t usual);
// The id in the parameter `pool`, or 0.
uint32_t request_pool(struct request *request);
// From `stack_frames`, `fold_inlined`, and the lists `hide` and `focus_on`. Returns its name for a
// job.
const char *request_frame_view(struct request *request, struct frame_view *view);
