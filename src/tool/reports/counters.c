// The counts of events, the rates that follow from them, and what those say.
#include "analysis/events/rates.h"
#include "analysis/frames/frame_contents.h"
#include "base/numbers.h"
#include "reports/report.h"

#include <math.h>

enum { USUAL_FUNCTIONS = 20, USUAL_ROWS = 10, SLOWEST_FRAMES = 3, FEWEST_FRAME_SAMPLES = 4 };
#define NOTABLE_GROWTH 1.2

static const char *text_of_limit(const char *limit) {
    static const char *const texts[][2] = {
        {"memory", "waits for memory"},
        {"branches", "mispredicts branches"},
        {"instructions", "runs briskly: do less"},
        {"latency", "waits on its own results, or the nearer caches"}};
    for (size_t i = 0; limit && i < COUNT_OF(texts); i++)
        if (strcmp(limit, texts[i][0]) == 0)
            return texts[i][1];
    return NULL;
}

static struct value value_if_known(double rate) {
    return isnan(rate) ? value_null() : value_real(rate);
}

// `last` are the table's own columns.
static void begin_tallies(struct report *report, const char *key,
                          const struct counted_events *events, const struct column *last,
                          size_t count) {
    static const struct column rates[] = {
        {"instructions_per_cycle", "per cycle", STYLE_ROUNDED, .hide_if_blank = true},
        {"cache_misses_per_thousand", "cache/1000", STYLE_ROUNDED, .hide_if_blank = true},
        {"branch_misses_per_thousand", "branch/1000", STYLE_ROUNDED, .hide_if_blank = true},
        {.key = "limit"},
        {NULL, "it", STYLE_PLAIN, .hide_if_blank = true},
    };
    struct column *next = report->columns;
    for (size_t i = 0; i < events->count; i++)
        *next++ = (struct column){events->all[i].name, events->all[i].name, STYLE_COUNT,
                                  .hide_if_blank = i > 0, .spare = i > 1 ? (uint8_t)i : 0};
    for (size_t i = 0; i < COUNT_OF(rates) + count; i++)
        *next++ = i < COUNT_OF(rates) ? rates[i] : last[i - COUNT_OF(rates)];
    document_begin_table(report->out, key, report->columns, (size_t)(next - report->columns));
}

struct tally_line {
    const struct tally *tally;
    bool is_of_place;
    int64_t divisor; // or 0
    struct value last[4];
};

static void put_tally(struct report *report, const struct counted_events *events,
                      struct tally_line line) {
    struct value values[MOST_MADE_COLUMNS], *next = values;
    struct rates rates = rates_of(events, line.tally);
    for (size_t i = 0; i < events->count; i++)
        *next++ = line.is_of_place && !events->all[i].has_places
                      ? value_null()
                      : value_integer(line.tally->counts[i] / max_i64(line.divisor, 1));
    *next++ = value_if_known(rates.per_cycle);
    *next++ = value_if_known(rates.cache_misses);
    *next++ = value_if_known(rates.branch_misses);
    *next++ = value_text(limit_of_rates(rates));
    *next++ = value_text(text_of_limit(limit_of_rates(rates)));
    memcpy(next, line.last, sizeof line.last);
    put_row(report, values);
}

