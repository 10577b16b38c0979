#include "os/digits.h"
#include "os/linux/elf_note.h"
#include "os/os.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool holds(const struct dl_phdr_info *loaded, const ElfW(Phdr) * segment, uint64_t address) {
    return segment->p_type == PT_LOAD &&
           address - loaded->dlpi_addr - segment->p_vaddr < segment->p_memsz;
}

static void find_frames(const struct dl_phdr_info *loaded, struct os_module *module) {
    for (size_t i = 0; i < loaded->dlpi_phnum; i++)
        if (loaded->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
            module->frames_header = module->bias + loaded->dlpi_phdr[i].p_vaddr;
    for (size_t i = 0; i < loaded->dlpi_phnum; i++)
        if (holds(loaded, &loaded->dlpi_phdr[i], module->frames_header)) {
            module->frames_start = module->bias + loaded->dlpi_phdr[i].p_vaddr;
            module->frames_end = module->frames_start + loaded->dlpi_phdr[i].p_memsz;
        }
}

struct search {
    uint64_t address;
    struct os_module *module;
};

// The module's extent is that of the one segment, so that it spans nothing that is not its own.
static int take_if_it_holds(struct dl_phdr_info *loaded, size_t size, void *context) {
    (void)size;
    const struct search *search = context;
    const ElfW(Phdr) *segment = loaded->dlpi_phdr, *end = segment + loaded->dlpi_phnum;
    while (segment < end && !holds(loaded, segment, search->address))
        segment++;
    if (segment == end)
        return 0;
    struct os_module *module = search->module;
    *module = (struct os_module){.start = loaded->dlpi_addr + segment->p_vaddr,
                                 .end = loaded->dlpi_addr + segment->p_vaddr + segment->p_memsz,
                                 .bias = loaded->dlpi_addr,
                                 .name = loaded->dlpi_name};
    if (module->bias && module->bias == _r_debug.r_ldbase)
        module->entry_point = module->bias + ((const ElfW(Ehdr) *)module->bias)->e_entry;
    find_frames(loaded, module);
    module->build_id = elf_note_find(loaded, "GNU", NT_GNU_BUILD_ID, &module->build_id_bytes);
    return 1;
}

// glibc has it since 2.35, and the same build runs on older ones.
struct found_object {
    uint64_t flags;
    void *start, *end;
    const struct link_map *module;
    uint64_t rest[8];
};
__attribute__((weak)) int find_object(void *address,
                                      struct found_object *) __asm__("_dl_find_object");

// That takes no lock, where dl_iterate_phdr could deadlock against a thread that holds the
// program's.
bool os_find_module(uint64_t address, struct os_module *module) {
    struct found_object found;
    if (!find_object)
        return dl_iterate_phdr(take_if_it_holds, &(struct search){address, module});
    if (find_object((void *)address, &found) != 0)
        return false;
    const ElfW(Ehdr) *header = found.start;
    struct dl_phdr_info loaded = {.dlpi_addr = found.module->l_addr,
                                  .dlpi_name = found.module->l_name};
    if (!*loaded.dlpi_name) {
        loaded.dlpi_phdr = (const void *)getauxval(AT_PHDR);
        loaded.dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) {
        // patchelf may move the program headers into a later segment.
        loaded.dlpi_phdr = (const void *)((const char *)header + header->e_phoff);
        bool is_near = header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= 4096;
        if (!is_near)
            return dl_iterate_phdr(take_if_it_holds, &(struct search){address, module});
        loaded.dlpi_phnum = header->e_phnum;
    }
    return take_if_it_holds(&loaded, sizeof loaded, &(struct search){address, module});
}

// The name that the kernel has for the file behind that segment. Returns its length, or -1.
static long read_mapped_name(const struct os_module *module, char *path) {
    char link[64] = "/proc/self/map_files/";
    uint64_t page = os_page_bytes();
    char *end = put_digits(link + strlen(link), module->start & -page, 16);
    *end++ = '-';
    put_digits(end, (module->end + page - 1) & -page, 16);
    return syscall(SYS_readlinkat, AT_FDCWD, link, path, OS_PATH_BYTES - 1);
}

static void find_path(const struct os_module *module, char *path) {
    bool is_vdso = module->bias && module->bias == getauxval(AT_SYSINFO_EHDR);
    const char *name = is_vdso ? "[vdso]" : module->name;
    // As in "ld.so ./program", where /proc/self/exe is the loader.
    bool loader_came_first = _r_debug.r_ldbase && !getauxval(AT_BASE);
    long length = -1;
    if (!*name && !loader_came_first)
        length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, OS_PATH_BYTES - 1);
    else if ((*name != '/' && !is_vdso) || strstr(name, "/fd/")) // as in /proc/self/fd/3
        length = read_mapped_name(module, path);
    if (length > 0) {
        path[length] = '\0';
        return;
    }
    if (!*name && getauxval(AT_EXECFN))
        name = (const char *)getauxval(AT_EXECFN);
    if (*name != '/' && !is_vdso && (length = syscall(SYS_getcwd, path, OS_PATH_BYTES - 1)) > 0)
        path[length - 1] = '/';
    length = length > 0 ? length : 0;
    while (*name && length < OS_PATH_BYTES - 1)
        path[length++] = *name++;
    path[length] = '\0';
}

void os_describe_module(const struct os_module *module, struct os_module_file *file) {
    find_path(module, file->path);
    char *out = file->build_id;
    for (size_t i = 0; module->build_id && i < module->build_id_bytes && i < OS_BUILD_BYTES / 2 - 4;
         i++) {
        out = put_digits(out, module->build_id[i] / 16, 16);
        out = put_digits(out, module->build_id[i] % 16, 16);
    }
    *out = '\0';
    out = file->inode_and_time;
    struct stat status;
    if (!module->build_id && syscall(SYS_newfstatat, AT_FDCWD, file->path, &status, 0) == 0) {
        out = put_digits(out, status.st_ino, 16);
        *out++ = ':';
        out = put_digits(
            out, (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec,
            16);
    }
    *out = '\0';
}
