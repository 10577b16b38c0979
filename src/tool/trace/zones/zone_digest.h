// Makes the summary and the tile of a run that has just been encoded.
#pragma once

#include "trace/zones/pyramid.h"
#include "trace/zones/site_summary.h"

// `decoder` is at the start of the run, which lies within the tile. Its columns are not checked,
// so they must not come from a file.
void zone_digest(struct zone_decoder *decoder, struct site_summary_builder *summary,
                 struct tile *tile);
