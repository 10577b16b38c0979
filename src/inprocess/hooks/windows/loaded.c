#include "hooks/windows/loaded.h"

#include "os/windows/loaded_image.h"
#include "patterns/glob.h"
#include "search/partition_point.h"

#include <string.h>
#include <windows.h>

#define KERNEL_LIBRARIES "ntdll.dll kernelbase.dll kernel32.dll"
#define GL_LIBRARIES "opengl32.dll gdi32*.dll libegl*.dll libgles*.dll libglapi.dll osmesa.dll"
#define EXPORT_OF_GL_DRIVERS "DrvValidateVersion"

struct exports {
    const IMAGE_EXPORT_DIRECTORY *directory;
    const uint32_t *names, *functions;
    const uint16_t *ordinals;
    uint32_t name_count;
};

static struct exports exports_of(const struct pe_image *image) {
    uint32_t rva = pe_directory(image, PE_EXPORTS).rva;
    const IMAGE_EXPORT_DIRECTORY *directory =
        rva ? pe_bytes_at(image, rva, sizeof *directory) : NULL;
    if (!directory)
        return (struct exports){0};
    uint64_t count = directory->NumberOfNames;
    struct exports exports = {
        .directory = directory,
        .names = pe_bytes_at(image, directory->AddressOfNames, count * sizeof *exports.names),
        .functions = pe_bytes_at(image, directory->AddressOfFunctions,
                                 directory->NumberOfFunctions * sizeof *exports.functions),
        .ordinals =
            pe_bytes_at(image, directory->AddressOfNameOrdinals, count * sizeof *exports.ordinals)};
    exports.name_count = exports.names && exports.functions && exports.ordinals ? count : 0;
    return exports;
}

static int compare_export(const struct pe_image *image, uint32_t name_rva, const char *name) {
    const char *found = pe_string_at(image, name_rva);
    return strcmp(found ? found : "", name);
}

// The names are sorted.
static bool has_export(const struct pe_image *image, const struct exports *exports,
                       const char *name) {
    size_t at = PARTITION_POINT(i, 0, exports->name_count,
                                compare_export(image, exports->names[i], name) < 0);
    return at < exports->name_count && compare_export(image, exports->names[at], name) == 0;
}

bool loaded_at(uint64_t address, struct loaded *module) {
    *module = (struct loaded){0};
    struct pe_image image;
    if (!loaded_image_at(address, &image))
        return false;
    module->image = image;
    struct exports exports = exports_of(&image);
    const char *name = exports.directory ? pe_string_at(&image, exports.directory->Name) : NULL;
    for (size_t i = 0; name && name[i] && i < LOADED_NAME_BYTES - 1; i++)
        module->name[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    module->is_kernel = glob_list_matches(KERNEL_LIBRARIES, module->name);
    module->is_gl = glob_list_matches(GL_LIBRARIES, module->name) ||
                    has_export(&image, &exports, EXPORT_OF_GL_DRIVERS);
    module->is_wefts = loaded_holds(module, (uintptr_t)loaded_at);
    return true;
}

const char *loaded_export_name(const struct loaded *module, uint64_t function) {
    struct exports exports = exports_of(&module->image);
    for (uint32_t i = 0; i < exports.name_count; i++)
        if (exports.ordinals[i] < exports.directory->NumberOfFunctions &&
            (uintptr_t)module->image.bytes + exports.functions[exports.ordinals[i]] == function)
            return pe_string_at(&module->image, exports.names[i]);
    return NULL;
}
