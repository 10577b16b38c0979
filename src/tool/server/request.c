#include "server/request.h"

#include "analysis/selection.h"
#include "base/memory.h"
#include "base/units.h"

#include <ctype.h>
#include <stdio.h>

void request_free(struct request *request) {
    ARRAY_EACH (block, &request->blocks)
        free(*block);
    ARRAY_FREE(&request->blocks);
    ARRAY_FREE(&request->out.text);
}

void request_fail(struct request *request, enum http_status status, const char *format, ...) {
    if (request_failed(request))
        return;
    request->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->error.message, sizeof request->error.message, format, arguments);
    va_end(arguments);
}

void request_send_piece(struct request *request, const char *type, const struct bytes *piece) {
    if (!request->send_piece || !request->send_piece(request, type, piece))
        request_fail(request, HTTP_UNAVAILABLE, "the answer cannot be sent");
}

static void *keep(struct request *request, void *block) {
    ARRAY_PUSH(&request->blocks, block);
    return block;
}

static char *decode(const char *value) {
    size_t length = strcspn(value, "&");
    char *text = memory_zeroed(length + 1, 1), *out = text;
    for (const char *end = value + length; value < end; value++) {
        if (*value == '%' && isxdigit((uint8_t)value[1]) && isxdigit((uint8_t)value[2])) {
            *out++ = (char)strtoul((char[]){value[1], value[2], '\0'}, NULL, 16);
            value += 2;
        } else {
            *out++ = *value == '+' ? ' ' : *value;
        }
    }
    return text;
}

const char *request_text(struct request *request, const char *name) {
    size_t length = strlen(name);
    for (const char *pair = request->form; *pair; pair += *pair == '&') {
        if (strncmp(pair, name, length) == 0 && pair[length] == '=')
            return keep(request, decode(pair + length + 1));
        pair += strcspn(pair, "&");
    }
    return "";
}

int64_t request_integer(struct request *request, const char *name, int64_t least, int64_t most,
                        int64_t otherwise) {
    const char *text = request_text(request, name);
    int64_t value;
    struct error error;
    if (!*text)
        return otherwise;
    if (parse_integer(text, least, most, &value, &error))
        return value;
    request_fail(request, HTTP_BAD_REQUEST, "%s: %s", name, error.message);
    return otherwise;
}

int64_t request_time(struct request *request, const char *name, int64_t otherwise) {
    return request_integer(request, name, -REQUEST_TIME_LIMIT, REQUEST_TIME_LIMIT, otherwise);
}

int request_choice(struct request *request, const char *name, const char *const *choices) {
    const char *text = request_text(request, name);
    for (int i = 0; choices[i]; i++)
        if (!*text || strcmp(text, choices[i]) == 0)
            return i;
    request_fail(request, HTTP_BAD_REQUEST, "%s: there is no '%.200s'", name, text);
    return 0;
}

const uint32_t *request_numbers(struct request *request, const char *name, size_t *count) {
    const char *text = request_text(request, name);
    uint32_t *numbers = keep(request, memory_zeroed(strlen(text) / 2 + 1, sizeof *numbers));
    for (*count = 0; *text;) {
        char *end;
        unsigned long long number = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || number > UINT32_MAX) {
            request_fail(request, HTTP_BAD_REQUEST, "%s: '%.200s' is no number", name, text);
            *count = 0;
            break;
        }
        numbers[(*count)++] = (uint32_t)number;
        text = *end ? end + 1 : end;
    }
    return numbers;
}

struct trace_filter request_filter(struct request *request) {
    struct trace_filter filter = {.from_ns = request_time(request, "from", INT64_MIN),
                                  .to_ns = request_time(request, "to", INT64_MAX)};
    if (filter.from_ns >= filter.to_ns)
        request_fail(request, HTTP_BAD_REQUEST, "from must be earlier than to");
    size_t count;
    const uint32_t *ids = request_numbers(request, "threads", &count);
    bool *threads = count ? keep(request, select_no_threads(request->trace)) : NULL;
    for (size_t i = 0; i < count; i++)
        if (ids[i] <= trace_last_id(request->trace, TRACE_THREADS))
            threads[ids[i]] = true;
    if (threads)
        select_group_tracks(request->trace, threads);
    filter.threads = threads;
    return filter;
}

uint32_t request_pool(struct request *request) {
    return (uint32_t)request_integer(request, "pool", 0, trace_last_id(request->trace, TRACE_POOLS),
                                     0);
}

size_t request_top(struct request *request, size_t usual) {
    return (size_t)request_integer(request, "top", 1, INT32_MAX, (int64_t)usual);
}

static struct frame_patterns request_patterns(struct request *request, const char *name) {
    char *text = keep(request, string_copy(request_text(request, name)));
    const char **items = keep(request, memory_zeroed(strlen(text) / 2 + 1, sizeof *items));
    size_t count = 0;
    for (char *item; (item = strsep(&text, ","));)
        if (*(item += strspn(item, " ")))
            items[count++] = item;
    return (struct frame_patterns){items, count};
}

const char *request_frame_view(struct request *request, struct frame_view *view) {
    *view = (struct frame_view){
        (enum frame_choice)request_choice(request, "stack_frames", frame_choice_names),
        request_integer(request, "fold_inlined", 0, 1, 0), request_patterns(request, "hide"),
        request_patterns(request, "focus_on")};
    if (!view->frames && !view->folds_inlined && !view->hidden.count && !view->focused.count)
        return "";
    const char *hidden = request_text(request, "hide");
    return keep(request, string_format("%d %d %zu %s%s", view->frames, view->folds_inlined,
                                       strlen(hidden), hidden, request_text(request, "focus_on")));
}
