// The folder into which a continuous recording writes, and from which it removes old periods. The
// saver owns it, and uses it on one thread at a time.
#pragma once

#include "base/new_file.h"
#include "record/flight/flight.h"

struct period_folder;

// Makes it if need be. NULL if it cannot be written, or another recording writes to it.
struct period_folder *period_folder_open(const char *path, const struct flight_options *options,
                                         struct error *error);
// `start_ns` counts from 1970.
bool period_folder_create(struct period_folder *folder, int64_t start_ns, struct new_file *file,
                          struct error *error);
// Names the file, and then removes the periods that are too old or too many.
bool period_folder_keep(struct period_folder *folder, struct new_file *file, int64_t start_ns,
                        int64_t dur_ns, struct error *error);
void period_folder_close(struct period_folder *folder);
