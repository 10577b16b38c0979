// Writes snapshots to files on a thread of its own, while the recording goes on.
#pragma once

#include "record/flight/causes.h"

struct saver;

struct save {
    struct cause cause;
    int64_t from_ns, to_ns;
    struct snapshot *snapshot;
    uint64_t names_wanted; // how many requests the naming must have served for its symbols
};

// The first file is `path`, and later ones are numbered; or that is the folder of the periods. NULL
// if it cannot be written.
struct saver *saver_start(const char *path, const struct flight_options *options, int64_t wall_ns,
                          struct error *error);
// Takes over the cause and the completed snapshot.
void saver_add(struct saver *saver, const struct save *save);
// How many saves it has been given and not finished.
size_t saver_backlog(struct saver *saver);
// Writes them all, on this thread from now on, and again those that were deleted. False if any has
// failed.
bool saver_finish(struct saver *saver, struct error *error);

// Adds a line for the user, and takes it over.
void saver_tell(struct saver *saver, char *line);
// Both give NULL if there is none. Release with free().
char *saver_take_notice(struct saver *saver);
char *saver_last_path(struct saver *saver);
void saver_destroy(struct saver *saver);
