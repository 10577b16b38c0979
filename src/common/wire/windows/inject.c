#include "wire/windows/inject.h"

#include "os/windows/ntdll.h"

#include <stddef.h>
#include <string.h>

enum { BLOCK_BYTES = 64 << 10, MOST_DISTANCE = 1 << 30, MOST_PATH_UNITS = 1024 };

#define BLOCK_MAGIC UINT64_C(0x74726f706d697466)

// The new import directory, and what it points to.
struct block {
    uint64_t magic;
    IMAGE_DATA_DIRECTORY old_imports, old_bound_imports;
    uint64_t names[2], thunks[2];
    char path[MAX_PATH];
    IMAGE_IMPORT_DESCRIPTOR descriptors[1]; // the executable's follow
};

struct executable {
    HANDLE process;
    char *base;
    IMAGE_NT_HEADERS64 *headers_at, headers;
};

NTSTATUS NTAPI NtOpenProcessToken(HANDLE process, ACCESS_MASK access, HANDLE *token);
NTSTATUS NTAPI NtQueryInformationToken(HANDLE token, TOKEN_INFORMATION_CLASS what, void *answer,
                                       ULONG size, ULONG *needed);

// The logon session, and whether the process is sandboxed within it.
struct rights {
    LUID session;
    DWORD is_app_container, is_restricted;
};

static struct rights rights_of(HANDLE process) {
    struct rights rights = {0};
    HANDLE token;
    if (NtOpenProcessToken(process, TOKEN_QUERY, &token) < 0)
        return rights;
    TOKEN_STATISTICS statistics = {0};
    ULONG needed = 0;
    NtQueryInformationToken(token, TokenRestrictedSids, NULL, 0, &needed);
    rights.is_restricted = needed > sizeof(TOKEN_GROUPS);
    NtQueryInformationToken(token, TokenStatistics, &statistics, sizeof statistics, &needed);
    rights.session = statistics.AuthenticationId;
    NtQueryInformationToken(token, TokenIsAppContainer, &rights.is_app_container, sizeof(DWORD),
                            &needed);
    CloseHandle(token);
    return rights;
}

// A process that cannot load one of its imports does not start.
static bool is_confined(HANDLE process) {
    PROCESS_MITIGATION_BINARY_SIGNATURE_POLICY signatures = {0};
    GetProcessMitigationPolicy(process, ProcessSignaturePolicy, &signatures, sizeof signatures);
    struct rights theirs = rights_of(process), own = rights_of(GetCurrentProcess());
    return signatures.MicrosoftSignedOnly || signatures.StoreSignedOnly ||
           memcmp(&theirs, &own, sizeof own) != 0;
}

static bool read_from(const struct executable *program, const void *place, void *bytes,
                      size_t size) {
    return ReadProcessMemory(program->process, place, bytes, size, NULL);
}

static bool read_headers(struct executable *program) {
    // The image's base is the third word of the process's environment block.
    void **block = (void **)ntdll_process_facts(program->process).PebBaseAddress;
    IMAGE_DOS_HEADER start;
    if (!read_from(program, block + 2, &program->base, sizeof program->base) ||
        !read_from(program, program->base, &start, sizeof start))
        return false;
    program->headers_at = (IMAGE_NT_HEADERS64 *)(program->base + start.e_lfanew);
    return read_from(program, program->headers_at, &program->headers, sizeof program->headers);
}

static bool write_headers(const struct executable *program) {
    DWORD before;
    size_t size = sizeof program->headers;
    if (!VirtualProtectEx(program->process, program->headers_at, size, PAGE_READWRITE, &before))
        return false;
    bool is_written =
        WriteProcessMemory(program->process, program->headers_at, &program->headers, size, NULL);
    VirtualProtectEx(program->process, program->headers_at, size, before, &before);
    return is_written;
}

// The loader of .NET programs follows no imports. Without a directory of the address table, the
// loader looks for it in the section of the import directory, which will be in none.
static bool can_take_import(const IMAGE_OPTIONAL_HEADER64 *header) {
    return header->Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC &&
           header->NumberOfRvaAndSizes == IMAGE_NUMBEROF_DIRECTORY_ENTRIES &&
           header->DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress &&
           header->DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT].VirtualAddress &&
           !header->DataDirectory[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress;
}

static size_t length_of(const wchar_t *text) {
    return (size_t)lstrlenW(text);
}

static bool copy_ascii(const wchar_t *from, size_t count, char *path, size_t at) {
    for (size_t i = 0; i < count; i++) {
        if (from[i] > '~' || at + i >= MAX_PATH - 1)
            return false;
        path[at + i] = (char)from[i];
    }
    path[at + count] = '\0';
    return true;
}

// An import's name is in the code page of the process, so only ASCII is safe. The folder may have
// a short name that is. The file keeps its own, by which the recorder knows it.
static bool spell_for_import(const wchar_t *library, char *path) {
    size_t length = length_of(library), folder_length = length;
    if (copy_ascii(library, length, path, 0))
        return true;
    while (folder_length && library[folder_length - 1] != L'\\')
        folder_length--;
    wchar_t shortened[MOST_PATH_UNITS];
    size_t kept = GetShortPathNameW(library, shortened, ARRAYSIZE(shortened));
    kept = kept < ARRAYSIZE(shortened) ? kept : 0;
    while (kept && shortened[kept - 1] != L'\\')
        kept--;
    return kept && copy_ascii(shortened, kept, path, 0) &&
           copy_ascii(library + folder_length, length - folder_length, path, kept);
}

