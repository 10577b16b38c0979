// Files and folders, where systems differ. Each system's folder provides these. What fails sets
// errno.
//
// Traces hold command lines and paths, so all that is created here is *private*: for its owner
// alone, who under sudo is the user that ran sudo.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// These give a descriptor that children do not inherit, or -1. The file can be renamed and deleted
// while it is open.
int file_create(const char *path); // fails if the name is taken
// In the folder of `path`. Not every file system has such files.
int file_create_unnamed(const char *path);
// Makes it private. Fails unless it is an empty regular file of this user's.
int file_open_empty(const char *path);
int file_open_to_read(const char *path);
int file_open_stream(const char *path);
int file_duplicate(int descriptor);

// As fopen() for reading, but with the same two promises.
FILE *file_read_as_stream(const char *path);

struct file_facts {
    uint64_t device, number; // together they tell it from all others
    uint64_t size;
    int64_t modified_ns; // since 1970
    bool is_regular, is_folder;
};

bool file_describe(int descriptor, struct file_facts *facts);
bool path_describe(const char *path, struct file_facts *facts);

// Names an unnamed file. Fails if the name is taken.
bool file_link(int descriptor, const char *path);
bool file_rename(const char *from, const char *to); // replaces `to`
bool file_sync(int descriptor);
// Gives it the owner and the permissions of the file at `path`, as far as this user may.
void file_copy_access(int descriptor, const char *path);
// Until the descriptor is closed, path_is_being_written() says so.
void file_mark_as_being_written(int descriptor);
bool file_has_name(int descriptor, const char *path);
bool file_is_deleted(int descriptor);
// Closes the file at `path`. True if that carried out a deletion that was pending, and it is
// undone.
bool file_close_and_undelete(int descriptor, const char *path);

bool folder_create(const char *path);

// Even by a link that leads nowhere.
bool path_is_taken(const char *path);
// Whether it exists and is no regular file: a pipe or a device is written in place.
bool path_is_stream(const char *path);
bool path_is_being_written(const char *path);
bool path_sync(const char *path);
// Absolute, and with links followed, whether or not the file exists. Release with free().
char *path_resolve(const char *path);
// The same with forward slashes, but NULL unless it exists on this machine.
char *path_find_real(const char *path);
// A file's name as a compiler on this system may have written it.
bool path_is_absolute(const char *path);
