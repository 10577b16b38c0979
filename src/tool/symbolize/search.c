#include "symbolize/search.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/units.h"
#include "os/os.h"
#include "symbols/debuginfod.h"
#include "symbols/elf/debug_file.h"

#include <ctype.h>
#include <stdio.h>

// Where a path that may be a Windows one lies here: Wine's drives are links in its prefix.
static char *local_path(const char *path) {
    if (path_is_absolute(path) || !isalpha((unsigned char)path[0]) || path[1] != ':')
        return path_find_real(path);
    int drive = tolower((unsigned char)path[0]);
    const char *prefix = getenv("WINEPREFIX"), *home = getenv("HOME");
    if (drive == 'z')
        return string_copy(path + 2);
    return prefix ? string_format("%s/dosdevices/%c:%s", prefix, drive, path + 2)
                  : string_format("%s/.wine/dosdevices/%c:%s", home ? home : "", drive, path + 2);
}

// Takes over `path`, which may be NULL.
static struct candidate *add_file(struct candidates *candidates, char *path) {
    struct candidate *candidate = path ? candidates_add_file(candidates, path) : NULL;
    free(path);
    return candidate;
}

static bool has_build_id(const struct candidate *candidate, const struct trace_module *module) {
    return module->build_id[0] && strcmp(candidate->build_id.text, module->build_id) == 0;
}

// strip renews a PE file's time stamp, with which such a build id starts. A file that is newer
// still is a later build, whose lines may have moved though its code is the same.
static bool is_later_build(const struct candidate *candidate, const struct trace_module *module) {
    char digits[9];
    snprintf(digits, sizeof digits, "%s", module->build_id);
    uint32_t time_stamp = (uint32_t)strtoul(digits, NULL, 16);
    return time_stamp && candidate->time_stamp > time_stamp;
}

static bool has_same_code(struct candidate *candidate, const struct trace_module *module) {
    return module->fingerprint[0] && candidate->is_pe == (module->build_id[0] != '\0') &&
           !is_later_build(candidate, module) &&
           strcmp(candidate_fingerprint(candidate), module->fingerprint) == 0;
}

static void add_once(struct search_result *result, struct candidate *candidate) {
    ARRAY_EACH (file, &result->files)
        if (*file == candidate)
            return;
    ARRAY_PUSH(&result->files, candidate);
}

static void add_with_linked_file(struct search_result *result, struct candidates *candidates,
                                 struct candidate *candidate) {
    add_once(result, candidate);
    uint32_t checksum;
    char *link = candidate_debug_link(candidate, &checksum);
    if (!link)
        return;
    int folder = (int)(basename(candidate->path) - candidate->path);
    struct candidate *beside =
        add_file(candidates, string_format("%.*s%s", folder, candidate->path, link));
    add_file(candidates, string_format("%.*s.debug/%s", folder, candidate->path, link));
    ARRAY_EACH (other, &candidates->all)
        if (((beside && *other == beside) || strcmp(basename((*other)->path), link) == 0) &&
            (*other)->is_pe == candidate->is_pe && candidate_has_checksum(*other, checksum))
            add_once(result, *other);
    free(link);
}

struct download {
    const char *name;
    uint64_t said_ns;
};

static bool say_progress(void *context, uint64_t bytes, uint64_t total) {
    struct download *download = context;
    if (os_clock_ns() - download->said_ns < NS_PER_S)
        return true;
    download->said_ns = os_clock_ns();
    if (total)
        text_say("debuginfod: %s: %s of %s", download->name, format_size(bytes).text,
                 format_size(total).text);
    else
        text_say("debuginfod: %s: waiting for the server", download->name);
    return true;
}

bool search_servers(const struct trace_module *module) {
    struct build_id id;
    snprintf(id.text, sizeof id.text, "%s", module->build_id);
    struct download download = {basename(module->path), os_clock_ns()};
    char *path = debuginfod_fetch_debug_file(&id, (struct fetch_watcher){say_progress, &download});
    bool is_found = path;
    free(path);
    return is_found;
}

struct search_result search_module(struct candidates *candidates,
                                   const struct trace_module *module) {
    struct search_result result = {0};
    struct build_id id;
    snprintf(id.text, sizeof id.text, "%s", module->build_id);
    const struct candidate *at_path = add_file(candidates, local_path(module->path));
    add_file(candidates, debug_file_path_of(&id));
    // Following a link may add candidates.
    for (size_t i = 0; i < candidates->all.count; i++)
        if (has_build_id(candidates->all.items[i], module))
            add_with_linked_file(&result, candidates, candidates->all.items[i]);
    for (size_t i = 0; i < candidates->all.count; i++) {
        struct candidate *candidate = candidates->all.items[i];
        if (has_build_id(candidate, module))
            continue;
        if (has_same_code(candidate, module))
            add_with_linked_file(&result, candidates, candidate);
        else if (!result.other_build &&
                 (candidate == at_path ||
                  strcasecmp(basename(candidate->path), basename(module->path)) == 0))
            result.other_build = candidate;
    }
    ARRAY_EACH (file, &result.files)
        if (*file == result.other_build)
            result.other_build = NULL;
    return result;
}
