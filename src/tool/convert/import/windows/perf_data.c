// Only perf can unwind the samples of perf.data, and Windows has none.
#include "convert/import/formats.h"

bool perf_data_read(struct importer *importer, struct source *source, struct error *error) {
    (void)source;
    return error_set(error, "%s is perf's own format: import what 'perf script' prints of it",
                     importer->path);
}
