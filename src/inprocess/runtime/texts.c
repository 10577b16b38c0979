#include "runtime/texts.h"

#include "os/os.h"
#include "runtime/format/format.h"
#include "runtime/front.h"
#include "runtime/scratch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

// Most texts are short, and a fiber or a signal handler may have little stack.
enum { SHORT_TEXT_BYTES = 256, LONG_TEXT_BYTES = 4096 };

void texts_record_part(struct event *event, const char *text, size_t most) {
    event->text = text ? text : "(null)";
    event->length = strnlen(event->text, most < WIRE_MAX_TEXT_BYTES ? most : WIRE_MAX_TEXT_BYTES);
    event->text_is_cut |= event->length < most && event->text[event->length] != '\0';
    front_record(event);
}

struct libc_job {
    char *buffer;
    size_t size;
    const char *format;
    va_list arguments;
    int saved_errno, length;
};

static void call_libc(void *context) {
    struct libc_job *job = context;
    errno = job->saved_errno; // for %m
    job->length = vsnprintf(job->buffer, job->size, job->format, job->arguments);
}

__attribute__((noinline)) static int format_by_libc(char *buffer, size_t size, const char *format,
                                                    va_list arguments) {
    int error = os_last_error();
    struct libc_job job = {.buffer = buffer, .size = size, .format = format, .saved_errno = errno};
    va_copy(job.arguments, arguments);
    os_run_aside(call_libc, &job);
    va_end(job.arguments);
    errno = job.saved_errno;
    os_set_last_error(error);
    return job.length;
}

// False if the text does not fit and `may_cut` is false.
static bool format_into(char *buffer, size_t size, bool may_cut, struct event *event,
                        const char *format, va_list arguments) {
    int plain = format_plainly(buffer, size, format, arguments);
    size_t length = (size_t)(plain >= 0 ? plain : format_by_libc(buffer, size, format, arguments));
    event->text_is_cut = length >= size; // or vsnprintf failed
    if (event->text_is_cut && !may_cut)
        return false;
    event->text = buffer;
    event->length = event->text_is_cut ? strnlen(buffer, size - 1) : length;
    front_record(event);
    event->text = NULL;
    return true;
}

void texts_format(struct event *event, const char *format, va_list arguments) {
    char buffer[SHORT_TEXT_BYTES];
    if (!format || !strchr(format, '%')) {
        texts_record(event, format);
    } else if (format[0] == '%' && format[1] == 's' && !format[2]) {
        texts_record(event, va_arg(arguments, const char *));
    } else if (format[1] == '.' && strcmp(format, "%.*s") == 0) {
        size_t most = (size_t)va_arg(arguments, int); // a negative one is no limit, as in printf
        texts_record_part(event, va_arg(arguments, const char *), most);
    } else if (!format_into(buffer, sizeof buffer, false, event, format, arguments)) {
        struct scratch *scratch = scratch_take(buffer);
        format_into(scratch ? scratch->bytes : buffer,
                    scratch ? LONG_TEXT_BYTES + 1 : sizeof buffer, true, event, format, arguments);
        if (scratch)
            scratch_give(scratch);
    }
}
