#include "cli/linux/remote/frames.h"

#include <errno.h>
#include <unistd.h>

bool read_some(int descriptor, struct bytes *in) {
    ARRAY_RESERVE(in, in->count + FRAME_READ_BYTES);
    ssize_t size = read(descriptor, in->items + in->count, FRAME_READ_BYTES);
    in->count += size > 0 ? (size_t)size : 0;
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

bool write_some(int descriptor, struct bytes *out) {
    ssize_t size = write(descriptor, out->items, out->count);
    if (size > 0)
        ARRAY_REMOVE_FIRST(out, (size_t)size);
    return size >= 0 || errno == EAGAIN || errno == EINTR;
}

void close_if_open(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
