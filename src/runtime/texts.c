#include "runtime/texts.h"

#include "runtime/format/format.h"
#include "runtime/front.h"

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

static int format_by_libc(char *buffer, size_t size, const char *format, va_list arguments) {
    int error = os_last_error(), saved_errno = errno;
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(buffer, size, format, copy);
    va_end(copy);
    errno = saved_errno;
    os_set_last_error(error);
    return length;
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

__attribute__((noinline)) static void format_long(struct event *event, const char *format,
                                                  va_list arguments) {
    char buffer[LONG_TEXT_BYTES + 1];
    format_into(buffer, sizeof buffer, true, event, format, arguments);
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
        format_long(event, format, arguments);
    }
}
