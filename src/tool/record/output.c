#include "record/output.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/new_file.h"
#include "base/paths.h"
#include "record/restoration.h"
#include "trace/block.h"
#include "trace/replacement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    const char *given;
    char *wanted; // resolved; NULL for a stream, and for a file that has no name
    struct new_file file;
    bool is_regular, was_empty, is_committed;
    struct error obstacle; // that kept the trace from its name
};

// An empty file is written in place, since it may be mounted or be held open, as /dev/fd/3 is.
static bool open_regular(struct output *output, struct error *error) {
    const char *path = output->given;
    if (!trace_may_replace(path, error))
        return false;
    int descriptor = file_open_empty(path);
    output->was_empty = descriptor >= 0;
    if (output->was_empty ? !new_file_adopt(&output->file, descriptor, path, error)
                          : !new_file_open(&output->file, path, error))
        return false;
    // Now, so that the program has the disk to itself.
    if (!new_file_sync_previous(&output->file, error)) {
        fclose(output->file.stream);
        new_file_close(&output->file);
        return false;
    }
    file_mark_as_being_written(output->file.descriptor);
    if (!output->was_empty || !file_is_deleted(descriptor))
        output->wanted = path_resolve(path);
    if (output->wanted && !path_is_taken(output->wanted))
        new_file_name(&output->file, CLASH_YIELDS, &output->obstacle);
    return true;
}

struct output *output_open(const char *path, FILE **file, struct error *error) {
    if (path_is_dash(path)) {
        error_set(
            error,
            "cannot write the trace to -, since standard output is the program's: name a file or a pipe");
        return NULL;
    }
    struct output *output = memory_zeroed(1, sizeof *output);
    *output = (struct output){.given = path, .is_regular = !path_is_stream(path)};
    if (output->is_regular ? open_regular(output, error)
                           : new_file_open(&output->file, path, error)) {
        *file = output->file.stream;
        return output;
    }
    free(output);
    return NULL;
}

// Another recording may have come in between. The program runs, so the trace must go somewhere.
void output_commit(struct output *output) {
    struct error ignored;
    output->is_committed = true;
    if (!output->file.is_named &&
        !(trace_may_replace(output->wanted, &output->obstacle) &&
          new_file_name(&output->file, CLASH_KEEPS_OLD, &output->obstacle)))
        new_file_name(&output->file, CLASH_YIELDS, &ignored);
}

static void undo(const struct output *output) {
    const struct new_file *file = &output->file;
    if (output->was_empty) {
        int ignored = ftruncate(file->descriptor, 0);
        (void)ignored;
    } else if (file->path && file_has_name(file->descriptor, file->path)) {
        unlink(file->path);
    }
}

// As `> trace.weft` or `cp` would have. The descriptor's position is where the writer stopped.
static bool is_overwritten(int descriptor) {
    struct stat status;
    char magic[FILE_MAGIC_BYTES];
    off_t written = lseek(descriptor, 0, SEEK_CUR);
    return written >= FILE_MAGIC_BYTES && fstat(descriptor, &status) == 0 &&
           (status.st_size != written || lseek(descriptor, 0, SEEK_SET) != 0 ||
            read(descriptor, magic, sizeof magic) != sizeof magic ||
            memcmp(magic, FILE_MAGIC, sizeof magic) != 0);
}

static bool find_or_restore(struct output *output, struct output_fate *fate, struct error *error) {
    struct new_file *file = &output->file;
    const char *path = file->path ? file->path : output->wanted;
    char *copy = NULL;
    bool has_name = file_has_name(file->descriptor, path), is_restored = true;
    if (has_name)
        is_restored = file_close_and_undelete(file->descriptor, path);
    else
        path = copy = trace_restore(file->descriptor, output->wanted, error);
    file->descriptor = -1;
    if (!path)
        return false;
    fate->path = path_as_given(path, output->given);
    if (is_restored)
        fate->notice = string_format(
            "%s was removed or replaced while recording, and is written again", output->given);
    else if (strcmp(path, output->wanted) != 0 && *output->obstacle.message)
        fate->notice = string_copy(output->obstacle.message);
    free(copy);
    return true;
}

bool output_close(struct output *output, struct output_fate *fate, struct error *error) {
    bool is_there = true;
    *fate = (struct output_fate){0};
    if (!output->is_committed)
        undo(output);
    else if (output->is_regular && is_overwritten(output->file.descriptor))
        is_there = error_set(error, "another program wrote to %s while recording", output->given);
    else if (output->wanted)
        is_there = find_or_restore(output, fate, error);
    new_file_close(&output->file);
    free(output->wanted);
    free(output);
    return is_there;
}
