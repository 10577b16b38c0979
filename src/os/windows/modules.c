#include "os/os.h"
#include "unwind/pe.h"

#include <windows.h>

enum { HEADER_BYTES = 4096 };

bool os_find_module(uint64_t address, struct os_module *module) {
    MEMORY_BASIC_INFORMATION region;
    struct pe_image image;
    if (!VirtualQuery((const void *)address, &region, sizeof region) || region.Type != MEM_IMAGE ||
        !pe_read_headers(&image, region.AllocationBase, HEADER_BYTES, PE_AS_LOADED))
        return false;
    uint64_t base = (uintptr_t)region.AllocationBase;
    *module = (struct os_module){.start = base, .end = base + image.image_size, .bias = base};
    return true;
}

void os_describe_module(const struct os_module *module, struct os_module_file *file) {
    wchar_t path[OS_PATH_BYTES / 3];
    DWORD length = GetModuleFileNameW((HMODULE)module->start, path, ARRAYSIZE(path));
    int bytes =
        WideCharToMultiByte(CP_UTF8, 0, path, (int)length, file->path, OS_PATH_BYTES - 1, 0, 0);
    file->path[bytes] = file->build_id[0] = file->inode_and_time[0] = '\0';
    struct pe_image image;
    if (pe_read_headers(&image, (const void *)module->start, module->end - module->start,
                        PE_AS_LOADED))
        pe_build_id(&image, file->build_id);
}
