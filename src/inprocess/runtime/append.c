#include "runtime/append.h"

#include "runtime/chunks.h"

static union wire_gap gap_of(const struct writer *writer) {
    return (union wire_gap){.word = __atomic_load_n(&writer->slot->gap, __ATOMIC_RELAXED)};
}

// Leaves the hint alone, which keeps the fast path shut until the gap is cleared.
static void report_gap(struct writer *writer, uint64_t blank, union wire_gap gap) {
    uint64_t values[1 + WIRE_GAP_TIMES] = {gap.word};
    uint32_t count = 1;
    for (; count <= gap.ends && count <= WIRE_GAP_TIMES; count++)
        values[count] = writer->slot->gap_end_ticks[count - 1];
    struct word_cursor at = cursor_at(writer->fast.memory, blank);
    if (commit_record(&at, wire_head(WIRE_GAP, count), values, count))
        arch_local_swap(&writer->slot->gap, gap.word,
                        (union wire_gap){.serial = gap.serial + 1}.word);
}

__attribute__((noinline)) static bool append_slowly(struct writer *writer, uint32_t timeless,
                                                    const uint64_t *values, uint32_t count) {
    struct waiting waiting = {.flag = &writer->slot->waiting};
    for (uint64_t blank; (blank = chunks_next_blank(writer, &waiting));) {
        union wire_gap gap = gap_of(writer);
        if (gap.begins || gap.ends || gap.changed_fiber) {
            report_gap(writer, blank, gap);
        } else if (waiting.ticks) {
            if (append_at(writer, blank, wire_head(WIRE_STALL, 1), &waiting.ticks, 1))
                waiting = (struct waiting){.flag = waiting.flag};
        } else if (append_at(writer, blank, timeless, values, count)) {
            return true;
        }
    }
    // The stream has no room to say that the thread waited in vain.
    if (waiting.ticks) {
        writer->slot->vain_wait_end_ticks = core_ticks();
        // Release: the recorder that sees the new total sees the end time.
        __atomic_store_n(&writer->slot->vain_wait_ticks,
                         writer->slot->vain_wait_ticks + waiting.ticks, __ATOMIC_RELEASE);
    }
    return false;
}

bool append_record(struct writer *writer, uint32_t timeless, const uint64_t *values,
                   uint32_t count) {
    return append_at_hint(writer, timeless, values, count) ||
           append_slowly(writer, timeless, values, count);
}

void append_note_dropped_zone(struct writer *writer, enum wire_tag tag) {
    union wire_gap before, after;
    do {
        before = after = gap_of(writer);
        if (tag == WIRE_TAG_RECORD) {
            after.changed_fiber = 1;
        } else if (tag == WIRE_TAG_BEGIN) {
            after.begins++;
        } else if (after.begins) {
            after.begins--;
        } else {
            if (after.ends < WIRE_GAP_TIMES)
                writer->slot->gap_end_ticks[after.ends] = core_ticks();
            after.ends++;
        }
    } while (!arch_local_swap(&writer->slot->gap, before.word, after.word));
    // A handler may have found room since, and opened the fast path.
    __atomic_store_n(&writer->fast.next, 0, __ATOMIC_RELAXED);
}
