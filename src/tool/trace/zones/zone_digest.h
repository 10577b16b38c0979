// Makes the summary and the tile of a run that has just been encoded.
#pragma once

#include "trace/zones/path_summary.h"
#include "trace/zones/pyramid.h"
#include "trace/zones/site_summary.h"

// Zero-initialised it is ready.
struct digester {
    struct site_summary_builder sites;
    struct path_summary_builder paths;
    ARRAY(uint32_t) parents; // by depth, the number of the path around a zone
};

// `decoder` is at the start of the run, which lies within the tile. Its columns are not checked,
// so they must not come from a file.
void zone_digest(struct zone_decoder *decoder, struct digester *digester, struct tile *tile);
void digester_free(struct digester *digester);
