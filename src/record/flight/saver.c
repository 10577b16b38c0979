#include "record/flight/saver.h"

#include "base/memory.h"
#include "base/new_file.h"
#include "base/numbers.h"
#include "base/units.h"
#include "os/host.h"
#include "trace/reader.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#define NUMBER_KEY "save"

struct saver {
    const char *path;
    pthread_t thread;
    unsigned files;

    pthread_mutex_t lock; // for the rest
    pthread_cond_t changed;
    ARRAY(struct save) queue; // the first is being written
    ARRAY(char *) news;
    char *last_path;
    bool is_finishing, has_failed;
    struct error error;
};

static const char *ending_of(const char *path) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

// "trace.weft" is followed by "trace.2.weft".
static char *numbered_path(const char *path, unsigned number) {
    const char *ending = ending_of(path);
    return number == 1 ? string_copy(path)
                       : string_format("%.*s.%u%s", (int)(ending - path), path, number, ending);
}

// A file of the user's may have such a name too.
static bool is_save_number(const char *path, unsigned number) {
    struct stat status;
    struct error ignored;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    struct trace *trace = is_file ? trace_open(path, &ignored) : NULL;
    if (!trace)
        return false;
    const char *own = trace_info(trace, NUMBER_KEY, 0);
    bool is_it = own && strtoul(own, NULL, 10) == number;
    trace_close(trace);
    return is_it;
}

// Beside this recording's first file they would pass for its later ones.
static void remove_earlier_saves(struct saver *saver) {
    const char *name = basename(saver->path);
    size_t stem = (size_t)(ending_of(saver->path) - name);
    unsigned removed = 0;
    char *folder_path = string_format("%.*s.", (int)(name - saver->path), saver->path);
    DIR *folder = opendir(folder_path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, stem) != 0 || entry->d_name[stem] != '.')
            continue;
        unsigned number = (unsigned)strtoul(entry->d_name + stem + 1, NULL, 10);
        char *path = numbered_path(saver->path, number);
        removed += number > 1 && is_save_number(path, number) && remove(path) == 0;
        free(path);
    }
    if (folder)
        closedir(folder);
    free(folder_path);
    if (removed)
        saver_tell(saver, string_format("removed %u numbered file%s of an earlier recording",
                                        removed, removed == 1 ? "" : "s"));
}

static void describe(struct trace_writer *writer, const struct save *save, unsigned number) {
    char *text = string_format("%u", number);
    trace_writer_add(writer, TRACE_INFO, &(struct trace_info){NUMBER_KEY, text});
    free(text);
    trace_writer_note(writer,
                      "the flight recorder saved this since %s, at %s; time 0 is %s into the "
                      "recording",
                      save->cause.text,
                      format_duration(max_i64(save->cause.start_ns - save->from_ns, 0)).text,
                      format_duration(save->from_ns).text);
}

static bool write_file(const struct save *save, const char *path, unsigned number,
                       struct cut_counts *counts, struct error *error) {
    struct new_file file;
    bool is_open = new_file_open(&file, path, error);
    struct trace_writer *writer = is_open ? trace_writer_open(file.stream, path) : NULL;
    if (is_open)
        describe(writer, save, number);
    *counts = snapshot_save(save->snapshot, save->from_ns, save->to_ns, writer);
    return is_open &&
           new_file_finish(&file, trace_writer_close(writer, counts->dur_ns, error), error);
}

static void serve(struct saver *saver, const struct save *save) {
    char *path = numbered_path(saver->path, saver->files + 1);
    struct cut_counts counts;
    struct error error;
    bool is_saved = write_file(save, path, saver->files + 1, &counts, &error);
    saver->files += is_saved;
    saver_tell(saver, is_saved ? string_format("%s: saved %s to %s", save->cause.text,
                                               format_duration(counts.dur_ns).text, path)
                               : string_format("%s: %s", save->cause.text, error.message));
    free(save->cause.text);
    if (is_saved && saver->files == 1)
        remove_earlier_saves(saver);
    pthread_mutex_lock(&saver->lock);
    free(is_saved ? saver->last_path : path);
    if (is_saved)
        saver->last_path = path;
    else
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

// Now, and not after days.
static bool check_path(const char *path, struct error *error) {
    struct stat status;
    struct new_file file;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_set(error, "the flight recorder writes regular files, and %s is none", path);
    if (!new_file_open(&file, path, error))
        return false;
    fclose(file.stream);
    new_file_finish(&file, false, error);
    return true;
}

struct saver *saver_start(const char *path, struct error *error) {
    if (!check_path(path, error))
        return NULL;
    struct saver *saver = memory_zeroed(1, sizeof *saver);
    *saver = (struct saver){
        .path = path, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if ((errno = helper_thread_start(&saver->thread, "weft-save", run, saver)) == 0)
        return saver;
    error_set_errno(error, "cannot start a thread");
    free(saver);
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
    *error = saver->error;
    return !saver->has_failed;
}

void saver_tell(struct saver *saver, char *line) {
    pthread_mutex_lock(&saver->lock);
    ARRAY_PUSH(&saver->news, line);
    pthread_mutex_unlock(&saver->lock);
}

char *saver_take_news(struct saver *saver) {
    pthread_mutex_lock(&saver->lock);
    char *line = saver->news.count ? saver->news.items[0] : NULL;
    if (line)
        ARRAY_REMOVE_FIRST(&saver->news, 1);
    pthread_mutex_unlock(&saver->lock);
    return line;
}

char *saver_last_path(struct saver *saver) {
    return saver->last_path ? string_copy(saver->last_path) : NULL;
}

void saver_destroy(struct saver *saver) {
    struct error ignored;
    saver_finish(saver, &ignored);
    ARRAY_EACH (line, &saver->news)
        free(*line);
    ARRAY_FREE(&saver->news);
    ARRAY_FREE(&saver->queue);
    free(saver->last_path);
    free(saver);
}
