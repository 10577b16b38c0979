#include "cli/export_parquet.h"

#include "base/memory.h"
#include "base/text.h"
#include "convert/parquet/folder.h"
#include "os/host.h"
#include "output/nouns.h"

#include <dirent.h>
#include <fnmatch.h>

struct exporting {
    const struct trace_choice *choice;
    const char *folder;
    struct parquet_counts counts;
    uint64_t done, unread;
    bool cannot_write;
};

// One bad file does not hold up the others.
static void export_file(struct exporting *exporting, const char *path) {
    struct input input;
    if (exporting->cannot_write)
        return;
    if (!trace_choice_prepare(&input, path, exporting->choice)) {
        exporting->unread++;
        return;
    }
    struct error error;
    struct trace *trace = trace_open(input.path, &error);
    input_release(&input);
    bool is_done = trace && parquet_export(trace, exporting->folder, &exporting->counts, &error);
    if (!is_done)
        text_say("%s", error.message);
    if (trace)
        input_close(trace);
    exporting->done += is_done;
    exporting->unread += !trace;
    exporting->cannot_write = trace && !is_done;
}

static int is_trace(const struct dirent *entry) {
    return *entry->d_name != '.' && fnmatch("*.weft", entry->d_name, 0) == 0;
}

// Each period of a continuous recording goes by itself, so that it is the same trace the next time.
static void export_path(struct exporting *exporting, const char *path) {
    struct dirent **entries;
    const struct time_range *range = &exporting->choice->range;
    int count =
        range->from.kind || range->to.kind ? -1 : scandir(path, &entries, is_trace, alphasort);
    if (count <= 0)
        export_file(exporting, path);
    for (int i = 0; i < count; i++) {
        char *file = string_format("%s/%s", path, entries[i]->d_name);
        export_file(exporting, file);
        free(file);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

int export_parquet_run(char *const *paths, const struct trace_choice *choice, const char *folder) {
    struct exporting exporting = {.choice = choice, .folder = folder};
    host_survive_file_limit();
    for (; *paths; paths++)
        export_path(&exporting, *paths);
    if (exporting.done)
        text_say("exported %s to %s: %s, %s", format_counted(exporting.done, "trace").text, folder,
                 format_counted(exporting.counts.rows, "row").text,
                 format_size(exporting.counts.bytes).text);
    if (exporting.done && exporting.unread)
        text_say("%s could not be read", format_count(exporting.unread).text);
    return exporting.unread || exporting.cannot_write ? EXIT_FAILURE : EXIT_SUCCESS;
}
