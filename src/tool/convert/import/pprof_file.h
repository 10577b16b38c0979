// A file of pprof's profile.proto in memory. Its messages refer to each other in any order.
#pragma once

#include "convert/import/importer.h"
#include "convert/import/proto_reader.h"
#include "convert/import/source.h"

enum pprof_field {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING = 6,
    PPROF_PERIOD_TYPE = 11,
    PPROF_COMMENT = 13,
    PPROF_DEFAULT_TYPE = 14,
};

struct pprof_type {
    const char *name, *unit;
};

struct pprof_location {
    uint32_t id; // in the trace
    uint32_t frames;
    bool is_in_kernel;
};

// Zero-initialised but for `importer` it is ready.
struct pprof_file {
    struct importer *importer;
    struct bytes bytes;
    const char *fault;   // the first, or NULL
    const char *program; // the path of the first mapping
    const char *default_type;
    ARRAY(const char *) strings;
    ARRAY(struct pprof_type) types;
    ARRAY(struct pprof_mapping) mappings;
    ARRAY(struct import_frame) functions, frames;
    ARRAY(struct pprof_location) locations;
    struct map mapping_numbers, function_numbers, location_numbers; // by id, from 1
};

// Reads all but the samples, and adds the locations to the trace.
bool pprof_file_load(struct pprof_file *file, struct source *source, struct error *error);
// Calls `take` for each field of that number, until there is a fault or a limit is passed.
void pprof_file_each(struct pprof_file *file, enum pprof_field number,
                     void (*take)(void *context, const struct proto_field *field), void *context);
// Each of these notes a fault if it must.
const char *pprof_file_string(struct pprof_file *file, uint64_t index);
void pprof_file_expect(struct pprof_file *file, bool is_sound, const char *fault);
bool pprof_file_is_sound(struct pprof_file *file, struct error *error);
void pprof_file_free(struct pprof_file *file);
