// The flight recorder: keeps the newest events in memory, and saves them when there is cause. In a
// continuous recording the only cause is the end of a period.
#pragma once

#include "base/array.h"
#include "trace/writer.h"

struct flight;
struct naming;

struct trigger {
    char *name;
    int64_t limit_ns;
};

struct flight_options {
    uint64_t bytes; // 0 for an ordinary recording
    bool saves_at_end;
    ARRAY(struct trigger) triggers;
    int64_t around_ns;
    size_t most_saves; // for causes in the program
    int64_t every_ns;  // 0 unless it is continuous; a period also ends when it has `bytes`
    int64_t keep_ns;   // these two are 0 for no limit
    uint64_t keep_bytes;
};

// Adds 'NAME>33ms'.
bool flight_options_add_trigger(struct flight_options *options, const char *text,
                                struct error *error);
void flight_options_free(struct flight_options *options);

// `writer` has no file. `wall_ns` is the time of day at time 0. NULL if `path` cannot be written.
struct flight *flight_create(const struct flight_options *options, const char *path,
                             int64_t wall_ns, struct trace_writer *writer, struct error *error);

// These are safe from any thread.
void flight_save_for_user(struct flight *flight, int64_t time_ns);
void flight_save_for_program(struct flight *flight, int64_t time_ns, const char *text);
uint64_t flight_size(const struct flight *flight);
// How much text of run-time names is worth remembering beside a ring of this size.
uint64_t flight_name_bytes(const struct flight *flight);
// The next line for the user, or NULL. Release with free().
char *flight_take_notice(struct flight *flight);

// The drain's part. In a turn, all events before `read_ns` have been flushed to the writer.
bool flight_wants_turn(struct flight *flight, int64_t read_ns);
// True if a save is due: flight_snapshot() is then to follow.
bool flight_begin_turn(struct flight *flight, int64_t read_ns, int64_t now_ns);
// `unfinished` is as for ring_snapshot().
void flight_snapshot(struct flight *flight, struct trace_writer *unfinished, struct naming *naming,
                     int64_t now_ns);
void flight_end_turn(struct flight *flight, struct naming *naming, int64_t now_ns);

// Once the writer has everything: makes the last saves, and waits for all. False if any failed.
bool flight_finish(struct flight *flight, int64_t end_ns, bool has_crashed, struct error *error);
// The file that was saved last, or NULL. Release with free().
char *flight_last_path(struct flight *flight);
void flight_destroy(struct flight *flight);
