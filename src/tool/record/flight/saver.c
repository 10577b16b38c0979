#include "record/flight/saver.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "os/host.h"
#include "record/flight/period_folder.h"
#include "record/flight/save_files.h"
#include "trace/periods.h"

#include <errno.h>
#include <inttypes.h>

struct saver {
    pthread_t thread;
    struct save_files files;
    struct period_folder *periods; // in place of those, or NULL
    const char *path;
    int64_t wall_ns;
    bool is_failing; // the last period could not be written

    pthread_mutex_t lock; // for the rest
    pthread_cond_t changed;
    ARRAY(struct save) queue; // the first is being written
    ARRAY(char *) notice;
    bool is_finishing, has_failed;
    struct error error;
};

static void describe(struct trace_writer *writer, const struct save *save, unsigned number) {
    char *text = string_format("%u", number);
    trace_writer_add(writer, TRACE_INFO, &(struct trace_info){SAVE_NUMBER_KEY, text});
    free(text);
    trace_writer_note(writer,
                      "the flight recorder saved this since %s, at %s; time 0 is %s into the "
                      "recording",
                      save->cause.text,
                      format_duration(max_i64(save->cause.start_ns - save->from_ns, 0)).text,
                      format_duration(save->from_ns).text);
}

static bool write_file(struct save_files *files, const struct save *save, struct cut_counts *counts,
                       struct error *error) {
    struct new_file file;
    unsigned number;
    bool is_open = save_files_open(files, &file, &number, error);
    struct trace_writer *writer = is_open ? trace_writer_open(file.stream, file.path) : NULL;
    if (is_open)
        describe(writer, save, number);
    *counts = snapshot_save(save->snapshot, save->from_ns, save->to_ns, false, writer);
    if (!is_open)
        return false;
    bool is_saved = trace_writer_close(writer, counts->dur_ns, error) &&
                    save_files_keep(files, &file, number, error);
    new_file_close(&file);
    return is_saved;
}

static bool write_period(struct saver *saver, const struct save *save, struct error *error) {
    struct new_file file;
    int64_t start_ns = saver->wall_ns + save->from_ns;
    bool is_open = period_folder_create(saver->periods, start_ns, &file, error);
    struct trace_writer *writer = is_open ? trace_writer_open(file.stream, file.path) : NULL;
    char recording[24];
    snprintf(recording, sizeof recording, "%" PRId64, saver->wall_ns);
    if (is_open)
        trace_writer_add(writer, TRACE_INFO, &(struct trace_info){PERIOD_KEY, recording});
    int64_t dur_ns = snapshot_save(save->snapshot, save->from_ns, save->to_ns, true, writer).dur_ns;
    if (!is_open)
        return false;
    bool is_saved = trace_writer_close(writer, dur_ns, error) &&
                    period_folder_keep(saver->periods, &file, start_ns, dur_ns, error);
    new_file_close(&file);
    return is_saved;
}

// A line for each period would fill a log.
static bool serve_period(struct saver *saver, const struct save *save, struct error *error) {
    bool is_saved = write_period(saver, save, error);
    if (!is_saved && !saver->is_failing)
        saver_tell(saver,
                   string_format("%s; periods are lost until that is mended", error->message));
    else if (is_saved && saver->is_failing)
        saver_tell(saver, string_copy("periods are being written again"));
    saver->is_failing = !is_saved;
    return is_saved;
}

static bool serve_cause(struct saver *saver, const struct save *save, struct error *error) {
    struct cut_counts counts;
    bool is_saved = write_file(&saver->files, save, &counts, error);
    saver_tell(saver, is_saved
                          ? string_format("%s: saved %s to %s", save->cause.text,
                                          format_duration(counts.dur_ns).text, saver->files.last)
                          : string_format("%s: %s", save->cause.text, error->message));
    free(save->cause.text);
    return is_saved;
}

