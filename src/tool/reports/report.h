// What every report is given, and the pieces that several of them print.
#pragma once

#include "analysis/calls/call_stats.h"
#include "analysis/calls/frame_bounds.h"
#include "analysis/cpu/cpu_profile.h"
#include "analysis/frames/explanation.h"
#include "analysis/frames/frames.h"
#include "analysis/heap/suppressions.h"
#include "analysis/own_code.h"
#include "analysis/trees/call_paths.h"
#include "analysis/zones/zone_stats.h"
#include "base/interner.h"
#include "base/units.h"
#include "output/document.h"

// Names in text are cut here even off a terminal; JSON and CSV have them whole.
enum { NAME_WIDTH = 200, MOST_MADE_COLUMNS = 32 };

enum heap_order { HEAP_BY_PEAK, HEAP_BY_BYTES, HEAP_BY_COUNT };

// What a summary may lead with. A later one says more.
enum finding_rank {
    FOUND_NOTHING,
    FOUND_ZONE,
    FOUND_FUNCTION,
    FOUND_BLOCKING,
    FOUND_OWN_COST,
    FOUND_COMMANDS,
    FOUND_HEAP,
    FOUND_RESIDENT,
    FOUND_LEAK,
    FOUND_SLOW_FRAME,
    FOUND_DEADLOCK,
    FOUND_CRASH
};

// The next step is `weft COMMAND FILE OPTION NAME`, of which the last two may be NULL.
struct finding {
    enum finding_rank rank;
    const char *command, *option, *name; // the name is the trace's
    char *text;
};

struct report {
    struct trace *trace;
    const char *path;
    struct trace_filter filter;
    struct document *out;
    size_t top; // 0 if the user did not say
    enum zone_order order;
    bool wants_tree;
    enum tree_direction tree;
    double least_share;         // of a row of the tree
    size_t depth;               // of trees and stacks; 0 if the user did not say
    enum heap_order heap_order; // of the tree
    uint32_t pool;              // 0 if the user did not say
    struct suppressions suppressions;
    bool keeps_keys;        // see sampled_key()
    struct finding finding; // the best so far
    ARRAY(char *) texts;
    struct interner keys;
    struct column columns[MOST_MADE_COLUMNS]; // of a table whose columns depend on the trace
};

void report_summary(struct report *report);
void report_zones(struct report *report);
void report_frames(struct report *report);
void report_cpu(struct report *report);
void report_lines(struct report *report);
void report_counters(struct report *report);
void report_waits(struct report *report);
void report_locks(struct report *report);
void report_io(struct report *report);
void report_processes(struct report *report);
void report_fibers(struct report *report);
void report_spans(struct report *report);
void report_flows(struct report *report);
void report_heap(struct report *report);
void report_memory(struct report *report);
void report_leaks(struct report *report);
void report_calls(struct report *report);
void report_gpu(struct report *report);

// How many of `count` rows to show: what --top says, or else `usual`.
size_t rows_to_show(const struct report *report, size_t count, size_t usual);
// `usual` for people, and no limit for programs.
size_t all_unless_text(const struct report *report, size_t usual);
// Tells how many rows were left out, if any.
void put_rest(struct report *report, size_t count, size_t shown);
// Tells that the filters left nothing of `what`, or if there are none, gives the advice.
void put_nothing(struct report *report, const char *what, const char *advice);

#define BEGIN_TABLE(report, key, columns)                                                          \
    document_begin_table((report)->out, key, columns, COUNT_OF(columns))
#define PUT_ROW(report, ...) put_row(report, (const struct value[]){__VA_ARGS__})
void put_row(struct report *report, const struct value *values);
void put_field(struct report *report, const char *key, struct value value);

// For the weights of samples. If those count an event, durations become counts, and keys that end
// in _ns end in _count, unless the viewer is asking.
#define BEGIN_SAMPLED_TABLE(report, key, columns)                                                  \
    begin_sampled_table(report, key, columns, COUNT_OF(columns))
void begin_sampled_table(struct report *report, const char *key, const struct column *columns,
                         size_t count);
const char *sampled_key(struct report *report, const char *key);
void put_sample_unit(struct report *report);

// The texts of these last until the next row is put.
const char *text_of(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);
// As format_counted().
const char *text_of_count(struct report *report, uint64_t count, const char *noun);
// "1.25 ms" or "1,200 page-faults".
const char *text_of_sampled(struct report *report, int64_t weight);
// "worker (1234)", with its tid.
const char *text_of_thread(struct report *report, uint32_t id);
// " on HOST" in a merge of several, and else "".
const char *text_of_host(struct report *report, uint32_t thread);
// "parse.c:12", or NULL without a file.
const char *text_of_source(struct report *report, const char *file, uint32_t line);
// "fsync < save < main": `callee`, if not NULL, and the stack up to main. NULL if there is neither.
const char *text_of_callers(struct report *report, const char *callee, uint32_t stack);
const char *text_of_walk(struct report *report, const char *callee, struct cut_walk cut);
// A copy of such a text, which outlasts the row, and the stack that it was made of.
struct row_text {
    char *text;
    uint32_t stack;
};
struct row_text row_text_of(const char *text, uint32_t stack);
void row_texts_free(struct row_text *rows, size_t count);
// That of one row, with where its stack differs from those of the rows that would look the same.
const char *text_told_apart(struct report *report, const struct row_text *rows, size_t count,
                            size_t index);
