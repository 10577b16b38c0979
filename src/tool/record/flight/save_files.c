#include "record/flight/save_files.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/paths.h"
#include "record/restoration.h"
#include "trace/reader.h"
#include "trace/replacement.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

enum { MOST_HELD = 16 }; // each keeps its room on the disk when it is deleted

struct paths {
    char **items;
    size_t count, capacity;
};

// "trace.weft" is followed by "trace.2.weft".
static char *path_of_save(const char *first, unsigned number) {
    return number == 1 ? string_copy(first) : path_numbered(first, '.', number);
}

// A file of the user's may have such a name too.
static bool is_save_number(const char *path, unsigned number) {
    struct error ignored;
    struct trace *trace = occupant_of(path) == OCCUPANT_TRACE ? trace_open(path, &ignored) : NULL;
    if (!trace)
        return false;
    const char *own = trace_info(trace, SAVE_NUMBER_KEY, 0);
    bool is_it = own && strtoul(own, NULL, 10) == number;
    trace_close(trace);
    return is_it;
}

static struct paths find_earlier_saves(const char *first) {
    struct paths saves = {0};
    if (is_save_number(first, 1))
        ARRAY_PUSH(&saves, string_copy(first));
    const char *name = basename(first);
    size_t stem = (size_t)(path_ending(first) - name);
    char *folder_path = path_beside(first, ".");
    DIR *folder = opendir(folder_path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, stem) != 0 || entry->d_name[stem] != '.')
            continue;
        unsigned number = (unsigned)strtoul(entry->d_name + stem + 1, NULL, 10);
        char *path = path_of_save(first, number);
        if (number > 1 && strcmp(basename(path), entry->d_name) == 0 &&
            is_save_number(path, number))
            ARRAY_PUSH(&saves, path);
        else
            free(path);
    }
    if (folder)
        closedir(folder);
    free(folder_path);
    return saves;
}

static uint64_t highest_number_in(const char *folder_path) {
    uint64_t highest = 0;
    DIR *folder = opendir(folder_path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        highest = max_u64(highest, (uint32_t)strtoul(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
    return highest;
}

// FILE.earlier/N, where N counts up. NULL on failure.
static char *create_folder_for_earlier(const char *first, struct error *error) {
    char *parent = string_format("%s.earlier", first), *folder = NULL;
    folder_create(parent);
    bool is_made = false;
    for (uint64_t number = highest_number_in(parent) + 1; !folder || (!is_made && errno == EEXIST);
         number++) {
        free(folder);
        is_made =
            folder_create(folder = string_format("%s/%llu", parent, (unsigned long long)number));
    }
    if (!is_made) {
        error_set_errno(error, "cannot make the folder %s", folder);
        free(folder);
    }
    free(parent);
    return is_made ? folder : NULL;
}

static bool move_into(const char *folder, const struct paths *saves, struct error *error) {
    bool is_moved = true;
    ARRAY_EACH (save, saves) {
        char *to = string_format("%s/%s", folder, basename(*save));
        if (!file_rename(*save, to))
            is_moved = error_set_errno(error, "cannot move %s", *save);
        free(to);
    }
    return is_moved;
}

// Beside this recording's files they would pass for its own. What cannot be moved keeps its name.
static void move_earlier_saves(const struct save_files *files) {
    struct paths saves = find_earlier_saves(files->first);
    struct error error;
    char *folder = saves.count ? create_folder_for_earlier(files->first, &error) : NULL;
    if (folder && move_into(folder, &saves, &error))
        files->tell(files->context,
                    string_format("moved %zu file%s of an earlier recording to %s", saves.count,
                                  saves.count == 1 ? "" : "s", folder));
    else if (saves.count)
        files->tell(files->context,
                    string_format("an earlier recording's files stay: %s", error.message));
    free(folder);
    ARRAY_EACH (save, &saves)
        free(*save);
    ARRAY_FREE(&saves);
}

bool save_files_start(struct save_files *files, const char *path, struct error *error) {
    struct new_file file;
    if (path_is_dash(path) || path_is_stream(path))
        return error_set(error, "the flight recorder writes regular files, and %s is none", path);
    if ((!is_save_number(path, 1) && !trace_may_replace(path, error)) ||
        !new_file_open(&file, path, error))
        return false;
    files->given = path;
    files->first = string_copy(file.path);
    fclose(file.stream);
    new_file_close(&file);
    return true;
}

// A number whose name is another file's is left out.
bool save_files_open(struct save_files *files, struct new_file *file, unsigned *number,
                     struct error *error) {
    char *path;
    for (*number = files->number + 1;
         path_is_taken(path = path_of_save(files->first, *number)) && *number > 1; ++*number)
        free(path);
    char *shown = path_of_save(files->given, *number);
    path_create_folders(path);
    bool is_open = new_file_create(file, path, shown, error);
    free(shown);
    free(path);
    return is_open;
}

static void release(const struct held_save *save) {
    if (save->descriptor >= 0)
        close(save->descriptor);
    free(save->path);
}

static void set_last(struct save_files *files, const char *path) {
    free(files->last);
    files->last = path_as_given(path, files->given);
}

bool save_files_keep(struct save_files *files, struct new_file *file, unsigned number,
                     struct error *error) {
    struct error ignored;
    if (!new_file_sync_if_replacing(file, error))
        return false;
    if (number == 1)
        move_earlier_saves(files);
    bool takes_over = number == 1 && !is_save_number(file->path, 1) &&
                      trace_may_replace(file->path, &ignored) &&
                      new_file_sync_previous(file, &ignored);
    if (!(takes_over && new_file_name(file, CLASH_KEEPS_OLD, &ignored)) &&
        !new_file_name(file, CLASH_YIELDS, error))
        return false;
    files->number = number;
    set_last(files, file->path);
    if (files->held.count == MOST_HELD) {
        release(files->held.items);
        ARRAY_REMOVE_FIRST(&files->held, 1);
    }
    ARRAY_PUSH(&files->held,
               (struct held_save){file_open_to_read(file->path), string_copy(file->path)});
    return true;
}

// One that was moved is safe, and may be a later recording's doing.
bool save_files_restore(struct save_files *files, struct error *error) {
    bool is_whole = true;
    ARRAY_EACH (save, &files->held) {
        if (save->descriptor < 0)
            continue;
        char *copy = NULL;
        if (file_is_deleted(save->descriptor))
            is_whole &= (copy = trace_restore(save->descriptor, save->path, error)) != NULL;
        else if (file_close_and_undelete(save->descriptor, save->path))
            copy = string_copy(save->path);
        save->descriptor = -1;
        if (copy && save == ARRAY_LAST(&files->held))
            set_last(files, copy);
        if (copy)
            files->tell(
                files->context,
                string_format("a save was removed while recording, and is written again to %s",
                              copy));
        free(copy);
    }
    return is_whole;
}

void save_files_free(struct save_files *files) {
    ARRAY_EACH (save, &files->held)
        release(save);
    ARRAY_FREE(&files->held);
    free(files->first);
    free(files->last);
}