static void put_events(struct report *report, const struct event_profile *profile) {
    static const struct column columns[] = {
        {.key = "event"},
        {"count", "count", .style = STYLE_COUNT},
        {"sampled", "in samples", .style = STYLE_COUNT, .spare = 1},
        {"samples", "samples", .style = STYLE_COUNT, .spare = 2},
        {.heading = "event"},
    };
    const struct counted_events *events = &profile->events;
    const char *mode = trace_info(report->trace, COUNTED_IN_KEY, 0);
    struct rates rates = rates_of(events, &profile->all);
    put_field(report, "counted_in", value_text(mode));
    put_field(report, "instructions_per_cycle", value_if_known(rates.per_cycle));
    if (events->count)
        document_heading(report->out, TONE_STRONG, "Counters", "%s%s",
                         mode ? "in user mode only" : "in user and kernel mode",
                         isnan(rates.per_cycle)
                             ? ""
                             : text_of(report, ", %.2f instructions per cycle", rates.per_cycle));
    BEGIN_TABLE(report, "events", columns);
    for (size_t i = 0; i < events->count; i++)
        PUT_ROW(report, value_text(events->all[i].name), value_integer(profile->all.counts[i]),
                value_integer(profile->sampled.counts[i]), value_count(profile->sampled.samples[i]),
                value_text(events->all[i].name));
    document_end_table(report->out);
    const char *note;
    for (size_t i = 0; (note = trace_info(report->trace, "note", i)); i++)
        if (strstr(note, " no counter of ") || strstr(note, " took turns with ") ||
            strstr(note, " was never counted"))
            document_line(report->out, TONE_WARNING, "%s", note);
}

enum grouping { BY_FUNCTION, BY_ZONE, BY_THREAD };

static void put_rows(struct report *report, const struct event_profile *profile, enum grouping by) {
    static const struct {
        const char *key, *title, *remark;
        struct column columns[2];
    } tables[] = {
        {"functions",
         "By function",
         "in itself",
         {{"function", "function", .widest = NAME_WIDTH},
          {"module", "module", STYLE_DETAIL, .widest = 40, .spare = 1}}},
        {"zones",
         "By zone",
         "the innermost one",
         {{.key = "name"}, {NULL, "zone", .widest = NAME_WIDTH}}},
        {"threads",
         "By thread",
         NULL,
         {{.key = "thread"}, {"name", "thread", .widest = NAME_WIDTH}}},
    };
    const struct tally_rows *rows = by == BY_FUNCTION ? &profile->functions
                                    : by == BY_ZONE   ? &profile->zones
                                                      : &profile->threads;
    size_t shown =
        rows_to_show(report, rows->count,
                     all_unless_text(report, by == BY_FUNCTION ? USUAL_FUNCTIONS : USUAL_ROWS));
    if (rows->count)
        document_heading(report->out, TONE_STRONG, tables[by].title,
                         tables[by].remark ? "%s" : NULL, tables[by].remark);
    begin_tallies(report, tables[by].key, &profile->events, tables[by].columns,
                  COUNT_OF(tables[by].columns));
    for (const struct tally_row *row = rows->items; row && row < rows->items + shown; row++)
        put_tally(report, &profile->events,
                  (struct tally_line){
                      &row->tally, by == BY_FUNCTION,
                      .last = {by == BY_THREAD ? value_integer(row->id) : value_text(row->name),
                               value_text(by == BY_FUNCTION ? module_name(report, row->id)
                                          : by == BY_THREAD ? text_of_thread(report, row->id)
                                          : row->name       ? row->name
                                                            : "(outside any zone)")}});
    document_end_table(report->out);
    put_rest(report, rows->count, shown);
}

// Of all threads of its process.
static struct tally tally_of_frame(struct report *report, const struct counted_events *events,
                                   const struct frame *frame) {
    struct trace_filter within = frame_filter(report->trace, frame, &report->filter);
    struct tally tally = events_tally(report->trace, events, &within);
    free((void *)within.threads);
    return tally;
}

static void put_series(struct report *report, const struct counted_events *events,
                       const struct frame_stat *stat) {
    struct frame all = frame_at(stat->series, stat->span.first),
                 last = frame_at(stat->series, stat->span.end - 1);
    all.dur_ns = last.start_ns + last.dur_ns - all.start_ns;
    struct tally tally = tally_of_frame(report, events, &all);
    put_tally(report, events,
              (struct tally_line){&tally,
                                  false,
                                  (int64_t)stat->durations.count,
                                  {value_integer(stat->durations.mean_ns), value_text(all.name),
                                   value_null(),
                                   value_text(text_of(report, "the mean of %s", all.name))}});
    size_t count = rows_to_show(report, stat->durations.count, SLOWEST_FRAMES);
    struct frame *slowest = frames_slowest(stat, &count);
    for (const struct frame *frame = slowest; frame < slowest + count; frame++) {
        tally = tally_of_frame(report, events, frame);
        put_tally(report, events,
                  (struct tally_line){&tally,
                                      .last = {value_integer(frame->dur_ns),
                                               value_text(frame->name), value_count(frame->number),
                                               value_text(text_of(report, "%s of %s",
                                                                  format_count(frame->number).text,
                                                                  frame->name))}});
    }
    free(slowest);
}

