#include "analysis/frames/frame_images.h"

#include <string.h>

static uint64_t number_in(const struct frame_series *series,
                          const struct trace_frame_image *image) {
    size_t marks = series->marks.count;
    size_t before = PARTITION_POINT(i, 0, marks, series->marks.items[i].time_ns <= image->time_ns);
    return before > image->frames_ago && before - image->frames_ago < marks
               ? before - image->frames_ago
               : 0;
}

uint64_t frame_image_number(const struct frames *frames, uint32_t process,
                            const struct trace_frame_image *image) {
    ARRAY_EACH (series, &frames->series)
        if (series->process == process && strcmp(series->name, "frame") == 0)
            return number_in(series, image);
    return 0;
}
