#include "convert/export.h"

#include "base/units.h"
#include "convert/export/profile.h"
#include "convert/export/timeline.h"
#include "output/nouns.h"
#include "trace/heap.h"

static bool export_timeline(struct trace *trace, const struct export_options *options, FILE *out,
                            struct error *error) {
    if (options->format != EXPORT_FIREFOX)
        (options->format == EXPORT_CHROME ? chrome_write : perfetto_write)(trace, out);
    else if (!firefox_write(trace, out, error))
        return false;
    if (trace_allocation_count(trace))
        options->notice("left out %s: --format pprof --profile heap exports them",
                        format_counted(trace_allocation_count(trace), "allocation").text);
    return true;
}

bool trace_export(struct trace *trace, const struct export_options *options, FILE *out,
                  struct error *error) {
    if (export_is_timeline(options->format))
        return export_timeline(trace, options, out, error);
    struct profile profile;
    bool is_built = profile_build(&profile, trace, options, error);
    if (is_built && options->format == EXPORT_PPROF)
        pprof_write(&profile, out);
    else if (is_built)
        folded_write(&profile, options, out);
    if (is_built && trace_row_count(trace, TRACE_LOSSES))
        options->notice(
            "the recording has losses, which a profile cannot show: weft report lists them");
    profile_free(&profile);
    return is_built;
}
