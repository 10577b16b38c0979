// Copies of the runtime find each other through an ELF note, which needs no dynamic symbol and so
// survives stripping, version scripts and RTLD_LOCAL.
#include "os/linux/elf_note.h"
#include "os/os.h"

#include <dlfcn.h>

#define STRING(name) #name
#define EXPANDED_STRING(name) STRING(name)

// Weak, so that a program need not link libdl where that is apart from libc.
#pragma weak dlsym

// Its content is the distance from there to the object.
#define MARK(type, object)                                                                         \
    __asm__(".pushsection .note.weft, \"a\", %note\n"                                              \
            ".balign 4\n"                                                                          \
            ".long 5, 4, " EXPANDED_STRING(type) "\n"                                              \
                                                 ".ascii \"weft\\0\\0\\0\\0\"\n"                   \
                                                 ".long " EXPANDED_STRING(object) " - .\n"         \
                                                                                  ".popsection")

MARK(ELF_NOTE_OF_RENDEZVOUS, OS_MARKED_OBJECT);
MARK(ELF_NOTE_OF_ATTACHMENT, OS_ATTACHMENT_OBJECT);

static void *marked_object_of(const struct dl_phdr_info *module) {
    size_t bytes;
    const int32_t *distance = elf_note_find(module, "weft", ELF_NOTE_OF_RENDEZVOUS, &bytes);
    return distance ? (char *)distance + *distance : NULL;
}

struct search {
    bool (*accept)(void *object);
    void *object;
    const char *module_name;
};

static int visit_module(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    void *object = marked_object_of(module);
    if (!object || !search->accept(object))
        return 0;
    search->object = object;
    search->module_name = module->dlpi_name;
    return 1;
}

void *os_find_marked_object(bool (*accept)(void *object)) {
    struct search search = {.accept = accept};
    dl_iterate_phdr(visit_module, &search);
    return search.object;
}

static int visit_first_module(struct dl_phdr_info *module, size_t size, void *object) {
    (void)size;
    *(void **)object = *module->dlpi_name ? NULL : marked_object_of(module);
    return 1;
}

void *os_marked_object_of_program(void) {
    void *object = NULL;
    dl_iterate_phdr(visit_first_module, (void *)&object);
    return object;
}

static bool is_own(void *object) {
    extern __attribute__((visibility("hidden"))) char OS_MARKED_OBJECT[];
    return object == OS_MARKED_OBJECT;
}

void os_pin_this_copy(void) {
    struct search search = {.accept = is_own};
    dl_iterate_phdr(visit_module, &search);
    // A static link warns of any reference to dlopen.
    __typeof__(dlopen) *open_library = dlsym ? dlsym(RTLD_DEFAULT, "dlopen") : NULL;
    if (search.module_name && open_library)
        open_library(search.module_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
