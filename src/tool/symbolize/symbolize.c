#include "symbolize/symbolize.h"

#include "base/memory.h"
#include "symbolize/renaming.h"
#include "symbolize/search.h"
#include "symbols/elf/debug_file.h"
#include "trace/notes.h"

struct module_work {
    struct renaming *renaming;
    ARRAY(uint32_t) locations;
    bool is_improved; // by the present file
};

static struct location_counts count_known(const struct module_work *work) {
    struct location_counts counts = {0};
    ARRAY_EACH (location, &work->locations) {
        struct knowledge known = renaming_knowledge(work->renaming, *location);
        counts.named += known.has_name;
        counts.with_lines += known.has_line;
    }
    return counts;
}

static void offer_symbols(void *context, struct symbolizer *symbolizer) {
    struct module_work *work = context;
    ARRAY_EACH (location, &work->locations)
        work->is_improved |= renaming_offer(work->renaming, *location, symbolizer);
}

// Of a file that the recorder could not read, the sampler knew only offsets, and not addresses.
static bool was_unreadable(const struct trace *trace, const struct module_report *report) {
    char *own_note = string_format(NOTE_UNREADABLE_MODULE, report->module->path);
    bool is_noted = false;
    const char *note;
    for (size_t i = 0; !is_noted && (note = trace_info(trace, "note", i)); i++)
        is_noted = strcmp(note, own_note) == 0 ||
                   (strcmp(note, NOTE_MORE_UNREADABLE_MODULES) == 0 && !report->before.named &&
                    !report->module->fingerprint[0]);
    free(own_note);
    return is_noted;
}

static bool offsets_are_addresses(const struct search_result *found) {
    ARRAY_EACH (file, &found->files)
        if ((*file)->is_pe || (*file)->has_code_at_offsets)
            return true;
    return false;
}

static void use_files(struct module_work *work, const struct search_result *found,
                      struct module_report *report) {
    ARRAY_EACH (file, &found->files) {
        work->is_improved = false;
        candidate_read_symbols(*file, offer_symbols, work);
        if (work->is_improved) {
            report->outcome = OUTCOME_IMPROVED;
            report->file = (*file)->path;
        }
    }
}

static void improve_module(struct module_work *work, struct candidates *candidates,
                           struct module_report *report) {
    if (!report->module->build_id[0] && !report->module->fingerprint[0]) {
        report->outcome = OUTCOME_UNKNOWN_BUILD;
        return;
    }
    struct search_result found = search_module(candidates, report->module);
    report->outcome = found.files.count ? OUTCOME_NOTHING_NEW : OUTCOME_NOT_FOUND;
    report->file = found.files.count ? found.files.items[0]->path : NULL;
    if (found.other_build && (!found.files.count || !report->before.with_lines)) {
        report->outcome = OUTCOME_OTHER_BUILD;
        report->file = found.other_build->path;
    }
    if (found.files.count && !offsets_are_addresses(&found) &&
        was_unreadable(work->renaming->trace, report)) {
        report->outcome = OUTCOME_FILE_OFFSETS;
        report->file = found.files.items[0]->path;
    } else {
        use_files(work, &found, report);
    }
    ARRAY_FREE(&found.files);
}

// For the file that dwz has made several debug files share.
static const char *find_build(void *context, const struct build_id *id) {
    const struct candidates *candidates = context;
    ARRAY_EACH (candidate, &candidates->all)
        if (strcmp((*candidate)->build_id.text, id->text) == 0)
            return (*candidate)->path;
    return NULL;
}

void trace_symbolize(const struct trace *trace, struct candidates *candidates,
                     struct trace_writer *writer,
                     void (*report)(void *context, const struct module_report *), void *context) {
    struct renaming renaming = {.trace = trace};
    uint32_t last_module = trace_last_id(trace, TRACE_MODULES);
    struct module_work *works = memory_zeroed((size_t)last_module + 1, sizeof *works);
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_LOCATIONS); id++)
        ARRAY_PUSH(&works[trace_location(trace, id)->module].locations, id);
    debug_file_ask_first(find_build, candidates);
    for (uint32_t id = 0; id <= last_module; id++) {
        struct module_work *work = &works[id];
        work->renaming = &renaming;
        struct module_report result = {.module = trace_module(trace, id),
                                       .locations = work->locations.count,
                                       .before = count_known(work)};
        const char *path = result.module->path;
        if (result.locations && path[0] && path[0] != '[' && !result.module->language) {
            if (result.before.named < result.locations ||
                result.before.with_lines < result.locations)
                improve_module(work, candidates, &result);
            // Some addresses have no line in any file.
            if (count_known(work).with_lines * 2 <= result.locations &&
                search_servers(result.module))
                improve_module(work, candidates, &result);
            result.after = count_known(work);
            report(context, &result);
        }
        ARRAY_FREE(&work->locations);
    }
    debug_file_ask_first(NULL, NULL);
    renaming_write(&renaming, writer);
    renaming_free(&renaming);
    free(works);
}
