// The modules of a running process, and its memory.
#pragma once

#include "record/linux/patching/module_plan.h"
#include "record/stacks/address_space.h"
#include "wire/calls.h"

struct image_module {
    struct module *module;
    const struct elf_file *file;
    const struct module_plan *plan;
    uint64_t bias, start, end;
    bool is_program, is_loader;
};

static inline bool image_module_holds(const struct image_module *module, uint64_t address) {
    return address >= module->start && address < module->end;
}

struct process_image {
    uint32_t pid;
    int memory; // of the program that it had when this was read
    struct address_space space;
    ARRAY(struct image_module) modules; // those whose files can be read, by address
    const struct image_module *libc;    // or NULL
    bool has_loader;
    const struct wire_calls *calls; // for its landings; whoever walks its stacks sets it
};

// False if the process is gone, or may not be looked at. Close it either way.
bool process_image_read(struct process_image *image, uint32_t pid, struct modules *modules,
                        struct module_plans *plans);
void process_image_close(struct process_image *image);
// NULL if there is none.
const struct image_module *process_image_module(const struct process_image *image,
                                                const struct module *module);
// The address of one of the functions that a diverted thread calls, or 0.
uint64_t process_image_helper(const struct process_image *image, enum libc_helper helper);

// A write ignores the protection of pages.
bool process_image_peek(const struct process_image *image, uint64_t address, void *bytes,
                        size_t size);
bool process_image_poke(const struct process_image *image, uint64_t address, const void *bytes,
                        size_t size);
// Whether the memory holds those bytes, which are no more than a struct displaced_code has.
bool process_image_has(const struct process_image *image, uint64_t address, const void *bytes,
                       size_t size);
