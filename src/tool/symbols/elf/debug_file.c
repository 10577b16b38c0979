#include "symbols/elf/debug_file.h"

#include "base/files.h"
#include "base/memory.h"
#include "symbols/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>

struct search {
    const struct build_id *build_id;
    uint32_t checksum; // of the whole file; decides where there is no build id
    uint64_t inode;    // of the module, which a debug link may name as well
    const char *root;  // of the container that is searched instead, or NULL
    struct elf_file *found;
    char *found_path;
};

static debug_file_finder *finder;
static void *finder_context;

void debug_file_ask_first(debug_file_finder *find, void *context) {
    finder = find;
    finder_context = context;
}

uint32_t debug_link_checksum(int fd) {
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t byte = 0; byte < COUNT_OF(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    uint8_t buffer[16 << 10];
    ssize_t length;
    for (off_t at = 0; (length = pread(fd, buffer, sizeof buffer, at)) > 0; at += length)
        for (ssize_t i = 0; i < length; i++)
            crc = crc >> 8 ^ table[(crc ^ buffer[i]) & 0xff];
    return ~crc;
}

static bool is_wanted(const struct search *search, const struct elf_file *file) {
    if (file->inode == search->inode)
        return false;
    return search->build_id->text[0] ? strcmp(file->build_id.text, search->build_id->text) == 0
                                     : debug_link_checksum(file->fd) == search->checksum;
}

// Takes over `path`.
static void try_own_path(struct search *search, char *path) {
    struct elf_file *file = search->found || !path ? NULL : elf_file_open(path);
    if (file && is_wanted(search, file)) {
        search->found = file;
        search->found_path = path;
        return;
    }
    elf_file_close(file);
    free(path);
}

// Likewise.
static void try_path(struct search *search, char *path) {
    if (search->root && *path == '/') {
        try_own_path(search, string_format("%s%s", search->root, path));
        free(path);
    } else {
        try_own_path(search, path);
    }
}

// Takes over `relative`.
static void try_in_debug_folders(struct search *search, char *relative) {
    for (const char *next = getenv("WEFT_DEBUG_PATH"); next && *next;) {
        int length = (int)strcspn(next, ":");
        if (length)
            try_path(search, string_format("%.*s/%s", length, next, relative));
        next += length + (next[length] == ':');
    }
    try_path(search, string_format("/usr/lib/debug/%s", relative));
    free(relative);
}

static void try_build_id(struct search *search) {
    const char *id = search->build_id->text;
    const char *known = id[0] && finder ? finder(finder_context, search->build_id) : NULL;
    if (known)
        try_path(search, string_copy(known));
    if (id[0])
        try_in_debug_folders(search, string_format(".build-id/%.2s/%s.debug", id, id + 2));
    try_own_path(search, debuginfod_known_file(search->build_id));
}

char *debug_file_path_of(const struct build_id *build_id) {
    struct search search = {.build_id = build_id};
    try_build_id(&search);
    elf_file_close(search.found);
    return search.found_path;
}

// With its last slash.
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static void search_all(struct search *search, Elf *elf, const char *path) {
    try_build_id(search);
    const char *link = dwelf_elf_gnu_debuglink(elf, &search->checksum);
    if (link) {
        int folder = folder_length(path);
        try_path(search, string_format("%.*s%s", folder, path, link));
        try_path(search, string_format("%.*s.debug/%s", folder, path, link));
        try_in_debug_folders(search, string_format("%.*s%s", folder, path, link));
    }
}

struct elf_file *debug_file_find(const struct elf_file *module, Elf *elf, const char *path,
                                 char **found_path) {
    struct search search = {.build_id = &module->build_id, .inode = module->inode};
    search.found = elf_file_adopt(module->debug_fd < 0 ? -1 : file_duplicate(module->debug_fd));
    search.found_path = search.found ? string_copy(path) : NULL;
    search_all(&search, elf, path);
    *found_path = search.found_path;
    return search.found;
}

void debug_file_hold(struct elf_file *module, const char *root, const char *path) {
    struct search search = {.build_id = &module->build_id, .inode = module->inode, .root = root};
    Elf *elf = elf_file_begin(module);
    if (elf)
        search_all(&search, elf, path);
    elf_end(elf);
    if (search.found)
        module->debug_fd = file_duplicate(search.found->fd);
    elf_file_close(search.found);
    free(search.found_path);
}

bool debug_file_is_at_hand(const struct elf_file *module, const char *path) {
    GElf_Shdr header;
    char *found_path = NULL;
    Elf *elf = elf_file_begin(module);
    bool is_at_hand = !elf || elf_section_named(elf, ".debug_info", &header);
    if (!is_at_hand)
        elf_file_close(debug_file_find(module, elf, path, &found_path));
    elf_end(elf);
    is_at_hand |= found_path != NULL;
    free(found_path);
    return is_at_hand;
}

struct elf_file *debug_file_find_shared(const char *path, const char *name,
                                        const struct build_id *build_id) {
    struct search search = {.build_id = build_id};
    try_build_id(&search);
    try_path(&search, string_format("%.*s%s", *name == '/' ? 0 : folder_length(path), path, name));
    free(search.found_path);
    return search.found;
}
