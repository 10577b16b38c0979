// Writes the sorted items to the trace, with times that start at 0.
#include "base/numbers.h"
#include "convert/import/lanes.h"
#include "trace/block.h"

#include <math.h>

// Up to this sum a tally counts samples. Larger ones are more likely nanoseconds or bytes.
#define MOST_TALLIED_SAMPLES 1e7

static void write_sample(struct importer *importer, const struct item *item) {
    struct trace_sample sample = {.time_ns = item->time_ns,
                                  .thread = item->thread,
                                  .stack = item->subject,
                                  .complete = (item->flags & ITEM_COMPLETE) != 0,
                                  .in_kernel = (item->flags & ITEM_IN_KERNEL) != 0,
                                  .weight_ns = importer->counted_event ? 0 : item->integer,
                                  .event = importer->counted_event,
                                  .event_count = importer->counted_event ? item->integer : 0};
    trace_writer_add(importer->writer, TRACE_SAMPLES, &sample);
    importer->result.samples++;
}

// Tallies have no times, so their samples are laid end to end.
static void write_tally(struct importer *importer, struct item item) {
    bool counts_samples = importer->tallied <= MOST_TALLIED_SAMPLES;
    int64_t *now_ns = &importer->result.end_ns;
    for (int64_t left_ns = llround(item.real * (counts_samples ? NS_PER_MS : 1)); left_ns > 0;
         left_ns -= item.integer) {
        item.time_ns = *now_ns;
        item.integer = counts_samples ? min_i64(left_ns, NS_PER_MS) : left_ns;
        write_sample(importer, &item);
        *now_ns = min_i64(*now_ns + item.integer, TRACE_TIME_LIMIT - 1);
    }
}

static void write_row(struct importer *importer, const struct item *item, const char *text) {
    importer->result.other_events++;
    if (item->kind == ITEM_COUNTER)
        trace_writer_add(
            importer->writer, TRACE_COUNTERS,
            &(struct trace_counter){item->time_ns, item->thread, item->subject, item->real});
    else if (item->kind == ITEM_FLOW_STEP)
        trace_writer_add(importer->writer, TRACE_FLOW_STEPS,
                         &(struct trace_flow_step){item->time_ns, item->thread, item->subject,
                                                   item->flow_id, (uint32_t)item->integer, 0});
    else if (item->kind == ITEM_FRAME_MARK)
        trace_writer_add(importer->writer, TRACE_FRAME_MARKS,
                         &(struct trace_frame_mark){item->time_ns, item->thread, item->subject,
                                                    (uint32_t)item->integer});
    else
        trace_writer_add(importer->writer, TRACE_MESSAGES,
                         &(struct trace_message){
                             .time_ns = item->time_ns, .thread = item->thread, .text = text});
}

static void write_item(struct importer *importer, struct lanes *lanes, const struct item *sorted) {
    struct item item = *sorted;
    item.time_ns -= importer->first_ns;
    if (item.kind == ITEM_SPAN) {
        item.end_ns = min_i64(item.end_ns, importer->last_ns) - importer->first_ns;
        lanes_add(lanes, item, item_text(sorted));
    } else if (item.kind == ITEM_SAMPLE) {
        write_sample(importer, &item);
    } else if (item.kind == ITEM_TALLY) {
        write_tally(importer, item);
    } else {
        write_row(importer, &item, item_text(sorted));
    }
}

void importer_write_items(struct importer *importer) {
    if (importer->tallied)
        importer_note(
            importer, "folded stacks have no times and no unit: each count is shown as %s",
            importer->tallied <= MOST_TALLIED_SAMPLES ? "a sample of 1 ms"
                                                      : "1 ns, with a sample for each line");
    struct lanes lanes = {.importer = importer};
    uint64_t track = 0;
    for (const struct item *item; (item = sorter_next(&importer->items)); track = item->track) {
        if (item->track != track)
            lanes_finish(&lanes);
        write_item(importer, &lanes, item);
    }
    lanes_finish(&lanes);
}
