#include "symbols/elf/elf_file.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>

// Before any thread, as libelf keeps the version in a global.
__attribute__((constructor)) static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

static struct build_id read_build_id(Elf *elf) {
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    if (size > 0 || !elf)
        return build_id_of(bytes, size > 0 ? (size_t)size : 0);
    // ld does not pad an id of an odd length, so libelf refuses the note that the kernel takes.
    enum { NAME_END = sizeof(GElf_Nhdr) + sizeof ELF_NOTE_GNU };
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, ".note.gnu.build-id", &header);
    const Elf_Data *note = section ? elf_rawdata(section, NULL) : NULL;
    return note && note->d_buf && note->d_size > NAME_END && note->d_size % 4
               ? build_id_of((const char *)note->d_buf + NAME_END, note->d_size - NAME_END)
               : build_id_of(NULL, 0);
}

static bool read_headers(struct elf_file *file) {
    Elf *elf = elf_file_begin(file);
    bool is_elf = elf && gelf_getehdr(elf, &file->header);
    if (is_elf) {
        GElf_Phdr segment;
        for (int i = 0; i < file->header.e_phnum && gelf_getphdr(elf, i, &segment); i++)
            ARRAY_PUSH(&file->segments, segment);
        file->build_id = read_build_id(elf);
    }
    elf_end(elf);
    return is_elf;
}

struct elf_file *elf_file_adopt(int fd) {
    if (fd < 0)
        return NULL;
    struct elf_file *file = memory_zeroed(1, sizeof *file);
    file->fd = fd;
    file->debug_fd = -1;
    struct file_facts facts;
    if (!file_describe(fd, &facts) || !facts.is_regular || !read_headers(file)) {
        elf_file_close(file);
        return NULL;
    }
    file->size = facts.size;
    file->inode = facts.number;
    file->modified_ns = facts.modified_ns;
    return file;
}

int regular_file_open(const char *path) {
    // Merely opening a device or a pipe can block, or have an effect.
    struct file_facts facts;
    return path_describe(path, &facts) && facts.is_regular ? file_open_to_read(path) : -1;
}

struct elf_file *elf_file_open(const char *path) {
    return elf_file_adopt(regular_file_open(path));
}

void elf_file_close(struct elf_file *file) {
    if (!file)
        return;
    close(file->fd);
    if (file->debug_fd >= 0)
        close(file->debug_fd);
    ARRAY_FREE(&file->segments);
    free(file);
}

char *elf_file_search_path(const char *name) {
    const char *folders = strchr(name, '/') ? NULL : getenv("PATH");
    for (size_t length; folders && *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        char *path = string_format("%.*s/%s", (int)length, folders, name);
        struct elf_file *file = elf_file_open(path);
        bool is_found = file;
        elf_file_close(file);
        if (is_found)
            return path;
        free(path);
    }
    return NULL;
}

Elf *elf_file_begin(const struct elf_file *file) {
    return elf_begin(file->fd, ELF_C_READ, NULL);
}

bool elf_file_is_intact(const struct elf_file *file) {
    struct file_facts facts;
    if (!file_describe(file->fd, &facts) || facts.size != file->size)
        return false;
    if (facts.modified_ns == file->modified_ns)
        return true;
    Elf *elf = elf_file_begin(file);
    struct build_id now = read_build_id(elf);
    elf_end(elf);
    return now.text[0] && strcmp(now.text, file->build_id.text) == 0;
}

void *elf_file_read(const struct elf_file *file, uint64_t offset, uint64_t size) {
    if (!size || offset > file->size || size > file->size - offset)
        return NULL;
    char *bytes = memory_resize(NULL, size, 1);
    for (uint64_t done = 0; done < size;) {
        ssize_t length = pread(file->fd, bytes + done, size - done, (off_t)(offset + done));
        if (length <= 0) {
            free(bytes);
            return NULL;
        }
        done += (uint64_t)length;
    }
    return bytes;
}

struct fingerprint elf_file_fingerprint(const struct elf_file *file) {
    struct fingerprint fingerprint = {0};
    Elf *elf = file->build_id.text[0] ? NULL : elf_file_begin(file);
    uint64_t left = file->size; // sections may overlap
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
            !(header.sh_flags & SHF_ALLOC) || header.sh_size > left)
            continue;
        left -= header.sh_size;
        void *bytes = elf_file_read(file, header.sh_offset, header.sh_size);
        if (bytes)
            fingerprint_add(&fingerprint, header.sh_addr, bytes, header.sh_size);
        free(bytes);
    }
    elf_end(elf);
    return elf_file_is_intact(file) ? fingerprint : (struct fingerprint){0};
}

uint64_t elf_file_address_of(const struct elf_file *file, uint64_t offset) {
    ARRAY_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return offset - segment->p_offset + segment->p_vaddr;
    return offset;
}

// NULL unless the file has contents for that address.
static const GElf_Phdr *segment_at(const struct elf_file *file, uint64_t address) {
    ARRAY_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

void *elf_file_read_loaded(const struct elf_file *file, uint64_t address, uint64_t size) {
    const GElf_Phdr *segment = segment_at(file, address);
    return segment ? elf_file_read(file, segment->p_offset + address - segment->p_vaddr, size)
                   : NULL;
}

void *elf_file_read_from(const struct elf_file *file, uint64_t address, uint64_t *size) {
    const GElf_Phdr *segment = segment_at(file, address);
    uint64_t rest = segment ? segment->p_vaddr + segment->p_filesz - address : 0;
    void *bytes = elf_file_read_loaded(file, address, rest);
    *size = bytes ? rest : 0;
    return bytes;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

Elf_Data *elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}
