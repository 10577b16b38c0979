#include "hooks/windows/loaded.h"

#include "os/windows/loaded_image.h"
#include "os_thread.h"
#include "patterns/glob.h"
#include "search/partition_point.h"

#include <string.h>
#include <windows.h>
#include <winternl.h>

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

void loaded_spell_name(char spelled[static LOADED_NAME_BYTES], const char *name) {
    size_t length = name ? strnlen(name, LOADED_NAME_BYTES - 1) : 0;
    memcpy(spelled, name ? name : "", length);
    spelled[length] = '\0';
    to_lower_case(spelled);
}

static void name_after_program(char name[static LOADED_NAME_BYTES]) {
    const TEB *thread = os_thread_word(TEB_SELF);
    const UNICODE_STRING *path = &thread->ProcessEnvironmentBlock->ProcessParameters->ImagePathName;
    const wchar_t *end = path->Buffer + path->Length / sizeof *end, *start = end;
    while (start > path->Buffer && start[-1] != L'\\' && start[-1] != L'/')
        start--;
    name[WideCharToMultiByte(CP_UTF8, 0, start, (int)(end - start), name, LOADED_NAME_BYTES - 1,
                             NULL, NULL)] = '\0';
    to_lower_case(name);
}

bool loaded_at(uint64_t address, struct loaded *module) {
    *module = (struct loaded){0};
    struct pe_image image;
    if (!loaded_image_at(address, &image))
        return false;
    module->image = image;
    struct exports exports = exports_of(&image);
    const char *name = exports.directory ? pe_string_at(&image, exports.directory->Name) : NULL;
    if (image.bytes == (const void *)GetModuleHandleW(NULL))
        name_after_program(module->name);
    else
        loaded_spell_name(module->name, name);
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
