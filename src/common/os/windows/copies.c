// Copies of the runtime find each other through a section, which needs no export and so works in
// an executable too.
#include "os/os.h"
#include "os/windows/ntdll.h"
#include "os/windows/sections.h"

#include <string.h>

extern char OS_MARKED_OBJECT[], OS_ATTACHMENT_OBJECT[];
__attribute__((section(SECTION_OF_RENDEZVOUS))) static void *volatile mark = OS_MARKED_OBJECT;
__attribute__((section(SECTION_OF_ATTACHMENT))) static void *volatile attachment_mark =
    OS_ATTACHMENT_OBJECT;

static void *marked_object_of(const char *module) {
    const IMAGE_NT_HEADERS *headers =
        (const void *)(module + ((const IMAGE_DOS_HEADER *)module)->e_lfanew);
    if (headers->OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC)
        return NULL;
    const IMAGE_SECTION_HEADER *sections = IMAGE_FIRST_SECTION(headers);
    for (size_t i = 0; i < headers->FileHeader.NumberOfSections; i++)
        if (memcmp(sections[i].Name, SECTION_OF_RENDEZVOUS, sizeof SECTION_OF_RENDEZVOUS) == 0)
            return *(void *const *)(module + sections[i].VirtualAddress);
    return NULL;
}

struct search {
    bool (*accept)(void *object);
    void *object;
};

static void NTAPI visit_module(LDR_DATA_TABLE_ENTRY *module, void *context, BOOLEAN *stops) {
    struct search *search = context;
    void *object = marked_object_of(module->DllBase);
    if (object && search->accept(object))
        search->object = object;
    *stops = search->object != NULL;
}

// In the order of loading, so all copies agree on the first.
void *os_find_marked_object(bool (*accept)(void *object)) {
    struct search search = {.accept = accept};
    NTSTATUS(NTAPI * enumerate)
    (void *, __typeof__(visit_module) *, void *) =
        SYSTEM_FUNCTION(enumerate, L"ntdll.dll", "LdrEnumerateLoadedModules");
    if (enumerate)
        enumerate(NULL, visit_module, &search);
    return search.object;
}

void *os_marked_object_of_program(void) {
    return marked_object_of((const char *)GetModuleHandleW(NULL));
}

// Reading the marks here also keeps the linker from collecting them.
void os_pin_this_copy(void) {
    HMODULE module;
    (void)attachment_mark;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, mark,
                       &module);
}