// It must lie within an RVA's reach.
static char *allocate_after(const struct executable *program) {
    MEMORY_BASIC_INFORMATION region;
    for (char *at = program->base + program->headers.OptionalHeader.SizeOfImage;
         (at += -(uintptr_t)at % BLOCK_BYTES) - program->base < MOST_DISTANCE &&
         VirtualQueryEx(program->process, at, &region, sizeof region);
         at += region.RegionSize)
        if (region.State == MEM_FREE && VirtualAllocEx(program->process, at, BLOCK_BYTES,
                                                       MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE))
            return at;
    return NULL;
}

// Returns how many bytes all descriptors have, with the empty one at their end; or 0.
static DWORD copy_descriptors(const struct executable *program, uint32_t rva, char *block) {
    IMAGE_IMPORT_DESCRIPTOR descriptor;
    size_t first = offsetof(struct block, descriptors), at = first + sizeof descriptor;
    for (; at + sizeof descriptor <= BLOCK_BYTES; rva += sizeof descriptor) {
        if (!read_from(program, program->base + rva, &descriptor, sizeof descriptor) ||
            !WriteProcessMemory(program->process, block + at, &descriptor, sizeof descriptor, NULL))
            return 0;
        at += sizeof descriptor;
        if (!descriptor.Name || !descriptor.FirstThunk)
            return (DWORD)(at - first);
    }
    return 0;
}

// Makes `headers` what they were before add_import(). False if they are already.
static bool take_import_out(struct executable *program) {
    IMAGE_DATA_DIRECTORY *directories = program->headers.OptionalHeader.DataDirectory;
    const char *descriptors =
        program->base + directories[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    struct block block;
    if (!can_take_import(&program->headers.OptionalHeader) ||
        !read_from(program, descriptors - offsetof(struct block, descriptors), &block,
                   sizeof block) ||
        block.magic != BLOCK_MAGIC)
        return false;
    directories[IMAGE_DIRECTORY_ENTRY_IMPORT] = block.old_imports;
    directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = block.old_bound_imports;
    return true;
}

static bool add_import(struct executable *program, const wchar_t *library) {
    take_import_out(program); // that of a weft that records this one
    IMAGE_DATA_DIRECTORY *directories = program->headers.OptionalHeader.DataDirectory;
    struct block block = {.magic = BLOCK_MAGIC,
                          .old_imports = directories[IMAGE_DIRECTORY_ENTRY_IMPORT],
                          .old_bound_imports = directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT],
                          .names = {IMAGE_ORDINAL_FLAG64 | 1},
                          .thunks = {IMAGE_ORDINAL_FLAG64 | 1}};
    char *place =
        can_take_import(&program->headers.OptionalHeader) && spell_for_import(library, block.path)
            ? allocate_after(program)
            : NULL;
    if (!place)
        return false;
    DWORD rva = (DWORD)(place - program->base);
    block.descriptors[0] =
        (IMAGE_IMPORT_DESCRIPTOR){.OriginalFirstThunk = rva + offsetof(struct block, names),
                                  .Name = rva + offsetof(struct block, path),
                                  .FirstThunk = rva + offsetof(struct block, thunks)};
    DWORD size = WriteProcessMemory(program->process, place, &block, sizeof block, NULL)
                     ? copy_descriptors(program, block.old_imports.VirtualAddress, place)
                     : 0;
    directories[IMAGE_DIRECTORY_ENTRY_IMPORT] =
        (IMAGE_DATA_DIRECTORY){rva + offsetof(struct block, descriptors), size};
    directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = (IMAGE_DATA_DIRECTORY){0};
    return size && write_headers(program);
}

// The thread runs this just before the executable's entry point. kernel32 lies at the same address
// in all processes.
static bool queue_loading(HANDLE process, HANDLE thread, const wchar_t *library) {
    size_t size = (length_of(library) + 1) * sizeof *library;
    void *copy = VirtualAllocEx(process, NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    PAPCFUNC load = SYSTEM_FUNCTION(load, L"kernel32.dll", "LoadLibraryW");
    return copy && WriteProcessMemory(process, copy, library, size, NULL) &&
           QueueUserAPC(load, thread, (ULONG_PTR)copy);
}

static uint32_t obstacle_of(struct executable *program) {
    BOOL is_32_bit;
    if (!IsWow64Process(program->process, &is_32_bit) || (!is_32_bit && !read_headers(program)))
        return WIRE_LAUNCH_NO_PRELOAD;
    // A .NET program for any processor has the headers of a 32-bit one.
    if (is_32_bit || program->headers.FileHeader.Machine == IMAGE_FILE_MACHINE_ARM64)
        return WIRE_LAUNCH_OTHER_MACHINE;
    return is_confined(program->process) ? WIRE_LAUNCH_CONFINED : 0;
}

uint32_t inject_obstacle(HANDLE process) {
    return obstacle_of(&(struct executable){.process = process});
}

uint32_t inject(HANDLE process, HANDLE thread, const wchar_t *library) {
    struct executable program = {.process = process};
    uint32_t obstacle = GetFileAttributesW(library) == INVALID_FILE_ATTRIBUTES
                            ? WIRE_LAUNCH_NO_PRELOAD
                            : obstacle_of(&program);
    if (obstacle)
        return obstacle;
    return add_import(&program, library) || queue_loading(process, thread, library)
               ? 0
               : WIRE_LAUNCH_NO_PRELOAD;
}

bool inject_undo(void) {
    struct executable program = {.process = GetCurrentProcess()};
    if (!read_headers(&program) || !take_import_out(&program))
        return false;
    write_headers(&program);
    return true;
}
