// Which frame an image shows.
#pragma once

#include "analysis/frames/frames.h"

// Its number among the process's frames that are called "frame", or 0 if the trace lacks that one.
uint64_t frame_image_number(const struct frames *frames, uint32_t process,
                            const struct trace_frame_image *image);
