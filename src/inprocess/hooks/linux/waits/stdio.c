// stdio reads, writes and closes inside libc, past every hook. It does so through tables of
// functions, whose entries this replaces.
#include "hooks/linux/module_write.h"
#include "hooks/linux/waits/descriptors.h"

#include <stdio.h>

enum { READ, WRITE, CLOSE, CLOSE_PIPE, FUNCTIONS };

typedef ssize_t transfer_function(FILE *stream, void *bytes, ssize_t count);
static void *originals[FUNCTIONS];

static ssize_t transfer(int function, enum wire_operation operation, FILE *stream, void *bytes,
                        ssize_t count) {
    blocking_begin(originals[function], descriptor_subject(stream->_fileno, operation));
    ssize_t result = ((transfer_function *)originals[function])(stream, bytes, count);
    blocking_end(0, result > 0 ? (uint64_t)result : 0, signal_if_interrupted((word)result));
    return result;
}

static ssize_t read_stream(FILE *stream, void *bytes, ssize_t count) {
    return transfer(READ, WIRE_READS, stream, bytes, count);
}

static ssize_t write_stream(FILE *stream, void *bytes, ssize_t count) {
    return transfer(WRITE, WIRE_WRITES, stream, bytes, count);
}

static void note_close(const FILE *stream) {
    descriptor_closing(stream->_fileno);
    descriptors_forget((unsigned)stream->_fileno, (unsigned)stream->_fileno);
}

static int close_stream(FILE *stream) {
    note_close(stream);
    return ((int (*)(FILE *))originals[CLOSE])(stream);
}

static int close_pipe(FILE *stream) {
    note_close(stream);
    blocking_begin(originals[CLOSE_PIPE], subject_of(WIRE_ON_CHILD, 0));
    int result = ((int (*)(FILE *))originals[CLOSE_PIPE])(stream);
    blocking_end(0, 0, (struct subject){0});
    return result;
}

static void replace_entries(struct segments libc, const ElfW(Phdr) * segment) {
    void *const replacements[] = {read_stream, write_stream, close_stream, close_pipe};
    uintptr_t start = libc.bias + segment->p_vaddr;
    for (void **entry = (void **)(start & -sizeof(void *));
         (uintptr_t)(entry + 1) <= start + segment->p_filesz; entry++)
        for (int function = 0; function < FUNCTIONS; function++)
            if (*entry == originals[function])
                module_write(libc, entry, (uintptr_t)replacements[function]);
}

static bool find_originals(const struct link_map *module) {
    static const char *const names[] = {"_IO_file_read", "_IO_file_write", "_IO_file_close",
                                        "_IO_proc_close"};
    for (int function = 0; function < FUNCTIONS; function++) {
        const ElfW(Sym) *symbol =
            weft_hook_symbol(module->l_ld, module->l_addr, names[function], NULL);
        if (!symbol)
            return false;
        originals[function] = (void *)(module->l_addr + symbol->st_value);
    }
    return true;
}

// libc too is linked to start at 0, and with its headers.
__attribute__((constructor)) static void enter_tables(void) {
    const struct link_map *module = mode_has(WIRE_RECORDS_WAITS) ? _r_debug.r_map : NULL;
    while (module && !(module->l_ld && module->l_addr && find_originals(module)))
        module = module->l_next;
    if (!module)
        return;
    int saved_errno = errno;
    struct segments libc = segments_of_own(module->l_addr);
    for (const ElfW(Phdr) *segment = libc.first; segment < libc.end; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            replace_entries(libc, segment);
    errno = saved_errno;
}
