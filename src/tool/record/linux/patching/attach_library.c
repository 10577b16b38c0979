#include "record/linux/patching/attach_library.h"

#include "arch/trampolines.h"
#include "base/memory.h"
#include "record/linux/attach/target.h"
#include "record/linux/launch/preload.h"
#include "record/linux/procfs.h"
#include "record/stacks/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#define NAME_START "libweft-attach-"
#define PATH_START "/memfd:" NAME_START

// Read once, since an upgrade may replace the file.
static struct {
    struct elf_file *file; // NULL if the installation is incomplete
    void *bytes;
    uint64_t hash, patching;
    char name[64];
    struct error error;
} library;

static uint64_t find_patching(const struct elf_file *file) {
    Elf *elf = elf_file_begin(file);
    GElf_Shdr header;
    GElf_Sym symbol;
    uint64_t address = 0;
    Elf_Data *symbols = elf ? elf_section_of_type(elf, SHT_DYNSYM, &header) : NULL;
    for (int i = 1; !address && symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        address = name && strcmp(name, WIRE_PATCHING_SYMBOL) == 0 ? symbol.st_value : 0;
    }
    elf_end(elf);
    return address;
}

static void read_library(void) {
    char *folder = preload_installed_folder(&library.error);
    if (!folder)
        return;
    char *path = string_format("%s/libweft-attach.so", folder);
    struct elf_file *file = elf_file_open(path);
    if (file && (library.patching = find_patching(file)) &&
        (library.bytes = elf_file_read(file, 0, file->size))) {
        library.file = file;
        library.hash = XXH3_64bits(library.bytes, file->size);
        snprintf(library.name, sizeof library.name, NAME_START "%016" PRIx64 ".so", library.hash);
    } else {
        error_set(&library.error, "the installation is incomplete: %s", path);
        elf_file_close(file);
    }
    free(path);
    free(folder);
}

static bool has_library(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_library);
    return library.file;
}

bool attach_library_is_any(const char *path) {
    return strncmp(path, PATH_START, strlen(PATH_START)) == 0;
}

bool attach_library_is_ours(const char *path) {
    return attach_library_is_any(path) && has_library() && strstr(path, library.name);
}

struct elf_file *attach_library_open(void) {
    return has_library() ? elf_file_adopt(fcntl(library.file->fd, F_DUPFD_CLOEXEC, 0)) : NULL;
}

uint64_t attach_library_find(const struct process_image *image) {
    ARRAY_EACH (module, &image->modules)
        if (attach_library_is_ours(module->module->path))
            return module->bias + library.patching;
    return 0;
}

static bool fill(const struct remote_caller *caller, int descriptor, struct error *error) {
    char *path = string_format("/proc/%u/fd/%d", caller->image->pid, descriptor);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool is_filled =
        (fd >= 0 && write(fd, library.bytes, library.file->size) == (ssize_t)library.file->size) ||
        error_set_errno(error, "cannot write the hooks to %s", path);
    if (fd >= 0)
        close(fd);
    free(path);
    return is_filled;
}

// The loader takes a later library of the same name for this one, so the name is spelled as no
// program or other build would.
static char *spell_path(int descriptor) {
    enum { BITS = 24 };
    char steps[2 * BITS + 1] = "", *end = steps;
    for (int bit = 0; bit < BITS; bit++)
        end = stpcpy(end, library.hash >> bit & 1 ? "./" : "/");
    return string_format("/proc/self/fd/%s%d", steps, descriptor);
}

// Taking the message also keeps the program from finding it.
static bool explain_failure(const struct remote_caller *caller, const char *path,
                            struct error *error) {
    struct remote_call call = {.function = HELPER_DLERROR};
    char text[400] = "";
    if (!process_image_helper(caller->image, HELPER_DLERROR))
        return error_set(error, "it could not load the hooks");
    if (!remote_call(caller, &call, error))
        return false;
    for (size_t i = 0; i < sizeof text - 1 && (!i || text[i - 1]); i++)
        process_image_peek(caller->image, call.result + i, &text[i], 1);
    size_t length = strlen(path);
    return error_set(error, "it could not load the hooks%s%s",
                     strncmp(text, path, length) == 0 ? "" : ": ",
                     text + (strncmp(text, path, length) == 0 ? length : 0));
}

static bool open_library(const struct remote_caller *caller, int descriptor, struct error *error) {
    char *path = spell_path(descriptor);
    bool has_libdl = process_image_helper(caller->image, HELPER_DLOPEN);
    struct remote_call call = {has_libdl ? HELPER_DLOPEN : HELPER_OWN_DLOPEN,
                               {REMOTE_TEXT, RTLD_NOW | RTLD_NODELETE},
                               .text = path};
    bool is_loaded =
        remote_call(caller, &call, error) && (call.result || explain_failure(caller, path, error));
    free(path);
    return is_loaded;
}

bool attach_library_load(const struct remote_caller *caller, struct error *error) {
    if (!has_library())
        return error_set(error, "%s", library.error.message);
    struct remote_call call = {
        HELPER_MEMFD_CREATE, {REMOTE_TEXT, MFD_CLOEXEC}, .text = library.name};
    if (!remote_call(caller, &call, error))
        return false;
    int descriptor = (int)call.result;
    if (descriptor < 0)
        return error_set(error, "it could not make a file for the hooks: %s", strerror(call.error));
    bool is_loaded = fill(caller, descriptor, error) && open_library(caller, descriptor, error);
    struct error ignored;
    return remote_call(caller,
                       &(struct remote_call){.function = HELPER_CLOSE, .arguments = {call.result}},
                       is_loaded ? error : &ignored) &&
           is_loaded;
}

static uint64_t find_in_mappings(uint32_t pid) {
    uint64_t patching = 0;
    struct procfs_maps maps = procfs_maps_open(pid);
    while (!patching && procfs_maps_next(&maps))
        patching =
            attach_library_is_ours(maps.mapping.path) ? maps.mapping.start + library.patching : 0;
    procfs_maps_close(&maps);
    return patching;
}

void attach_library_share_landings(uint32_t pid, struct wire_calls *calls) {
    enum {
        COUNT = ARCH_LANDINGS + ARCH_TAIL_LANDINGS,
        STRIDE = ARCH_SITE_BYTES / sizeof(uint64_t)
    };
    uint64_t address = find_in_mappings(pid);
    struct process_image image = {.memory = address ? target_open_memory(pid) : -1};
    struct wire_patching patching;
    if (image.memory >= 0 && process_image_peek(&image, address, &patching, sizeof patching) &&
        patching.hook_count) {
        uint64_t *words = memory_zeroed(COUNT, ARCH_SITE_BYTES),
                 first = (uintptr_t)patching.probes.landings;
        process_image_peek(&image, (uintptr_t)patching.probes.landing_entry, words,
                           (size_t)COUNT * ARCH_SITE_BYTES);
        for (uint64_t i = 0; i < COUNT; i++)
            if (words[i * STRIDE])
                __atomic_store_n(
                    &calls->landings[wire_landing_index(first + i * ARCH_LANDING_BYTES)],
                    words[i * STRIDE], __ATOMIC_RELAXED);
        free(words);
    }
    process_image_close(&image);
}
