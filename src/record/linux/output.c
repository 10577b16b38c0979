#include "record/output.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    const char *path;
    int descriptor;
    bool is_new, is_regular, is_committed;
    pthread_mutex_t lock;
    struct bytes held;
    int failure; // of the commit, for the next write to report
};

static size_t write_all(int descriptor, const void *data, size_t size) {
    size_t done = 0;
    for (ssize_t written = 0; done < size && (written >= 0 || errno == EINTR);)
        if ((written = write(descriptor, (const char *)data + done, size - done)) > 0)
            done += (size_t)written;
    return done;
}

static ssize_t write_or_hold(void *cookie, const char *data, size_t size) {
    struct output *output = cookie;
    pthread_mutex_lock(&output->lock);
    if (!output->is_committed) {
        bytes_put(&output->held, data, size);
    } else if (output->failure) {
        errno = output->failure;
        size = 0;
    } else {
        size = write_all(output->descriptor, data, size);
    }
    pthread_mutex_unlock(&output->lock);
    return (ssize_t)size;
}

static int close_file(void *cookie) {
    return close(((struct output *)cookie)->descriptor);
}

struct output *output_open(const char *path, FILE **file, struct error *error) {
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
    int descriptor = open(path, flags | O_EXCL, 0666);
    bool is_new = descriptor >= 0;
    if (!is_new && errno == EEXIST)
        descriptor = open(path, flags, 0666);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        error_set_errno(error, "cannot write %s", path);
        return NULL;
    }
    if (S_ISREG(status.st_mode) && flock(descriptor, LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK) {
        close(descriptor);
        error_set(error, "another recording is writing %s: choose another file with -o", path);
        return NULL;
    }
    struct output *output = memory_zeroed(1, sizeof *output);
    *output = (struct output){.path = path,
                              .descriptor = descriptor,
                              .is_new = is_new,
                              .is_regular = S_ISREG(status.st_mode),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    *file = fopencookie(output, "w",
                        (cookie_io_functions_t){.write = write_or_hold, .close = close_file});
    return output;
}

void output_commit(struct output *output) {
    pthread_mutex_lock(&output->lock);
    output->is_committed = true;
    if ((output->is_regular && !output->is_new && ftruncate(output->descriptor, 0) != 0) ||
        write_all(output->descriptor, output->held.items, output->held.count) < output->held.count)
        output->failure = errno;
    pthread_mutex_unlock(&output->lock);
}

void output_close(struct output *output) {
    if (output->is_new && !output->is_committed)
        unlink(output->path);
    ARRAY_FREE(&output->held);
    free(output);
}
