// Pairs the reads of a TCP connection on one host with its writes on another, by counting bytes.
#include "analysis/hosts/delays.h"
#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "base/numbers.h"
#include "trace/wait_objects.h"

#include <math.h>

enum { MOST_WRITES = 1 << 20, MOST_STREAMS = 1 << 18 };

struct kept_write {
    uint32_t stream;
    uint64_t offset; // of its first byte
    int64_t time_ns;
};

struct stream_end {
    uint32_t part; // from 1
    uint64_t bytes, calls;
    int64_t last_ns;
};

// One direction of a connection.
struct stream {
    struct stream_end writer, reader;
    double least_ns;
    bool is_muddled; // its calls are out of order, or of several traces
};

struct pairing {
    const struct merge_part *parts;
    struct map numbers;
    ARRAY(struct stream) streams;
    ARRAY(struct kept_write) writes; // one in `stride` of each stream
    uint64_t stride;
};

static void advance(struct stream *stream, struct stream_end *end, uint32_t part,
                    const struct trace_io_call *call) {
    stream->is_muddled |= end->part && (end->part != part || call->time_ns < end->last_ns);
    *end = (struct stream_end){part, end->bytes + call->bytes, end->calls + 1, call->time_ns};
}

// An earlier write in place of one that was dropped gives a bound too, only a weaker one.
static void thin_out(struct pairing *pairing) {
    for (size_t i = 0; i < pairing->writes.count / 2; i++)
        pairing->writes.items[i] = pairing->writes.items[2 * i + (i * 0x9e3779b9 >> 16 & 1)];
    pairing->writes.count /= 2;
    pairing->stride *= 2;
}

static void take_write(struct pairing *pairing, uint32_t part, const struct trace_io_call *call) {
    if (pairing->streams.count == MOST_STREAMS && !map_get(&pairing->numbers, call->channel))
        return;
    uint32_t number = number_key(&pairing->numbers, call->channel);
    if (number == pairing->streams.count)
        ARRAY_PUSH(&pairing->streams, (struct stream){.least_ns = INFINITY});
    struct stream *stream = &pairing->streams.items[number];
    if (stream->writer.calls % pairing->stride == 0)
        ARRAY_PUSH(&pairing->writes,
                   (struct kept_write){number, stream->writer.bytes,
                                       pairing->parts[part - 1].start_ns + call->time_ns});
    advance(stream, &stream->writer, part, call);
    if (pairing->writes.count == MOST_WRITES)
        thin_out(pairing);
}

static int compare_writes(const void *first, const void *second) {
    const struct kept_write *a = first, *b = second;
    return a->stream != b->stream ? COMPARE(a->stream, b->stream) : COMPARE(a->offset, b->offset);
}

static void take_read(struct pairing *pairing, uint32_t part, const struct trace_io_call *call) {
    uint64_t number = map_get(&pairing->numbers, call->channel);
    if (!number--)
        return;
    struct stream *stream = &pairing->streams.items[number];
    advance(stream, &stream->reader, part, call);
    struct kept_write end = {(uint32_t)number, stream->reader.bytes, 0},
                      *writes = pairing->writes.items;
    size_t next =
        PARTITION_POINT(i, 0, pairing->writes.count, compare_writes(&writes[i], &end) < 0);
    if (next && writes[next - 1].stream == number)
        stream->least_ns =
            fmin(stream->least_ns, (double)(pairing->parts[part - 1].start_ns + call->time_ns -
                                            writes[next - 1].time_ns) +
                                       (double)call->dur_ns);
}

static void walk(struct pairing *pairing, size_t count, enum trace_io_operation operation) {
    for (uint32_t part = 1; part <= count; part++) {
        struct trace *trace = pairing->parts[part - 1].trace;
        struct trace_rows *rows = trace_rows_open(trace, TRACE_IO_CALLS, &TRACE_EVERYTHING);
        for (const struct trace_io_call *call; (call = trace_rows_next(rows));)
            if (call->operation == operation && call->bytes && call->kind == WAIT_FOR_SOCKET &&
                object_crosses_hosts(call->channel, trace_site(trace, call->site)->name))
                (operation == IO_READ ? take_read : take_write)(pairing, part, call);
        trace_rows_close(rows);
    }
}

static bool has_every_byte(const struct trace *trace) {
    return !trace_info(trace, "origin_ns", 0) && !trace_row_count(trace, TRACE_LOSSES);
}

void delays_add_connections(struct delays *delays, const struct merge_part *parts, size_t count) {
    struct pairing pairing = {.parts = parts, .stride = 1};
    walk(&pairing, count, IO_WRITE);
    ARRAY_SORT(&pairing.writes, compare_writes);
    walk(&pairing, count, IO_READ);
    ARRAY_EACH (stream, &pairing.streams) {
        if (!stream->reader.part || stream->is_muddled)
            continue;
        const struct merge_part *from = &parts[stream->writer.part - 1],
                                *to = &parts[stream->reader.part - 1];
        // Otherwise the two have not counted from the same byte.
        if (stream->reader.bytes == stream->writer.bytes ||
            (stream->reader.bytes < stream->writer.bytes && has_every_byte(from->trace) &&
             has_every_byte(to->trace)))
            *delay_between(delays, from->host, to->host) =
                fmin(*delay_between(delays, from->host, to->host), stream->least_ns);
    }
    map_free(&pairing.numbers);
    ARRAY_FREE(&pairing.streams);
    ARRAY_FREE(&pairing.writes);
}
