#include "trace/periods.h"

#include "base/date.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <dirent.h>
#include <stdio.h>

#define LATEST_SECOND INT64_C(9000000000) // whose nanoseconds do not overflow

// A name with colons would be a host to scp, and no name at all to Windows.
char *period_path(const char *folder, int64_t start_ns) {
    char *date = date_format(start_ns / NS_PER_S);
    for (char *colon; (colon = strchr(date, ':'));)
        *colon = '-';
    char *path = string_format("%s/%.*s.%03dZ.weft", folder, (int)strlen(date) - 1, date,
                               (int)(start_ns % NS_PER_S / NS_PER_MS));
    free(date);
    return path;
}

// 0 for any other name.
static int64_t start_in_name(const char *name) {
    char date[20];
    unsigned ms;
    int64_t seconds;
    int length = 0;
    if (sscanf(name, "%19[0-9T-].%3uZ.weft%n", date, &ms, &length) != 2 || !length ||
        name[length] || strlen(date) != sizeof date - 1)
        return 0;
    date[13] = date[16] = ':';
    return date_parse(date, &seconds) && seconds > 0 && seconds < LATEST_SECOND
               ? seconds * NS_PER_S + ms * NS_PER_MS
               : 0;
}

static int compare_starts(const void *first, const void *second) {
    return COMPARE(((const struct period_file *)first)->start_ns,
                   ((const struct period_file *)second)->start_ns);
}

bool period_files_list(const char *folder, struct period_files *files, struct error *error) {
    *files = (struct period_files){0};
    DIR *entries = opendir(folder);
    if (!entries)
        return error_set_errno(error, "cannot read the folder %s", folder);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        int64_t start_ns = start_in_name(entry->d_name);
        if (start_ns)
            ARRAY_PUSH(files, (struct period_file){string_format("%s/%s", folder, entry->d_name),
                                                   start_ns});
    }
    closedir(entries);
    ARRAY_SORT(files, compare_starts);
    return true;
}

void period_files_free(struct period_files *files) {
    ARRAY_EACH (file, files)
        free(file->path);
    ARRAY_FREE(files);
}

int64_t trace_wall_ns(const struct trace *trace) {
    const struct trace_host *host =
        trace_definition(trace, TRACE_HOSTS, trace_last_id(trace, TRACE_HOSTS) ? 1 : 0);
    return host->wall_ns > 0 && host->wall_ns / NS_PER_S < LATEST_SECOND ? host->wall_ns : 0;
}

bool period_follows(const struct trace *earlier, const struct trace *later) {
    const char *one = trace_info(earlier, PERIOD_KEY, 0), *other = trace_info(later, PERIOD_KEY, 0);
    return one && other && strcmp(one, other) == 0 &&
           trace_wall_ns(later) - trace_wall_ns(earlier) == trace_end_ns(earlier);
}
