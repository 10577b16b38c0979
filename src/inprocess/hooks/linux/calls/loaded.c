#include "hooks/linux/calls/loaded.h"

#include "hooks/calls/calls.h"
#include "hooks/linux/calls/fork_guard.h"
#include "hooks/linux/module_write.h"
#include "patterns/gl_names.h"

#include <errno.h>
#include <sys/auxv.h>

enum { MOST_MODULES = 4096 };

static struct loaded modules[MOST_MODULES];
static size_t count;
static unsigned long long seen_adds, seen_removals;

static const char *short_name(const char *path) {
    if (!*path && getauxval(AT_EXECFN))
        path = (const char *)getauxval(AT_EXECFN);
    for (const char *slash; (slash = strchr(path, '/'));)
        path = slash + 1;
    return path;
}

const char *loaded_name_at(uint64_t address) {
    struct os_module module;
    return weft_hook_find_module(address, &module) ? short_name(module.name) : "";
}

static uint64_t number_of(const struct loaded *module, ElfW(Sxword) tag) {
    return (uintptr_t)weft_hook_table(module->dynamic, 0, tag);
}

static struct relocations relocations_of(const struct loaded *module, ElfW(Sxword) tag,
                                         ElfW(Sxword) size_tag, uint64_t skipped) {
    ElfW(Rela) *first = (ElfW(Rela) *)weft_hook_table(module->dynamic, module->bias, tag);
    return first ? (struct relocations){first + skipped,
                                        first + number_of(module, size_tag) / sizeof *first}
                 : (struct relocations){0};
}

static void read_dynamic_section(struct loaded *module, const ElfW(Dyn) * dynamic) {
    module->dynamic = dynamic;
    module->symbols = weft_hook_table(dynamic, module->bias, DT_SYMTAB);
    module->strings = weft_hook_table(dynamic, module->bias, DT_STRTAB);
    module->calls = relocations_of(module, DT_JMPREL, DT_PLTRELSZ, 0);
    // Those that name no symbol come first.
    module->data = relocations_of(module, DT_RELA, DT_RELASZ, number_of(module, DT_RELACOUNT));
    module->relative = (struct relocations){relocations_of(module, DT_RELA, DT_RELASZ, 0).first,
                                            module->data.first};
}

static struct loaded describe(const struct dl_phdr_info *info) {
    struct loaded module = {.name = short_name(info->dlpi_name),
                            .bias = info->dlpi_addr,
                            .start = UINT64_MAX,
                            .segments = info->dlpi_phdr,
                            .segments_end = info->dlpi_phdr + info->dlpi_phnum,
                            .is_program = !*info->dlpi_name};
    const ElfW(Phdr) *dynamic = NULL;
    for (const ElfW(Phdr) *segment = module.segments; segment < module.segments_end; segment++) {
        dynamic = segment->p_type == PT_DYNAMIC ? segment : dynamic;
        if (segment->p_type != PT_LOAD)
            continue;
        if (module.start == UINT64_MAX)
            module.start = module.bias + segment->p_vaddr;
        module.end = module.bias + segment->p_vaddr + segment->p_memsz;
    }
    if (dynamic)
        read_dynamic_section(&module, (const void *)(module.bias + dynamic->p_vaddr));
    module.is_wefts = glob_list_matches("libweft-*.so libweft.so*", module.name);
    module.is_gl = glob_list_matches(GL_LIBRARIES, module.name);
    return module;
}

static int add_if_new(struct dl_phdr_info *info, size_t size, void *position) {
    (void)size;
    if (++*(size_t *)position <= count)
        return 0;
    if (count == MOST_MODULES) {
        hook_note("the calls of a process's libraries past the first 4,096 are not recorded");
        return 1;
    }
    modules[count++] = describe(info);
    return 0;
}

struct job {
    void (*work)(void *context);
    void *context;
};

// The loader holds its lock on the list during this. The lock is recursive.
static int run_job(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    const struct job *job = context;
    if (info->dlpi_subs != seen_removals)
        count = 0;
    if (!count || info->dlpi_adds != seen_adds)
        dl_iterate_phdr(add_if_new, &(size_t){0});
    seen_adds = info->dlpi_adds;
    seen_removals = info->dlpi_subs;
    job->work(job->context);
    return 1;
}

void loaded_hold(void (*work)(void *context), void *context) {
    int saved_errno = errno;
    fork_guard_enter();
    dl_iterate_phdr(run_job, &(struct job){work, context});
    fork_guard_leave();
    errno = saved_errno;
}

struct loaded *loaded_module(size_t index) {
    return index < count ? &modules[index] : NULL;
}

const struct loaded *loaded_module_at(uint64_t address) {
    for (const struct loaded *module = modules; module < modules + count; module++)
        if (address >= module->start && address < module->end)
            return module;
    return NULL;
}

struct reference loaded_reference(const struct loaded *module, const ElfW(Rela) * relocation) {
    uint32_t index = ELF64_R_SYM(relocation->r_info);
    return (struct reference){module->strings + module->symbols[index].st_name,
                              weft_hook_version(module->dynamic, module->bias, index)};
}

const ElfW(Sym) * loaded_symbol(const struct loaded *module, struct reference wanted) {
    return module->dynamic
               ? weft_hook_symbol(module->dynamic, module->bias, wanted.name, wanted.version)
               : NULL;
}

const ElfW(Sym) * loaded_function(const struct loaded *module, struct reference wanted) {
    const ElfW(Sym) *symbol = loaded_symbol(module, wanted);
    unsigned type = symbol ? ELF64_ST_TYPE(symbol->st_info) : STT_NOTYPE;
    return type == STT_FUNC || type == STT_GNU_IFUNC ? symbol : NULL;
}

const struct loaded *loaded_definer(struct reference wanted) {
    for (const struct loaded *module = modules; module < modules + count; module++)
        if (!module->is_wefts && loaded_function(module, wanted))
            return module;
    return NULL;
}

bool loaded_write(const struct loaded *module, void *place, uint64_t value) {
    return module_write((struct segments){module->segments, module->segments_end, module->bias},
                        place, value);
}

const ElfW(Phdr) * loaded_code(const struct loaded *module) {
    for (const ElfW(Phdr) *segment = module->segments; segment < module->segments_end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_X)) == (PF_R | PF_X))
            return segment;
    return NULL;
}
