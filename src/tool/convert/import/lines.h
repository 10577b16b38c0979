// Splits a source into lines.
#pragma once

#include "convert/import/importer.h"
#include "convert/import/source.h"

// Gets each line without its trailing blanks, and may change it. False if it makes no sense.
typedef bool line_reader(void *context, char *line);

// Passes over comments. Lines that make no sense are counted, and the first is named.
bool lines_read(struct importer *importer, struct source *source, line_reader *read, void *context,
                struct error *error);

void line_trim(char *line, size_t length);
bool line_is_comment(const char *line);