static void put_frames(struct report *report, const struct counted_events *events) {
    static const struct column columns[] = {{"dur_ns", "time", .style = STYLE_DURATION},
                                            {.key = "name"},
                                            {.key = "number"},
                                            {NULL, "frame", .widest = NAME_WIDTH}};
    struct frames *frames = frames_load(report->trace);
    struct frame_stats stats = frame_stats_compute(report->trace, frames, &report->filter);
    size_t count = events->count ? min_u64(stats.series.count, USUAL_ROWS) : 0;
    if (count)
        document_heading(report->out, TONE_STRONG, "By frame", "the mean, and the slowest");
    begin_tallies(report, "frames", events, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++)
        put_series(report, events, &stats.series.items[i]);
    document_end_table(report->out);
    frame_stats_free(&stats);
    frames_free(frames);
}

void report_counters(struct report *report) {
    struct event_profile profile = event_profile_compute(report->trace, &report->filter);
    if (!profile.events.count)
        document_line(report->out, TONE_PLAIN,
                      "This trace has no counts of events. Record with --counters.");
    put_events(report, &profile);
    put_rows(report, &profile, BY_FUNCTION);
    put_rows(report, &profile, BY_ZONE);
    put_frames(report, &profile.events);
    put_rows(report, &profile, BY_THREAD);
    event_profile_free(&profile);
    put_shortfalls(report);
}

// The rate of misses that grew the most, if any did.
static const char *text_of_misses(struct report *report, struct rates slow, struct rates median) {
    bool is_cache = !(slow.branch_misses - median.branch_misses >
                      5 * (slow.cache_misses - median.cache_misses)) &&
                    !isnan(slow.cache_misses);
    double own = is_cache ? slow.cache_misses : slow.branch_misses,
           usual = is_cache ? median.cache_misses : median.branch_misses;
    return own > NOTABLE_GROWTH * usual
               ? text_of(report, ", with %.1f %s misses in 1,000 against %.1f", own,
                         is_cache ? "cache" : "branch", usual)
               : "";
}

void put_work(struct report *report, const struct frame *slow, const struct frame *median) {
    struct counted_events events = counted_events_of(report->trace);
    size_t index = counted_event_named(&events, "instructions");
    if (index == NO_EVENT)
        return;
    struct tally own = tally_of_frame(report, &events, slow),
                 usual = tally_of_frame(report, &events, median);
    if (own.samples[index] < FEWEST_FRAME_SAMPLES || usual.samples[index] < FEWEST_FRAME_SAMPLES)
        return;
    struct rates rates = rates_of(&events, &own), usual_rates = rates_of(&events, &usual);
    double work = (double)own.counts[index] / (double)usual.counts[index],
           slowing = usual_rates.per_cycle / rates.per_cycle;
    bool is_more = work >= NOTABLE_GROWTH, is_slower = slowing >= NOTABLE_GROWTH;
    const char *verdict = is_more     ? (is_slower ? "more work, done more slowly" : "more work")
                          : is_slower ? "the same work, done more slowly"
                                      : "the same work";
    put_field(report, "work", value_text(verdict));
    put_field(report, "instructions", value_integer(own.counts[index]));
    put_field(report, "median_instructions", value_integer(usual.counts[index]));
    document_line(report->out, TONE_PLAIN, "%s: %.1f times the median's instructions%s%s", verdict,
                  work,
                  isnan(slowing) ? ""
                                 : text_of(report, ", at %.2f a cycle against %.2f",
                                           rates.per_cycle, usual_rates.per_cycle),
                  is_slower ? text_of_misses(report, rates, usual_rates) : "");
}
