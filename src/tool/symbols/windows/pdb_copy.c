#include "symbols/windows/pdb_copy.h"

#include "symbols/windows/files.h"

#include <io.h>
#include <stdio.h>
#include <sys/stat.h>
#include <windows.h>

const char *windows_file_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && !strchr("/\\:", name[-1]))
        name--;
    return name;
}

static char *create_folder(void) {
    static _Atomic unsigned last_number;
    wchar_t temporary[MAX_PATH + 1];
    if (!GetTempPathW(COUNT_OF(temporary), temporary))
        return NULL;
    char *parent = utf8_of(temporary), *path = NULL;
    for (bool is_taken = true; is_taken;) {
        path = string_format("%sweft-%lu-%u", parent, GetCurrentProcessId(), ++last_number);
        wchar_t *wide = wide_path_of(path);
        bool is_made = CreateDirectoryW(wide, NULL);
        is_taken = !is_made && GetLastError() == ERROR_ALREADY_EXISTS;
        free(wide);
        if (!is_made) {
            free(path);
            path = NULL;
        }
    }
    free(parent);
    return path;
}

static FILE *create_file(const char *path) {
    wchar_t *wide = wide_path_of(path);
    FILE *file = _wfopen(wide, L"wbN");
    free(wide);
    return file;
}

static bool write_at(FILE *out, uint64_t offset, const void *bytes, size_t size) {
    return _fseeki64(out, (int64_t)offset, SEEK_SET) == 0 && fwrite(bytes, 1, size, out) == size;
}

// The sections that were not read are left as zeroes.
static bool write_module(FILE *out, const struct pe_image *image) {
    size_t headers_size = image->headers_size < image->size ? image->headers_size : image->size;
    bool is_written = write_at(out, 0, image->bytes, headers_size);
    for (uint32_t i = 0; is_written && i < image->section_count; i++) {
        struct pe_section section = pe_section(image, i);
        const void *bytes = pe_bytes_at(image, section.rva, section.file_size);
        if (section.file_size)
            is_written = bytes
                             ? write_at(out, section.file_offset, bytes, section.file_size)
                             : write_at(out, section.file_offset + section.file_size - 1ULL, "", 1);
    }
    struct pe_image as_file = *image;
    as_file.layout = PE_AS_FILE;
    const char *pdb = pe_pdb_path(image), *name = windows_file_name(pdb);
    uint64_t offset;
    return is_written && pe_locate(&as_file, (const uint8_t *)pdb - image->bytes, &offset) &&
           write_at(out, offset, name, strlen(name) + 1);
}

bool pdb_copy_create(struct pdb_copy *copy, const struct pe_file *file, const char *path) {
    if (!(copy->folder = create_folder()))
        return false;
    copy->module = string_format("%s/%s", copy->folder, windows_file_name(path));
    copy->pdb = string_format("%s/%s", copy->folder, windows_file_name(pe_pdb_path(&file->image)));
    FILE *out = create_file(copy->module);
    if (!out)
        return false;
    bool is_written = write_module(out, &file->image);
    return fclose(out) == 0 && is_written;
}

static bool copy_bytes(int in, FILE *out) {
    struct _stat64 before, after;
    char buffer[64 << 10];
    int length;
    if (_fstat64(in, &before) != 0)
        return false;
    while ((length = _read(in, buffer, sizeof buffer)) > 0)
        if (fwrite(buffer, 1, (size_t)length, out) != (size_t)length)
            return false;
    return length == 0 && _fstat64(in, &after) == 0 && after.st_size == before.st_size &&
           after.st_mtime == before.st_mtime;
}

bool pdb_copy_fill(const struct pdb_copy *copy, const char *path) {
    int in = open_without_locking(path);
    if (in < 0)
        return false;
    FILE *out = create_file(copy->pdb);
    bool is_copied = out && copy_bytes(in, out);
    _close(in);
    return out && fclose(out) == 0 && is_copied;
}

bool pdb_copy_is_whole(const struct pdb_copy *copy) {
    struct {
        char magic[32];
        uint32_t block_bytes, free_map_block, blocks;
    } header;
    int in = open_without_locking(copy->pdb);
    if (in < 0)
        return false;
    bool is_whole = _read(in, &header, sizeof header) == sizeof header &&
                    (uint64_t)header.block_bytes * header.blocks <= (uint64_t)_filelengthi64(in);
    _close(in);
    return is_whole;
}

static void remove_and_free(char *path, BOOL(WINAPI *remove_path)(const wchar_t *)) {
    if (!path)
        return;
    wchar_t *wide = wide_path_of(path);
    remove_path(wide);
    free(wide);
    free(path);
}

void pdb_copy_remove(struct pdb_copy *copy) {
    remove_and_free(copy->pdb, DeleteFileW);
    remove_and_free(copy->module, DeleteFileW);
    remove_and_free(copy->folder, RemoveDirectoryW);
    *copy = (struct pdb_copy){0};
}
