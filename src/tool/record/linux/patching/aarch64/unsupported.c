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

size_t probe_assemble(struct bytes *area, const struct probe_places *places,
                      const struct displaced_code *displaced) {
    (void)area, (void)places, (void)displaced;
    abort();
}

// NOLINTNEXTLINE(readability-non-const-parameter): other processors write there
void jump_assemble(uint8_t jump[WIRE_JUMP_BYTES], uint64_t entry, uint64_t destination) {
    (void)jump, (void)entry, (void)destination;
    abort();
}

void far_branches_visit(const uint8_t *code, size_t size, uint64_t address,
                        void (*visit)(void *context, uint64_t from, uint64_t to), void *context) {
    (void)code, (void)size, (void)address, (void)visit, (void)context;
}

bool displaced_code_takes_return_address(const struct displaced_code *displaced) {
    (void)displaced;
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

int argument_register(bool is_real, int index) {
    (void)is_real, (void)index;
    abort();
}
