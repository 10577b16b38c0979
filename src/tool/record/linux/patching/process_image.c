#include "record/linux/patching/process_image.h"

#include "base/numbers.h"
#include "record/linux/attach/target.h"
#include "record/linux/procfs.h"
#include "record/linux/stacks/held_elf.h"
#include "record/linux/stacks/mapped_files.h"

#include <unistd.h>

struct reading {
    struct process_image *image;
    struct modules *modules;
};

static void add_mapping(void *context, const struct code_mapping *mapping) {
    struct reading *reading = context;
    address_space_map(&reading->image->space, reading->modules, mapping);
}

// The range may start ahead of its segment, in the same page.
static struct image_module describe(const struct mapped_range *range, const struct elf_file *file) {
    struct image_module module = {.module = range->module, .file = file, .start = UINT64_MAX};
    ARRAY_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && !module.bias &&
            range->file_offset < segment->p_offset + segment->p_filesz)
            module.bias = range->start - range->file_offset + segment->p_offset - segment->p_vaddr;
    ARRAY_EACH (segment, &file->segments) {
        if (segment->p_type == PT_LOAD) {
            module.start = min_u64(module.start, module.bias + segment->p_vaddr);
            module.end = max_u64(module.end, module.bias + segment->p_vaddr + segment->p_memsz);
        }
    }
    return module;
}

bool process_image_read(struct process_image *image, uint32_t pid, struct modules *modules,
                        struct module_plans *plans) {
    *image = (struct process_image){.pid = pid, .memory = target_open_memory(pid)};
    if (image->memory < 0)
        return false;
    uint64_t loader = procfs_auxiliary(pid, AT_BASE), entry = procfs_auxiliary(pid, AT_ENTRY);
    image->has_loader = loader;
    code_mappings_list(pid, add_mapping, &(struct reading){image, modules});
    ARRAY_EACH (range, &image->space.ranges) {
        const struct held_elf *held = (const struct held_elf *)module_file(range->module);
        if (!held ||
            (image->modules.count && image_module_holds(ARRAY_LAST(&image->modules), range->start)))
            continue;
        struct image_module module = describe(range, held->file);
        module.is_loader = loader && image_module_holds(&module, loader);
        module.is_program = image_module_holds(&module, entry);
        module.plan = module_plan_of(plans, range->module, held->file, module.is_program);
        ARRAY_PUSH(&image->modules, module);
    }
    // Of several, as after dlmopen, the first to be loaded lies highest.
    ARRAY_EACH (module, &image->modules)
        if (module->plan->helpers[HELPER_ERRNO] && module->plan->helpers[HELPER_MMAP])
            image->libc = module;
    return image->space.ranges.count;
}

void process_image_close(struct process_image *image) {
    if (image->memory >= 0)
        close(image->memory);
    address_space_clear(&image->space);
    ARRAY_FREE(&image->modules);
}

const struct image_module *process_image_module(const struct process_image *image,
                                                const struct module *module) {
    ARRAY_EACH (known, &image->modules)
        if (known->module == module)
            return known;
    return NULL;
}

// Before glibc 2.34 some lie in libraries of their own.
uint64_t process_image_helper(const struct process_image *image, enum libc_helper helper) {
    const struct image_module *found = image->libc;
    ARRAY_EACH (module, &image->modules)
        if (found && !found->plan->helpers[helper] && module->plan->helpers[helper])
            found = module;
    return found && found->plan->helpers[helper] ? found->bias + found->plan->helpers[helper] : 0;
}

bool process_image_peek(const struct process_image *image, uint64_t address, void *bytes,
                        size_t size) {
    return pread(image->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool process_image_poke(const struct process_image *image, uint64_t address, const void *bytes,
                        size_t size) {
    return pwrite(image->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool process_image_has(const struct process_image *image, uint64_t address, const void *bytes,
                       size_t size) {
    uint8_t found[sizeof(struct displaced_code){0}.bytes];
    return process_image_peek(image, address, found, size) && memcmp(found, bytes, size) == 0;
}
