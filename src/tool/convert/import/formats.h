// The readers of each format.
#pragma once

#include "convert/import/importer.h"
#include "convert/import/source.h"

// Also .cpuprofile and speedscope's format, which only their members tell from it.
bool chrome_read(struct importer *importer, struct source *source, struct error *error);

// `rest` is the text after the line.
bool perf_script_recognizes(const char *line, const char *rest);
bool perf_script_read(struct importer *importer, struct source *source, struct error *error);

// These two get the file's first raw chunk.
bool perf_data_recognizes(struct chunk start);
bool pprof_recognizes(struct chunk start);
bool perf_data_read(struct importer *importer, struct source *source, struct error *error);
bool pprof_read(struct importer *importer, struct source *source, struct error *error);

bool folded_recognizes(const char *line);
bool folded_read(struct importer *importer, struct source *source, struct error *error);
