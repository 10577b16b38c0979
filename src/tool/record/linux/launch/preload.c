#include "record/linux/launch/preload.h"

#include "base/array.h"
#include "base/memory.h"
#include "os/linux/invitation.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

char *preload_installed_folder(struct error *error) {
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        error_set_errno(error, "cannot find where weft is installed: /proc/self/exe");
        return NULL;
    }
    for (int i = 0; i < 2 && strrchr(program, '/'); i++)
        *strrchr(program, '/') = '\0';
    char *folder = string_format("%s/lib/weft", program);
    char *core = string_format("%s/libweft-core.so", folder);
    if (access(core, R_OK) != 0) {
        error_set_errno(error, "the installation is incomplete: %s", core);
        free(folder);
        folder = NULL;
    }
    free(core);
    free(program);
    return folder;
}

static bool is_open_to_all(const char *folder) {
    char *path = string_copy(folder);
    struct stat status;
    for (char *slash;
         (slash = strrchr(path, '/')) && stat(path, &status) == 0 && status.st_mode & S_IXOTH;)
        *slash = '\0';
    bool is_open = !*path;
    free(path);
    return is_open;
}

static bool can_be_spelled(const char *folder) {
    return !strpbrk(folder, " :$");
}

static bool copy_file(const char *from, const char *to) {
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = -1;
    while (source >= 0 && target >= 0 && (sent = sendfile(target, source, NULL, 1 << 30)) > 0) {
    }
    bool is_copied = sent == 0 && fchmod(target, 0755) == 0;
    close(source);
    close(target);
    return is_copied;
}

static bool copy_entry(const char *from, const char *to) {
    char link[256] = {0};
    if (from[strlen(from) - 1] == '/')
        return mkdir(to, 0700) == 0 && chmod(to, 0755) == 0;
    return readlink(from, link, sizeof link - 1) > 0 ? symlink(link, to) == 0 : copy_file(from, to);
}

// Three levels. Folders end in a slash, and come before what is in them.
static glob_t list_tree(const char *folder) {
    ARRAY(char) pattern = {0};
    for (; *folder; folder++) {
        if (strchr("*?[\\", *folder))
            ARRAY_PUSH(&pattern, '\\');
        ARRAY_PUSH(&pattern, *folder);
    }
    glob_t found = {0};
    for (int level = 0; level < 3; level++) {
        char *text =
            string_format("%.*s%.*s", (int)pattern.count, pattern.items, 2 * level + 2, "/*/*/*");
        glob(text, GLOB_MARK | (level ? GLOB_APPEND : 0), NULL, &found);
        free(text);
    }
    ARRAY_FREE(&pattern);
    return found;
}

static void remove_tree(const char *folder) {
    glob_t found = list_tree(folder);
    for (size_t i = found.gl_pathc; i--;)
        remove(found.gl_pathv[i]);
    globfree(&found);
    rmdir(folder);
}

static char *copy_tree(const char *folder, const char *into) {
    struct statvfs volume;
    char *copy = string_format("%s/weft-XXXXXX", into);
    if (statvfs(into, &volume) != 0 || volume.f_flag & ST_NOEXEC || !mkdtemp(copy)) {
        free(copy);
        return NULL;
    }
    glob_t found = list_tree(folder);
    bool is_copied = chmod(copy, 0755) == 0;
    for (size_t i = 0; is_copied && i < found.gl_pathc; i++) {
        char *to = string_format("%s%s", copy, found.gl_pathv[i] + strlen(folder));
        is_copied = copy_entry(found.gl_pathv[i], to);
        free(to);
    }
    globfree(&found);
    if (is_copied)
        return copy;
    remove_tree(copy);
    free(copy);
    return NULL;
}

bool preload_find(struct preload *preload, struct error *error) {
    *preload = (struct preload){.folder = preload_installed_folder(error)};
    if (!preload->folder)
        return false;
    if (can_be_spelled(preload->folder) && (geteuid() != 0 || is_open_to_all(preload->folder)))
        return true;
    static const char *const places[] = {"/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *copy = copy_tree(preload->folder, places[i]);
        if (copy) {
            free(preload->folder);
            *preload = (struct preload){copy, true};
            return true;
        }
    }
    return can_be_spelled(preload->folder) ||
           error_set(error, "LD_PRELOAD cannot name %s, and /tmp cannot hold a copy",
                     preload->folder);
}

char *preload_entry(const struct preload *preload, const char *const *names) {
    char *entry = string_copy("LD_PRELOAD=");
    for (; *names; names++) {
        char *longer = string_format("%s%s" INVITATION_LIBRARY "%s.so%s", entry, preload->folder,
                                     *names, names[1] ? ":" : "");
        free(entry);
        entry = longer;
    }
    // An outer recording's libraries make way: a process takes part in one recording.
    char *users = string_copy(getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : ""), *rest = users;
    for (char *library; (library = strsep(&rest, ": "));) {
        if (!*library || strstr(library, INVITATION_LIBRARY))
            continue;
        char *longer = string_format("%s:%s", entry, library);
        free(entry);
        entry = longer;
    }
    free(users);
    return entry;
}

void preload_release(struct preload *preload, bool is_still_needed) {
    if (preload->is_copy && !is_still_needed)
        remove_tree(preload->folder);
    free(preload->folder);
}

// The loader looks there for layers that are on by themselves. Those come before any that the
// program or the user asks for, so that a validation layer sees weft's commands too.
char *preload_vulkan_entry(const struct preload *preload) {
    const char *users = getenv("XDG_CONFIG_DIRS");
    return string_format("XDG_CONFIG_DIRS=%s:%s", users && *users ? users : "/etc/xdg",
                         preload->folder);
}
