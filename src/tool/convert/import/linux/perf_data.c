// perf.data, by way of the user's `perf script`: only perf can unwind its samples and name them.
#include "base/scratch_file.h"
#include "convert/import/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAGIC_BYTES = 8, MOST_SAID_BYTES = 600 };

// perf can read neither a compressed file nor, unless it was recorded into one, a pipe.
static bool can_perf_read(FILE *file) {
    char magic[MAGIC_BYTES + 1] = "";
    return pread(fileno(file), magic, MAGIC_BYTES, 0) == MAGIC_BYTES &&
           perf_data_recognizes((struct chunk){magic, MAGIC_BYTES});
}

static bool copy_content(struct source *source, FILE *copy, struct error *error) {
    for (struct chunk chunk; source_read_raw(source, &chunk, error);)
        if (!chunk.size || fwrite(chunk.bytes, 1, chunk.size, copy) < chunk.size)
            return (fflush(copy) == 0 && !ferror(copy)) ||
                   error_set_errno(error, "cannot write a temporary file");
    return false;
}

// Returns its output, or NULL with errno set. The fields are added to those that perf chooses for
// the file, since it refuses any that were not recorded.
static FILE *start_perf(const struct importer *importer, FILE *data, FILE *complaints, pid_t *pid) {
    bool wants_lines = importer->options.wants_lines;
    char *argv[] = {"perf",
                    "script",
                    "--input=/proc/self/fd/0",
                    "--ns",
                    "--max-stack=4096",
                    wants_lines ? "--fields=+pid,+period,+ip,+sym,+dso,+srcline"
                                : "--fields=+pid,+period,+ip,+sym,+dso",
                    wants_lines ? "--full-source-path" : NULL,
                    NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(data), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(complaints), STDERR_FILENO);
    int failure = posix_spawnp(pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        errno = failure;
        return NULL;
    }
    FILE *output = fdopen(ends[0], "r");
    if (!output)
        memory_fail();
    return output;
}

static bool has_succeeded(pid_t pid) {
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

// The start of it, on one line. Release with free().
static char *what_perf_said(FILE *complaints) {
    char text[MOST_SAID_BYTES + 1] = "";
    struct bytes line = {0};
    char *rest = pread(fileno(complaints), text, MOST_SAID_BYTES, 0) > 0 ? text : NULL;
    for (const char *word; (word = strsep(&rest, " \t\n"));) {
        bytes_put_text(&line, line.count && *word ? " " : "");
        bytes_put_text(&line, word);
    }
    ARRAY_PUSH(&line, '\0');
    return (char *)line.items;
}

static bool read_through_perf(struct importer *importer, FILE *data, FILE *complaints,
                              struct error *error) {
    pid_t pid;
    FILE *output = start_perf(importer, data, complaints, &pid);
    if (!output)
        return error_set_errno(
            error,
            "%s is perf's own format: install perf, or import what 'perf script' prints of it "
            "elsewhere. Cannot run perf",
            importer->path);
    struct source *text = source_open(output, "the output of perf script");
    bool is_read = perf_script_read(importer, text, error);
    source_close(text);
    if (!is_read)
        kill(pid, SIGKILL);
    fclose(output);
    bool has_failed = !has_succeeded(pid);
    char *said = what_perf_said(complaints);
    if (is_read && has_failed)
        is_read = error_set(error, "'perf script' failed on %s%s%s", importer->path,
                            *said ? ": " : "", said);
    else if (is_read && *said)
        importer_note(importer, "perf script says: %s", said);
    free(said);
    return is_read;
}

bool perf_data_read(struct importer *importer, struct source *source, struct error *error) {
    FILE *complaints = scratch_file_open(error), *data = source_file(source), *copy = NULL;
    if (!complaints)
        return false;
    bool is_ready = can_perf_read(data) ||
                    ((data = copy = scratch_file_open(error)) && copy_content(source, copy, error));
    bool is_read = is_ready && read_through_perf(importer, data, complaints, error);
    if (copy)
        fclose(copy);
    fclose(complaints);
    return is_read;
}
