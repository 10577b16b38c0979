// Gathers the files that a program would load, or that a trace's processes did, and checks them.
#pragma once

#include "linking/clashes.h"

struct trace;

// Zero-initialised it is empty.
struct survey {
    struct linked_files files;
    struct clashes clashes;
    struct interner gaps; // a line for each thing that could not be checked
};

// For an executable or a library. It asks the system's loader, and starts neither.
bool survey_add_file(struct survey *survey, const char *path, struct error *error);
bool survey_add_trace(struct survey *survey, struct trace *trace, struct error *error);
void survey_free(struct survey *survey);

// For those two. Adds the file to the list, or else a gap.
void survey_load(struct survey *survey, struct file_list *loaded, const char *path);
void survey_add_gap(struct survey *survey, const char *format, ...) PRINTF_LIKE(2, 3);
