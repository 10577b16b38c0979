#include "linking/survey.h"

#include "base/memory.h"
#include "patterns/glob.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

void survey_add_gap(struct survey *survey, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = string_vformat(format, arguments);
    va_end(arguments);
    interner_keep(&survey->gaps, line);
    free(line);
}

void survey_load(struct survey *survey, struct file_list *loaded, const char *path) {
    if (glob_list_matches("libweft-*.so", basename(path)))
        return;
    struct error error;
    const struct linked_file *file = linked_files_open(&survey->files, path, &error);
    if (file)
        file_list_add(loaded, file);
    else
        survey_add_gap(survey, "%s", error.message);
}

static int find_interpreter(struct dl_phdr_info *info, size_t size, void *path) {
    (void)size;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_INTERP)
            *(char **)path = (char *)(info->dlpi_addr + segment->p_vaddr);
    return 1;
}

// weft's own loader, since the one that a file names could be any program. NULL on failure.
static FILE *start_loader(const char *path, pid_t *pid) {
    char *argv[] = {"ld.so", (char *)path, NULL};
    dl_iterate_phdr(find_interpreter, &argv[0]);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    ARRAY(char *) variables = {0};
    ARRAY_PUSH(&variables, "LD_TRACE_LOADED_OBJECTS=1");
    for (char **variable = environ; *variable; variable++)
        ARRAY_PUSH(&variables, *variable);
    ARRAY_PUSH(&variables, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int failure = posix_spawn(pid, argv[0], &actions, NULL, argv, variables.items);
    posix_spawn_file_actions_destroy(&actions);
    ARRAY_FREE(&variables);
    close(ends[1]);
    if (!failure)
        return fdopen(ends[0], "r");
    close(ends[0]);
    errno = failure;
    return NULL;
}

// "NAME => PATH (ADDRESS)", "PATH (ADDRESS)" or "NAME => not found"
static void take_line(struct survey *survey, struct file_list *loaded, char *line) {
    line += strspn(line, "\t");
    char *arrow = strstr(line, " => "), *path = arrow ? arrow + strlen(" => ") : line;
    char *address = strstr(path, " (0x");
    if (address) {
        *address = '\0';
        if (strchr(path, '/'))
            survey_load(survey, loaded, path);
    } else if (arrow) {
        survey_add_gap(survey, "the loader does not find %.*s", (int)(arrow - line), line);
    }
}

static bool list_libraries(struct survey *survey, struct file_list *loaded, struct error *error) {
    const char *path = loaded->items[0]->path;
    pid_t pid;
    FILE *listing = start_loader(path, &pid);
    if (!listing)
        return error_set_errno(error, "cannot start the dynamic loader");
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, listing) > 0;)
        take_line(survey, loaded, line);
    free(line);
    fclose(listing);
    int status = 0;
    waitpid(pid, &status, 0);
    return !status || error_set(error, "the dynamic loader refuses %s", path);
}

bool survey_add_file(struct survey *survey, const char *path, struct error *error) {
    // $ORIGIN is the folder of the file itself, not that of a link to it.
    char *real_path = realpath(path, NULL);
    const struct linked_file *file =
        linked_files_open(&survey->files, real_path ? real_path : path, error);
    free(real_path);
    if (!file)
        return false;
    struct file_list loaded = {0};
    ARRAY_PUSH(&loaded, file);
    bool is_listed = !file->needed.count || list_libraries(survey, &loaded, error);
    if (is_listed)
        clashes_add_process(&survey->clashes, &loaded);
    ARRAY_FREE(&loaded);
    return is_listed;
}

void survey_free(struct survey *survey) {
    clashes_free(&survey->clashes);
    linked_files_free(&survey->files);
    interner_free(&survey->gaps);
}
