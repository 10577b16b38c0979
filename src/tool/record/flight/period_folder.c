#include "record/flight/period_folder.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/paths.h"
#include "trace/periods.h"
#include "trace/replacement.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct period_folder {
    const struct flight_options *options;
    char *path, *lock_path;
    int lock;
};

// An empty file, which its recorder marks for as long as it lives.
static bool lock(struct period_folder *folder, const char *given, struct error *error) {
    if (path_is_being_written(folder->lock_path))
        return error_set(error, "another recording is writing to %s", given);
    if ((folder->lock = file_create(folder->lock_path)) < 0 && errno == EEXIST)
        folder->lock = file_open_to_read(folder->lock_path);
    if (folder->lock < 0)
        return error_set_errno(error, "cannot write to the folder %s", given);
    file_mark_as_being_written(folder->lock);
    return true;
}

struct period_folder *period_folder_open(const char *path, const struct flight_options *options,
                                         struct error *error) {
    if (path_is_dash(path)) {
        error_set(error, "--every writes to a folder, and - is none");
        return NULL;
    }
    struct period_folder *folder = memory_zeroed(1, sizeof *folder);
    *folder = (struct period_folder){options, path_resolve(path), .lock = -1};
    folder->lock_path = string_format("%s/.recording", folder->path);
    path_create_folders(folder->lock_path);
    if (lock(folder, path, error))
        return folder;
    period_folder_close(folder);
    return NULL;
}

bool period_folder_create(struct period_folder *folder, int64_t start_ns, struct new_file *file,
                          struct error *error) {
    char *path = period_path(folder->path, start_ns);
    path_create_folders(path);
    bool is_open = new_file_create(file, path, path, error);
    free(path);
    return is_open;
}

// A file of the user's may have such a name too. 0 for that.
static int64_t end_of_period(const char *path) {
    struct error ignored;
    struct trace *trace = occupant_of(path) == OCCUPANT_TRACE ? trace_open(path, &ignored) : NULL;
    if (!trace)
        return 0;
    int64_t end_ns =
        trace_info(trace, PERIOD_KEY, 0) ? trace_wall_ns(trace) + trace_end_ns(trace) : 0;
    trace_close(trace);
    return end_ns;
}

static uint64_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

// The one that starts at `newest_ns` always stays.
static void remove_old(const struct period_folder *folder, int64_t newest_ns, int64_t now_ns) {
    const struct flight_options *options = folder->options;
    struct period_files files;
    struct error ignored;
    if (!(options->keep_ns || options->keep_bytes) ||
        !period_files_list(folder->path, &files, &ignored))
        return;
    uint64_t bytes = 0;
    for (size_t i = 0; options->keep_bytes && i < files.count; i++)
        bytes += size_of(files.items[i].path);
    int64_t oldest_ns = options->keep_ns ? now_ns - options->keep_ns : 0;
    ARRAY_EACH (file, &files) {
        bool is_too_much = bytes > options->keep_bytes;
        if (file->start_ns >= newest_ns || (!is_too_much && file->start_ns >= oldest_ns))
            break;
        int64_t end_ns = end_of_period(file->path);
        uint64_t size = options->keep_bytes ? size_of(file->path) : 0;
        if (!end_ns || ((is_too_much || end_ns <= oldest_ns) && unlink(file->path) == 0))
            bytes -= min_u64(size, bytes);
    }
    period_files_free(&files);
}

bool period_folder_keep(struct period_folder *folder, struct new_file *file, int64_t start_ns,
                        int64_t dur_ns, struct error *error) {
    if (!new_file_name(file, CLASH_YIELDS, error))
        return false;
    remove_old(folder, start_ns / NS_PER_MS * NS_PER_MS, start_ns + dur_ns);
    return true;
}

void period_folder_close(struct period_folder *folder) {
    if (folder->lock >= 0) {
        unlink(folder->lock_path);
        close(folder->lock);
    }
    free(folder->lock_path);
    free(folder->path);
    free(folder);
}
