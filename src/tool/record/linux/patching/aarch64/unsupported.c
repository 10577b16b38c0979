// No function is patched on this processor, so those that abort are never called.
#include "record/linux/patching/processor.h"

const char *const processor_obstacle = "weft patches functions only on x86-64";
const uint16_t processor_elf_machine = EM_AARCH64;
const uint64_t processor_reach = 0;
const uintptr_t diversion_vector_note = NT_PRFPREG;

const char *displaced_code_find(const struct elf_file *file, const struct elf_function *function,
                                struct displaced_code *displaced) {
    (void)file, (void)function, (void)displaced;
    return processor_obstacle;
}

bool function_calls_unknown_code(const struct elf_file *file, const struct elf_functions *all,
                                 const struct elf_function *function) {
    (void)file, (void)all, (void)function;
    return true;
}

void patch_assemble(struct wire_patch *patch, uint64_t place, uint64_t entry,
                    const struct displaced_code *displaced, uint64_t hook, bool passes_function) {
    (void)patch, (void)place, (void)entry, (void)displaced, (void)hook, (void)passes_function;
    abort();
}

struct thread_place thread_place_of(const struct stopped_thread *thread) {
    (void)thread;
    abort();
}

const void *diversion_code(size_t *bytes) {
    (void)bytes;
    abort();
}

struct user_regs_struct diversion_prepare(const struct diversion *diversion,
                                          const struct stopped_thread *thread, struct bytes *stack,
                                          uint64_t *stack_start) {
    (void)diversion, (void)thread, (void)stack, (void)stack_start;
    abort();
}

bool diversion_take_result(const struct diversion *diversion, struct user_regs_struct *registers,
                           uint64_t *result, int *error) {
    (void)diversion, (void)registers, (void)result, (void)error;
    abort();
}
