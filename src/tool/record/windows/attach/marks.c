#include "record/windows/attach/marks.h"

#include "os/windows/sections.h"
#include "record/runtimes.h"
#include "unwind/pe.h"

#include <psapi.h>

enum { MOST_MODULES = 4096, HEADER_BYTES = 4096 };

intptr_t tracee_memory_open(uint32_t pid) {
    HANDLE process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_VM_WRITE |
                                     PROCESS_VM_OPERATION,
                                 FALSE, pid);
    return process ? (intptr_t)process : -1;
}

void tracee_memory_close(intptr_t memory) {
    CloseHandle((HANDLE)memory);
}

bool tracee_memory_read(intptr_t memory, uint64_t address, void *bytes, size_t size) {
    return ReadProcessMemory((HANDLE)memory, (const void *)address, bytes, size, NULL);
}

bool tracee_memory_write(intptr_t memory, uint64_t address, const void *bytes, size_t size) {
    return WriteProcessMemory((HANDLE)memory, (void *)address, bytes, size, NULL);
}

static uint64_t mark_in_module(HANDLE process, HMODULE module, const char *name) {
    uint8_t headers[HEADER_BYTES];
    struct pe_image image;
    uint64_t mark = 0;
    if (!ReadProcessMemory(process, module, headers, sizeof headers, NULL) ||
        !pe_read_headers(&image, headers, sizeof headers, PE_AS_LOADED))
        return 0;
    for (uint32_t i = 0; i < image.section_count; i++) {
        struct pe_section section = pe_section(&image, i);
        if (strcmp(section.name, name) == 0)
            ReadProcessMemory(process, (char *)module + section.rva, &mark, sizeof mark, NULL);
    }
    return mark;
}

static size_t list_modules(HANDLE process, HMODULE modules[static MOST_MODULES]) {
    DWORD bytes = 0;
    if (!EnumProcessModulesEx(process, modules, MOST_MODULES * sizeof(HMODULE), &bytes,
                              LIST_MODULES_64BIT))
        return 0;
    return bytes / sizeof(HMODULE) < MOST_MODULES ? bytes / sizeof(HMODULE) : MOST_MODULES;
}

uint64_t mark_in_process(HANDLE process, const char *section) {
    HMODULE modules[MOST_MODULES];
    uint64_t mark = 0;
    for (size_t i = 0, count = list_modules(process, modules); !mark && i < count; i++)
        mark = mark_in_module(process, modules[i], section);
    return mark;
}

void runtimes_scan(struct runtimes *runtimes, intptr_t memory) {
    HMODULE modules[MOST_MODULES];
    for (size_t count = list_modules((HANDLE)memory, modules); count--;)
        runtimes_add(runtimes, memory,
                     mark_in_module((HANDLE)memory, modules[count], SECTION_OF_ATTACHMENT));
}
