#include "hooks/linux/scripts/module_symbols.h"

#include "hooks/linux/next.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYMBOL_TEXT(name) #name,
static const char *const names[] = {INTERPRETER_SYMBOLS(SYMBOL_TEXT)};
enum { NAMES = sizeof names / sizeof *names };

// The members of struct module_symbols, in the order of their names.
union symbols {
    struct module_symbols named;
    struct code_range all[NAMES];
};

static struct code_range range_of(const struct link_map *module, const ElfW(Sym) * symbol) {
    return (struct code_range){module->l_addr + symbol->st_value, symbol->st_size};
}

static bool exports(const struct link_map *module, const char *name) {
    return module->l_ld && weft_hook_symbol(module->l_ld, module->l_addr, name, NULL);
}

static bool find_exports(const struct link_map *module, union symbols *found) {
    if (!exports(module, "lua_gettop") && !exports(module, "PyGILState_GetThisThreadState"))
        return false;
    for (size_t i = 0; i < NAMES; i++) {
        const ElfW(Sym) *symbol = weft_hook_symbol(module->l_ld, module->l_addr, names[i], NULL);
        if (symbol)
            found->all[i] = range_of(module, symbol);
    }
    return true;
}

// Lua that is compiled as C++ has names such as _Z10lua_pcallkP9lua_State.
static bool is_named(const char *symbol, size_t room, const char *name) {
    size_t length = strlen(name), stated = 0, at = 0;
    if (symbol[0] == '_' && symbol[1] == 'Z')
        for (at = 2; at < room && at < 4 && symbol[at] >= '0' && symbol[at] <= '9'; at++)
            stated = stated * 10 + (size_t)(symbol[at] - '0');
    return at + length < room && memcmp(symbol + at, name, length) == 0 &&
           (at ? stated == length : !symbol[length]);
}

// Nearly all of a large program's symbols end here.
static bool may_be_wanted(const char *symbol) {
    if (symbol[0] == '_' && symbol[1] == 'Z')
        symbol += symbol[3] >= '0' && symbol[3] <= '9' ? 4 : 3;
    symbol += symbol[0] == '_';
    return (symbol[0] == 'l' && (symbol[1] == 'u' || symbol[1] == 'j')) ||
           (symbol[0] == 'P' && symbol[1] == 'y');
}

struct file {
    const char *bytes;
    uint64_t size;
};

static const void *part_of(struct file file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static bool find_in_table(const struct link_map *module, struct file file, const ElfW(Shdr) * table,
                          const ElfW(Shdr) * strings, union symbols *found) {
    enum { SHORTEST_NAME = 8 };
    const ElfW(Sym) *symbols = part_of(file, table->sh_offset, table->sh_size);
    const char *texts = part_of(file, strings->sh_offset, strings->sh_size);
    size_t count =
        symbols && texts && table->sh_offset % 8 == 0 ? table->sh_size / sizeof *symbols : 0;
    bool is_found = false;
    for (const ElfW(Sym) *symbol = symbols; count--; symbol++) {
        if (symbol->st_shndx == SHN_UNDEF ||
            symbol->st_name + (uint64_t)SHORTEST_NAME > strings->sh_size ||
            !may_be_wanted(texts + symbol->st_name))
            continue;
        for (size_t i = 0; i < NAMES; i++)
            if (is_named(texts + symbol->st_name, strings->sh_size - symbol->st_name, names[i])) {
                found->all[i] = range_of(module, symbol);
                is_found = true;
            }
    }
    return is_found;
}

// The path may lead to another build by now, whose addresses must not be called.
static bool is_loaded_build(const struct link_map *module, struct file file) {
    const ElfW(Ehdr) *header = (const void *)file.bytes;
    const ElfW(Phdr) *segments = part_of(file, header->e_phoff, header->e_phnum * sizeof *segments);
    for (size_t i = 0; segments && header->e_phoff % 8 == 0 && i < header->e_phnum; i++) {
        const void *loaded = (const void *)(module->l_addr + segments[i].p_vaddr);
        size_t size = segments[i].p_filesz < READER_PAGE_BYTES ? 0 : READER_PAGE_BYTES;
        if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
            return os_is_readable(loaded) &&
                   memcmp(loaded, file.bytes, size ? size : segments[i].p_filesz) == 0;
    }
    return false;
}

static bool find_in_file(const struct link_map *module, struct file file, union symbols *found) {
    const ElfW(Ehdr) *header = (const void *)file.bytes;
    const ElfW(Shdr) *sections = part_of(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && header->e_shoff % 8 == 0 && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            return is_loaded_build(module, file) &&
                   find_in_table(module, file, &sections[i], &sections[sections[i].sh_link], found);
    return false;
}

// Distributions strip what they put there, so opening it would only slow every start.
static bool is_packaged(const char *path) {
    static const char *const places[] = {"/usr/lib", "/usr/bin/", "/usr/sbin/",
                                         "/lib",     "/bin/",     "/sbin/"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (strncmp(path, places[i], strlen(places[i])) == 0)
            return true;
    return false;
}

static bool find_static(const struct link_map *module, union symbols *found) {
    const char *name = *module->l_name ? module->l_name : (const char *)getauxval(AT_EXECFN);
    if (!name || is_packaged(name) || (*module->l_name && !strchr(name, '/')))
        return false;
    long fd = syscall(SYS_openat, AT_FDCWD, *module->l_name ? name : "/proc/self/exe",
                      O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status;
    long size = syscall(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH) == 0 ? status.st_size : 0;
    void *bytes = size < READER_PAGE_BYTES
                      ? MAP_FAILED
                      : (void *)syscall(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd, (off_t)0);
    syscall(SYS_close, fd);
    if (bytes == MAP_FAILED)
        return false;
    bool is_found = find_in_file(module, (struct file){bytes, (uint64_t)size}, found);
    syscall(SYS_munmap, bytes, size);
    return is_found;
}

bool module_symbols_find(const struct link_map *module, struct module_symbols *symbols) {
    union symbols found = {0};
    bool is_found = find_exports(module, &found);
    is_found |= find_static(module, &found);
    *symbols = found.named;
    return is_found;
}
