// A thread that writes a file, so that a disk which stands still for a while holds up no other.
// Safe to call from any thread until write_behind_finish(), which frees it. The file is borrowed.
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct write_behind;

// NULL if the thread cannot be started.
struct write_behind *write_behind_start(FILE *file);
// Copies the bytes. It waits only if many megabytes are queued already.
void write_behind_put(struct write_behind *behind, const void *data, size_t size);
// Has what is queued written now, though it is little. It does not wait for that.
void write_behind_hurry(struct write_behind *behind);
// The error number of the write that failed, or 0. All later bytes are dropped.
int write_behind_failure(struct write_behind *behind);
// Writes the rest, and returns what write_behind_failure() would. The file stays open.
int write_behind_finish(struct write_behind *behind);
