// The signatures that debug information gives to the exported functions which --calls names.
#pragma once

#include "record/call_request.h"
#include "record/linux/patching/process_image.h"

// Zero-initialised but for `request` it is empty.
struct export_signatures {
    const struct call_request *request;
    struct map by_module;
};

// Appends the table of wire/probes.h, as it is to lie at `place`. Returns how many entries it has.
size_t export_signatures_put(struct export_signatures *signatures,
                             const struct image_module *module, uint64_t place,
                             struct bytes *table);
void export_signatures_free(struct export_signatures *signatures);
