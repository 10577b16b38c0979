#include "symbolize/candidates.h"

#include "base/files.h"
#include "base/memory.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/elf_symbolizer.h"
#include "symbols/pe_symbolizer.h"

#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <unistd.h>

static bool has_code_at_offsets(const struct elf_file *file) {
    ARRAY_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            (segment->p_offset != segment->p_vaddr || segment->p_filesz != segment->p_memsz))
            return false;
    return true;
}

static bool read_headers(struct candidate *candidate, const char *path) {
    struct elf_file *elf = elf_file_open(path);
    struct pe_file *pe = elf ? NULL : pe_file_read(regular_file_open(path), PE_PARTS_HEADERS);
    bool is_read = elf || pe;
    if (elf) {
        candidate->build_id = elf->build_id;
        candidate->has_code_at_offsets = has_code_at_offsets(elf);
    } else if (pe) {
        candidate->is_pe = true;
        candidate->build_id = pe->build_id;
        candidate->time_stamp = pe->image.time_stamp;
    }
    elf_file_close(elf);
    pe_file_free(pe);
    return is_read;
}

static uint64_t key_of(const struct file_facts *facts) {
    return facts->number ^ __builtin_bswap64(facts->device);
}

struct candidate *candidates_add_file(struct candidates *candidates, const char *path) {
    struct file_facts facts;
    if (!path_describe(path, &facts))
        return NULL;
    struct candidate *known = map_get_pointer(&candidates->by_inode, key_of(&facts));
    if (known && known->device == facts.device && known->inode == facts.number)
        return known;
    struct candidate found = {.device = facts.device, .inode = facts.number};
    if (!read_headers(&found, path))
        return NULL;
    struct candidate *candidate = memory_zeroed(1, sizeof *candidate);
    *candidate = found;
    candidate->path = string_copy(path);
    ARRAY_PUSH(&candidates->all, candidate);
    map_put(&candidates->by_inode, key_of(&facts), (uintptr_t)candidate);
    return candidate;
}

// `seen` has the folders so far, since links may lead in a circle.
static bool add_folder(struct candidates *candidates, const char *folder, struct map *seen) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path =
            string_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
        struct file_facts facts;
        if (!path_describe(path, &facts) || !facts.is_folder) {
            candidates_add_file(candidates, path);
        } else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
                   !map_get(seen, key_of(&facts))) {
            map_put(seen, key_of(&facts), true);
            add_folder(candidates, path, seen);
        }
        free(path);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count >= 0;
}

bool candidates_add_folder(struct candidates *candidates, const char *path, struct error *error) {
    struct map seen = {0};
    struct file_facts facts;
    if (path_describe(path, &facts))
        map_put(&seen, key_of(&facts), true);
    bool is_read = add_folder(candidates, path, &seen) ||
                   error_set_errno(error, "cannot read the folder %s", path);
    map_free(&seen);
    return is_read;
}

void candidates_free(struct candidates *candidates) {
    ARRAY_EACH (candidate, &candidates->all) {
        free((*candidate)->path);
        free(*candidate);
    }
    ARRAY_FREE(&candidates->all);
    map_free(&candidates->by_inode);
}

// At most one is not NULL.
struct opened {
    struct elf_file *elf;
    struct pe_file *pe;
};

static void close_opened(struct opened opened) {
    elf_file_close(opened.elf);
    pe_file_free(opened.pe);
}

static struct opened open_again(const struct candidate *candidate, enum pe_parts parts) {
    int fd = regular_file_open(candidate->path);
    struct opened opened = {.elf = candidate->is_pe ? NULL : elf_file_adopt(fd),
                            .pe = candidate->is_pe ? pe_file_read(fd, parts) : NULL};
    const struct build_id *id = opened.elf  ? &opened.elf->build_id
                                : opened.pe ? &opened.pe->build_id
                                            : NULL;
    if (id && strcmp(id->text, candidate->build_id.text) == 0)
        return opened;
    close_opened(opened);
    return (struct opened){0};
}

const char *candidate_fingerprint(struct candidate *candidate) {
    if (!candidate->has_fingerprint) {
        struct opened opened = open_again(candidate, PE_PARTS_CODE);
        if (opened.elf)
            candidate->fingerprint = elf_file_fingerprint(opened.elf);
        if (opened.pe)
            candidate->fingerprint = pe_file_fingerprint(opened.pe);
        close_opened(opened);
        candidate->has_fingerprint = true;
    }
    return candidate->fingerprint.text;
}

// The section has the name, and then the checksum at the next multiple of 4.
static const char *pe_debug_link(const struct pe_file *file, uint32_t *checksum) {
    struct pe_section section;
    const char *name = pe_file_find_section(file, ".gnu_debuglink", &section)
                           ? pe_string_at(&file->image, section.rva)
                           : NULL;
    const void *bytes =
        name ? pe_bytes_at(&file->image, section.rva + (strlen(name) | 3) + 1, sizeof *checksum)
             : NULL;
    if (!bytes)
        return NULL;
    *checksum = pe_u32(bytes);
    return name;
}

char *candidate_debug_link(const struct candidate *candidate, uint32_t *checksum) {
    struct opened opened = open_again(candidate, PE_PARTS_ALL);
    Elf *elf = opened.elf ? elf_file_begin(opened.elf) : NULL;
    const char *link = elf         ? dwelf_elf_gnu_debuglink(elf, checksum)
                       : opened.pe ? pe_debug_link(opened.pe, checksum)
                                   : NULL;
    char *name = link ? string_copy(link) : NULL;
    elf_end(elf);
    close_opened(opened);
    return name;
}

bool candidate_has_checksum(const struct candidate *candidate, uint32_t checksum) {
    int fd = regular_file_open(candidate->path);
    if (fd < 0)
        return false;
    bool has_it = debug_link_checksum(fd) == checksum;
    close(fd);
    return has_it;
}

void candidate_read_symbols(const struct candidate *candidate,
                            void (*use)(void *context, struct symbolizer *), void *context) {
    struct opened opened = open_again(candidate, PE_PARTS_ALL);
    struct symbolizer *symbolizer = opened.elf  ? symbolizer_open_elf(opened.elf, candidate->path)
                                    : opened.pe ? symbolizer_open_pe(opened.pe, candidate->path)
                                                : NULL;
    if (symbolizer)
        use(context, symbolizer);
    symbolizer_close(symbolizer);
    close_opened(opened);
}
