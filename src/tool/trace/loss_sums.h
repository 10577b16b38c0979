// Losses by kind, for those whose times are not kept. Zero-initialised it is empty.
#pragma once

#include "base/interner.h"
#include "trace/writer.h"

struct loss_sums {
    struct interner kinds;
    ARRAY(uint64_t) counts; // by the kind's id - 1
};

static inline void loss_sums_add(struct loss_sums *sums, const struct trace_loss *loss) {
    uint32_t id = interner_add(&sums->kinds, loss->kind, strlen(loss->kind));
    ARRAY_EXTEND(&sums->counts, id);
    sums->counts.items[id - 1] += loss->count;
}

static inline void loss_sums_write(const struct loss_sums *sums, struct trace_writer *writer,
                                   int64_t time_ns) {
    for (uint32_t id = 1; id <= sums->counts.count; id++)
        trace_writer_add(writer, TRACE_LOSSES,
                         &(struct trace_loss){time_ns, 0, sums->counts.items[id - 1],
                                              interner_text(&sums->kinds, id)});
}

static inline void loss_sums_free(struct loss_sums *sums) {
    interner_free(&sums->kinds);
    ARRAY_FREE(&sums->counts);
}
