// Turns what the readers have gathered into a trace.
#include "convert/import/importer.h"

#include "base/numbers.h"
#include "base/units.h"
#include "trace/block.h"

#include <inttypes.h>

static const struct {
    const char *kind, *treatment;
} faults[FAULT_KINDS] = {
    [FAULT_UNREADABLE_LINE] = {"unreadable lines", "left out"},
    [FAULT_MALFORMED] = {"malformed events", "left out, for want of a phase or a usable time"},
    [FAULT_UNSUPPORTED] = {"unsupported events", "left out"},
    [FAULT_OTHER_EVENT] = {"samples of other events",
                           "left out; only the file's first event is read"},
    [FAULT_UNKNOWN_FRAME] = {"unknown frames", "left out, since the file does not define them"},
    [FAULT_NEGATIVE_WEIGHT] = {"negative samples", "left out"},
    [FAULT_CUT_EVENT] = {"cut events", "left out, since the file ends inside"},
    [FAULT_CUT_TEXT] = {"cut texts", "shortened to 64 KiB"},
    [FAULT_BAD_COUNTER] = {"counter values", "left out, since they are no numbers"},
    [FAULT_NO_DURATION] = {"missing durations",
                           "taken from tdur, or else lasting to the end of the trace"},
    [FAULT_UNMATCHED_END] = {"unmatched ends", "left out, since no zone was open"},
    [FAULT_MISSING_END] = {"missing ends", "their zones last to the end of the trace"},
    [FAULT_MISNAMED_END] = {"misnamed ends", "taken to end the innermost zone"},
    [FAULT_OVERLAP] = {"overlapping zones", "kept, on extra tracks beside their thread"},
    [FAULT_TOO_DEEP] = {"zones nested too deep", "left out"},
    [FAULT_TOO_CROWDED] = {"zones beyond the last track", "left out, since too many overlap"},
};

static void write_faults(struct importer *importer) {
    for (size_t i = 0; i < FAULT_KINDS; i++) {
        if (!importer->faults[i])
            continue;
        trace_writer_add(
            importer->writer, TRACE_LOSSES,
            &(struct trace_loss){.count = importer->faults[i], .kind = faults[i].kind});
        importer->options.warn("%s %s: %s", format_count(importer->faults[i]).text, faults[i].kind,
                               faults[i].treatment);
    }
}

static void write_facts(struct importer *importer, const char *format) {
    char origin[32], *command = string_format("%s (%s)", importer->path, format);
    snprintf(origin, sizeof origin, "%" PRId64, importer->first_ns);
    const struct trace_info facts[] = {{"command", command},
                                       {"version", WEFT_VERSION},
                                       {"imported", format},
                                       {"origin_ns", origin}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        trace_writer_add(importer->writer, TRACE_INFO, &facts[i]);
    free(command);
    ARRAY_EACH (process, &importer->processes)
        trace_writer_add(importer->writer, TRACE_PROCESSES, process);
    ARRAY_EACH (thread, &importer->threads)
        trace_writer_add(importer->writer, TRACE_THREADS, thread);
}

// No format says how a process ended, and one without an ending would pass for running.
static void end_processes(struct importer *importer) {
    ARRAY_EACH (process, &importer->processes) {
        process->ending = TRACE_ENDED_UNSEEN;
        process->end_ns = importer->result.end_ns;
        trace_writer_add(importer->writer, TRACE_PROCESSES, process);
    }
}

// An empty trace would pass for a run in which nothing happened.
static bool refuse_as_empty(struct importer *importer, const char *format, struct error *error) {
    write_faults(importer);
    return error_set(error, "%s, read as %s, has no events that weft can use", importer->path,
                     format);
}

bool importer_finish(struct importer *importer, struct error *error) {
    const char *format = importer->result.format;
    if (!importer->position)
        return refuse_as_empty(importer, format, error);
    if ((uint64_t)importer->last_ns - (uint64_t)importer->first_ns >= TRACE_TIME_LIMIT)
        return error_set(
            error, "%s: its times span more than 36 years, from %" PRId64 " ns to %" PRId64 " ns",
            importer->path, importer->first_ns, importer->last_ns);
    importer->result.end_ns = importer->last_ns - importer->first_ns;
    write_facts(importer, format);
    importer_pair_edges(importer);
    sorter_free(&importer->edges);
    importer_write_items(importer);
    end_processes(importer);
    if (!importer_has_no_failure(importer, error))
        return false;
    if (!importer->result.zones && !importer->result.samples && !importer->result.other_events)
        return refuse_as_empty(importer, format, error);
    write_faults(importer);
    return true;
}
