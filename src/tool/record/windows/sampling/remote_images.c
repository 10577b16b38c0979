#include "record/windows/sampling/remote_images.h"

#include "base/memory.h"
#include "base/utf16.h"
#include "os/windows/ntdll.h"
#include "unwind/pe.h"

#include <psapi.h>
#include <wchar.h>
#include <xxhash.h>

enum { HEADER_BYTES = 4096 };
enum {
    EXECUTABLE_PAGES =
        PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY
};

// How much must be the same for an image to be the one that was there before.
enum scrutiny {
    NEVER_UNLOADED,
    SAME_PATH,
    SAME_HEADERS, // as well: a program may load a new build from the same path
};

struct remote_image {
    uint64_t start, end;
    struct module *module;
    enum scrutiny scrutiny;
    uint64_t fingerprint, checked_in_walk;
};

// What the process shows at an image's start.
struct image_facts {
    HANDLE process;
    uint64_t start;
    size_t path_units;
    wchar_t nt_path[LONGEST_TEXT_UNITS];
    uint8_t headers[HEADER_BYTES];
};

char *path_of_nt_path(const char *nt_path) {
    static const char dos[] = "\\??\\", share[] = "\\Device\\Mup\\";
    if (strncmp(nt_path, dos, strlen(dos)) == 0)
        return string_format("\\\\?\\%s", nt_path + strlen(dos));
    if (_strnicmp(nt_path, share, strlen(share)) == 0)
        return string_format("\\\\%s", nt_path + strlen(share));
    char device[MAX_PATH];
    for (char drive[] = "A:"; drive[0] <= 'Z'; drive[0]++) {
        size_t length = QueryDosDeviceA(drive, device, sizeof device) ? strlen(device) : 0;
        if (length && _strnicmp(nt_path, device, length) == 0 && nt_path[length] == '\\')
            return string_format("%s%s", drive, nt_path + length);
    }
    return string_format("\\\\?\\GLOBALROOT%s", nt_path);
}

static bool read_image(void *context, uint64_t offset, void *bytes, size_t size) {
    const struct image_facts *facts = context;
    return ReadProcessMemory(facts->process, (void *)(facts->start + offset), bytes, size, NULL);
}

// False if no file is mapped there.
static bool read_path(struct image_facts *facts, HANDLE process, uint64_t start) {
    facts->process = process;
    facts->start = start;
    if (!GetMappedFileNameW(process, (void *)start, facts->nt_path, LONGEST_TEXT_UNITS))
        return false;
    facts->path_units = wcsnlen(facts->nt_path, LONGEST_TEXT_UNITS);
    return true;
}

static void read_headers(struct image_facts *facts) {
    if (!read_image(facts, 0, facts->headers, HEADER_BYTES))
        memset(facts->headers, 0, HEADER_BYTES);
}

static uint64_t fingerprint_of(const struct image_facts *facts, enum scrutiny scrutiny) {
    return XXH3_64bits(facts->nt_path, facts->path_units * sizeof(wchar_t)) ^
           (scrutiny == SAME_HEADERS ? XXH3_64bits(facts->headers, HEADER_BYTES) : 0);
}

static bool is_still_there(const struct remote_images *images, const struct remote_image *image) {
    struct image_facts facts;
    if (image->scrutiny == NEVER_UNLOADED || image->checked_in_walk == images->walk)
        return true;
    if (!read_path(&facts, images->process, image->start))
        return false;
    if (image->scrutiny == SAME_HEADERS)
        read_headers(&facts);
    return fingerprint_of(&facts, image->scrutiny) == image->fingerprint;
}

static enum scrutiny scrutiny_of(const char *path) {
    char *lower = _strlwr(string_copy(path)), *suffix = strrchr(lower, '.');
    enum scrutiny scrutiny = suffix && strcmp(suffix, ".exe") == 0    ? NEVER_UNLOADED
                             : strstr(lower, "\\windows\\system32\\") ? SAME_PATH
                                                                      : SAME_HEADERS;
    free(lower);
    return scrutiny;
}

// For an image whose headers do not tell, such as a 32-bit one.
static uint64_t end_of_allocation(HANDLE process, uint64_t start) {
    MEMORY_BASIC_INFORMATION region;
    uint64_t end = start;
    while (VirtualQueryEx(process, (void *)end, &region, sizeof region) &&
           (uint64_t)region.AllocationBase == start)
        end = (uint64_t)region.BaseAddress + region.RegionSize;
    return end;
}

static void forget_range(struct remote_images *images, uint64_t start, uint64_t end) {
    for (size_t i = images->known.count; i--;) {
        struct remote_image *image = &images->known.items[i];
        if (image->start < end && start < image->end) {
            module_release(image->module);
            *image = images->known.items[--images->known.count];
        }
    }
    images->have_changed = true;
}

static void learn_image(struct remote_images *images, uint64_t start) {
    struct image_facts facts;
    if (!read_path(&facts, images->process, start))
        return;
    read_headers(&facts);
    char *nt_path = utf16_to_utf8(facts.nt_path, facts.path_units);
    char *path = path_of_nt_path(nt_path);
    struct code_mapping mapping = {.pid = images->pid, .start = start, .path = path};
    struct pe_image headers;
    if (pe_read_headers(&headers, facts.headers, HEADER_BYTES, PE_AS_LOADED) &&
        pe_build_id_through(&headers, read_image, &facts, mapping.build_id.text))
        mapping.end = start + headers.image_size;
    else
        mapping.end = end_of_allocation(images->process, start);
    forget_range(images, start, mapping.end);
    enum scrutiny scrutiny = scrutiny_of(path);
    if (mapping.end > start)
        ARRAY_PUSH(&images->known,
                   (struct remote_image){start, mapping.end,
                                         modules_acquire(images->modules, &mapping), scrutiny,
                                         fingerprint_of(&facts, scrutiny), images->walk});
    free(path);
    free(nt_path);
}

static struct remote_image *known_at(const struct remote_images *images, uint64_t address) {
    ARRAY_EACH (image, &images->known)
        if (image->start <= address && address < image->end)
            return image;
    return NULL;
}

void remote_images_start_walk(struct remote_images *images) {
    images->walk++;
    images->have_changed = false;
}

bool remote_images_recall(const struct remote_images *images, uint64_t address,
                          struct code_place *place) {
    const struct remote_image *image = known_at(images, address);
    if (image)
        *place = (struct code_place){image->module, address - image->start};
    return image;
}

bool remote_images_find(struct remote_images *images, uint64_t address, struct code_place *place) {
    struct remote_image *image = known_at(images, address);
    if (image && is_still_there(images, image)) {
        image->checked_in_walk = images->walk;
        return remote_images_recall(images, address, place);
    }
    if (image)
        forget_range(images, image->start, image->end);
    MEMORY_BASIC_INFORMATION region;
    if (!VirtualQueryEx(images->process, (void *)address, &region, sizeof region) ||
        region.State != MEM_COMMIT || !(region.Protect & EXECUTABLE_PAGES))
        return false;
    if (region.Type == MEM_IMAGE) {
        learn_image(images, (uint64_t)region.AllocationBase);
        return remote_images_recall(images, address, place);
    }
    *place = (struct code_place){modules_fileless(images->modules, MODULE_GENERATED), address};
    return true;
}

void remote_images_free(struct remote_images *images) {
    forget_range(images, 0, UINT64_MAX);
    ARRAY_FREE(&images->known);
}
