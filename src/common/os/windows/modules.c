// The memory manager is asked rather than the loader, whose lock a waiting thread may hold.
#include "os/os.h"
#include "os/windows/loaded_image.h"

#include <string.h>
#include <windows.h>

#include <psapi.h>

// A unit of UTF-16 takes at most three bytes of UTF-8.
enum { PATH_UNITS = OS_PATH_BYTES / 3, DEVICE_UNITS = 128 };

bool loaded_image_at(uint64_t address, struct pe_image *image) {
    MEMORY_BASIC_INFORMATION region;
    return VirtualQuery((const void *)address, &region, sizeof region) &&
           region.Type == MEM_IMAGE && loaded_image_of((uintptr_t)region.AllocationBase, image);
}

bool os_find_module(uint64_t address, struct os_module *module) {
    struct pe_image image;
    if (!loaded_image_at(address, &image))
        return false;
    uint64_t base = (uintptr_t)image.bytes;
    *module = (struct os_module){.start = base, .end = base + image.image_size, .bias = base};
    return true;
}

// What follows that folder in the path, from its backslash on; or NULL.
static wchar_t *after_folder(wchar_t *path, const wchar_t *folder) {
    while (*folder && *folder == *path)
        folder++, path++;
    return !*folder && *path == L'\\' ? path : NULL;
}

// The kernel's path starts with a device. Returns where the usual form starts, within the same
// text.
static const wchar_t *with_drive(wchar_t *path) {
    wchar_t *rest = after_folder(path, L"\\??");
    if (rest)
        return rest + 1;
    if ((rest = after_folder(path, L"\\Device\\Mup"))) {
        *--rest = L'\\';
        return rest;
    }
    wchar_t device[DEVICE_UNITS];
    for (wchar_t drive[] = L"A:"; *drive <= L'Z'; ++*drive)
        if (QueryDosDeviceW(drive, device, DEVICE_UNITS) && (rest = after_folder(path, device)) &&
            rest - path >= 2)
            return memcpy(rest - 2, drive, 2 * sizeof *drive);
    return NULL;
}

void os_describe_module(const struct os_module *module, struct os_module_file *file) {
    static const char any_device[] = "\\\\?\\GLOBALROOT";
    wchar_t mapped[PATH_UNITS] = L"";
    GetMappedFileNameW(GetCurrentProcess(), (void *)module->start, mapped, PATH_UNITS - 1);
    const wchar_t *path = *mapped ? with_drive(mapped) : mapped;
    int start = path ? 0 : sizeof any_device - 1;
    memcpy(file->path, any_device, sizeof any_device);
    if (!WideCharToMultiByte(CP_UTF8, 0, path ? path : mapped, -1, file->path + start,
                             OS_PATH_BYTES - start, NULL, NULL))
        file->path[0] = '\0';
    file->build_id[0] = file->inode_and_time[0] = '\0';
    struct pe_image image;
    if (loaded_image_of(module->start, &image))
        pe_build_id(&image, file->build_id);
}