static void serve(struct saver *saver, const struct save *save) {
    struct error error;
    bool is_saved = (saver->periods ? serve_period : serve_cause)(saver, save, &error);
    pthread_mutex_lock(&saver->lock);
    if (!is_saved)
        saver->error = error, saver->has_failed = true;
    ARRAY_REMOVE_FIRST(&saver->queue, 1);
    pthread_mutex_unlock(&saver->lock);
}

// Without `waits`, or once it is time to finish, false means that there is none.
static bool take_next(struct saver *saver, bool waits, struct save *save) {
    pthread_mutex_lock(&saver->lock);
    while (waits && !saver->is_finishing && !saver->queue.count)
        pthread_cond_wait(&saver->changed, &saver->lock);
    bool is_found = saver->queue.count && !(waits && saver->is_finishing);
    if (is_found)
        *save = saver->queue.items[0];
    pthread_mutex_unlock(&saver->lock);
    return is_found;
}

static void *run(void *saver) {
    helper_thread_lower_priority(); // so that saving one hitch does not cause the next
    for (struct save save; take_next(saver, true, &save);)
        serve(saver, &save);
    return NULL;
}

static void free_saver(struct saver *saver) {
    if (saver->periods)
        period_folder_close(saver->periods);
    save_files_free(&saver->files);
    free(saver);
}

static void pass_on(void *saver, char *line) {
    saver_tell(saver, line);
}

struct saver *saver_start(const char *path, const struct flight_options *options, int64_t wall_ns,
                          struct error *error) {
    struct saver *saver = memory_zeroed(1, sizeof *saver);
    *saver = (struct saver){.files = {.tell = pass_on, .context = saver},
                            .path = path,
                            .wall_ns = wall_ns,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    if (options->every_ns ? (saver->periods = period_folder_open(path, options, error)) != NULL
                          : save_files_start(&saver->files, path, error)) {
        if ((errno = helper_thread_start(&saver->thread, "weft-save", run, saver)) == 0)
            return saver;
        error_set_errno(error, "cannot start a thread");
    }
    free_saver(saver);
    return NULL;
}

void saver_add(struct saver *saver, const struct save *save) {
    pthread_mutex_lock(&saver->lock);
    ARRAY_PUSH(&saver->queue, *save);
    pthread_mutex_unlock(&saver->lock);
    pthread_cond_signal(&saver->changed);
}

size_t saver_backlog(struct saver *saver) {
    pthread_mutex_lock(&saver->lock);
    size_t count = saver->queue.count;
    pthread_mutex_unlock(&saver->lock);
    return count;
}

// The user is waiting now, so the caller takes over from the thread with the low priority.
bool saver_finish(struct saver *saver, struct error *error) {
    pthread_mutex_lock(&saver->lock);
    bool has_thread = !saver->is_finishing;
    saver->is_finishing = true;
    pthread_mutex_unlock(&saver->lock);
    pthread_cond_signal(&saver->changed);
    if (has_thread)
        pthread_join(saver->thread, NULL);
    for (struct save save; take_next(saver, false, &save);)
        serve(saver, &save);
    saver->has_failed |= !save_files_restore(&saver->files, &saver->error);
    *error = saver->error;
    return !saver->has_failed;
}

void saver_tell(struct saver *saver, char *line) {
    pthread_mutex_lock(&saver->lock);
    ARRAY_PUSH(&saver->notice, line);
    pthread_mutex_unlock(&saver->lock);
}

char *saver_take_notice(struct saver *saver) {
    pthread_mutex_lock(&saver->lock);
    char *line = saver->notice.count ? saver->notice.items[0] : NULL;
    if (line)
        ARRAY_REMOVE_FIRST(&saver->notice, 1);
    pthread_mutex_unlock(&saver->lock);
    return line;
}

char *saver_last_path(struct saver *saver) {
    const char *path = saver->periods ? saver->path : saver->files.last;
    return path ? string_copy(path) : NULL;
}

void saver_destroy(struct saver *saver) {
    struct error ignored;
    saver_finish(saver, &ignored);
    ARRAY_EACH (line, &saver->notice)
        free(*line);
    ARRAY_FREE(&saver->notice);
    ARRAY_FREE(&saver->queue);
    free_saver(saver);
}