// Printable, and no wider than `columns`, with an ellipsis where it was cut.
const char *text_cut_to(struct report *report, const char *text, size_t columns);
// A bar for each level, of which `top` is the highest possible.
const char *text_of_levels(struct report *report, const int64_t *levels, size_t count, int64_t top);
// The trace's path as one word of a shell command.
const char *text_of_path(struct report *report);
// Without the program's folder, which would often leave no room for its name.
const char *short_command(const struct trace_process *process);
// If it is long, as a compiler's is: the program, and the files that it was given.
const char *text_of_brief_command(struct report *report, const struct trace_process *process);
// "Record with --waits PURPOSE.", with what else that takes on the trace's system.
const char *text_of_advice_on_waits(struct report *report, const char *purpose);
// The command that records the same again, with its waits.
const char *text_of_recording_waits(struct report *report);
// What follows the last slash of a module's path; NULL if the module is unknown.
const char *module_name(const struct report *report, uint32_t module);
// Both end the life of those texts. The first keeps the room for more.
void forget_texts(struct report *report);
void release_texts(struct report *report);

// The parts of one report that another prints too.
void put_zone_table(struct report *report, const struct zone_stats *stats, size_t usual_rows);
void put_frame_table(struct report *report, const struct frame_stats *stats, size_t usual_rows);
void put_cpu_heading(struct report *report, const struct cpu_profile *profile);
void put_function_table(struct report *report, const struct cpu_profile *profile,
                        size_t usual_rows);
// `count_key` says what the tree's costs count.
void put_call_tree(struct report *report, const struct call_tree *tree, enum column_style style,
                   const char *count_key);

// A stretch of time by what its thread did. All are null if the trace has no context switches.
struct time_split {
    struct value running, preempted, blocked;
};
struct time_split time_split_of(const struct report *report, int64_t total_ns, struct off_cpu off);
// The columns of those three values.
// clang-format off
#define TIME_SPLIT_COLUMNS(spareness)                                                              \
    {"running_ns", "running", STYLE_DURATION, .hide_if_blank = true, .spare = (spareness) + 1},    \
    {"preempted_ns", "preempted", STYLE_DURATION, true, true, .spare = (spareness) + 1},           \
    {"blocked_ns", "blocked", STYLE_DURATION, true, true, .spare = (spareness)}
// clang-format on

// Where the filter's threads were blocked the longest, and who woke them, if that is known.
struct blocking_call;
struct wait_causes;
const char *text_of_blocking_call(struct report *report, const struct blocking_call *call);
void put_wait_causes(struct report *report, const char *key, const struct wait_causes *causes,
                     int64_t all_ns);
struct lock_wait;
// The lock's name, or else its address.
const char *text_of_lock(struct report *report, const struct lock_wait *wait);
void put_deadlocks(struct report *report);
struct hangs;
// The deadlocks, and the threads that still wait if that is news. False if those are left to do.
bool put_hangs(struct report *report, const struct hangs *hangs);
void put_still_waiting(struct report *report, const struct hangs *hangs);
// True if threads were blocked on a lock.
bool put_waits_summary(struct report *report);
void put_longest_block(struct report *report, const struct trace_filter *filter);

// Each part of the summary offers what it found, and the best goes ahead of them all.
void offer_finding(struct report *report, struct finding finding, const char *format, ...)
    PRINTF_LIKE(3, 4);
void put_finding(struct report *report);

// The summary's lines on those. False if there are none.
bool put_heap_summary(struct report *report);
bool put_memory_summary(struct report *report);
bool put_calls_summary(struct report *report, const struct call_stats *stats);
// Of the first `count` series.
void put_pacing(struct report *report, const struct frame_stats *stats, size_t count,
                const struct frame_bounds *bounds);
void put_frame_bound(struct report *report, const struct frame_bounds *bounds,
                     const struct frame *frame);
void put_software_warning(struct report *report);
// Whether the slow one did more work than the median one, or did the same more slowly.
void put_work(struct report *report, const struct frame *slow, const struct frame *median);
// What accounts for the difference between a slow frame and the median one.
void put_explanation(struct report *report, const struct stretch *slow,
                     const struct stretch *median);

// Another tool's file is read through a temporary trace, whose size means nothing to the user. 0
// for any other.
uint64_t size_of_imported_file(const struct trace *trace, const char *path);
void put_origin(struct report *report);
// How the processes ended, and what those that ended badly were doing.
// Also gives the statistics of the calls, which it reads anyway.
void put_endings(struct report *report, struct call_stats *calls);
// The stalls and the losses, of which every report warns.
void put_shortfalls(struct report *report);
