#include "symbols/debuginfod.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <unistd.h>

#define FUNCTIONS(NAME)                                                                            \
    NAME(begin)                                                                                    \
    NAME(end)                                                                                      \
    NAME(find_debuginfo)                                                                           \
    NAME(find_source) NAME(set_progressfn) NAME(set_user_data) NAME(get_user_data)

#define POINTER(name) __typeof__(debuginfod_##name) *(name);
static struct { FUNCTIONS(POINTER) } library;
static bool is_loaded;

struct fetched {
    struct build_id id;
    char *path;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(struct fetched) fetched;

static void load(void) {
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!urls || !urls[strspn(urls, " ")])
        return;
    void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
    is_loaded = handle;
#define LOOK_UP(name) is_loaded = is_loaded && (library.name = dlsym(handle, "debuginfod_" #name));
    FUNCTIONS(LOOK_UP)
    if (!is_loaded)
        text_say("DEBUGINFOD_URLS is ignored: %s", dlerror());
}

bool debuginfod_is_wanted(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}

// Without a total the library counts its own rounds, and not bytes.
static int watch(debuginfod_client *client, long bytes, long total) {
    const struct fetch_watcher *watcher = library.get_user_data(client);
    return !watcher->goes_on(watcher->context, total > 0 ? (uint64_t)bytes : 0,
                             total > 0 ? (uint64_t)total : 0);
}

// A build id may come from a stranger's trace, and becomes part of a URL and of a path.
static char *fetch(const struct build_id *id, const char *source, struct fetch_watcher watcher) {
    if (!id->text[0] || id->text[strspn(id->text, "0123456789abcdef")] || !debuginfod_is_wanted())
        return NULL;
    debuginfod_client *client = library.begin();
    if (!client)
        return NULL;
    library.set_user_data(client, &watcher);
    library.set_progressfn(client, watch);
    const unsigned char *digits = (const unsigned char *)id->text;
    char *path = NULL;
    int fd = source ? library.find_source(client, digits, 0, source, &path)
                    : library.find_debuginfo(client, digits, 0, &path);
    library.end(client);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

static char *fetch_and_remember(const struct build_id *id, struct fetch_watcher watcher) {
    char *path = fetch(id, NULL, watcher);
    pthread_mutex_lock(&lock);
    if (path)
        ARRAY_PUSH(&fetched, (struct fetched){*id, string_copy(path)});
    pthread_mutex_unlock(&lock);
    return path;
}

// The section has the other file's name, and then its build id.
static struct build_id shared_part_of(const char *path) {
    struct elf_file *file = elf_file_open(path);
    Elf *elf = file ? elf_file_begin(file) : NULL;
    GElf_Shdr header;
    Elf_Scn *section = elf ? elf_section_named(elf, ".gnu_debugaltlink", &header) : NULL;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    size_t skipped = data && data->d_buf ? strnlen(data->d_buf, data->d_size) + 1 : SIZE_MAX;
    struct build_id id = {""};
    if (data && skipped < data->d_size)
        id = build_id_of((const uint8_t *)data->d_buf + skipped, data->d_size - skipped);
    elf_end(elf);
    elf_file_close(file);
    return id;
}

char *debuginfod_fetch_debug_file(const struct build_id *id, struct fetch_watcher watcher) {
    char *path = fetch_and_remember(id, watcher);
    struct build_id shared = path ? shared_part_of(path) : (struct build_id){""};
    free(fetch_and_remember(&shared, watcher));
    return path;
}

char *debuginfod_fetch_source(const struct build_id *id, const char *path,
                              struct fetch_watcher watcher) {
    return fetch(id, path, watcher);
}

char *debuginfod_known_file(const struct build_id *id) {
    char *path = NULL;
    pthread_mutex_lock(&lock);
    ARRAY_EACH (file, &fetched)
        if (!path && strcmp(file->id.text, id->text) == 0)
            path = string_copy(file->path);
    pthread_mutex_unlock(&lock);
    return path;
}
