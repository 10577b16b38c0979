// Turns the thumbnails of frames into rows.
#pragma once

#include "record/drain/records.h"

// False if its sizes do not agree.
bool image_records_take(struct stream *stream, const struct record *record);
