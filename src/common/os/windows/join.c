#include "os/os.h"
#include "os/windows/command_line.h"
#include "os/windows/link.h"

// From the system and not the C runtime, which has no environment yet while DLLs are set up.
static bool read_invitation(uint64_t *invitation) {
    char text[INVITATION_FIELDS * 17 + 1];
    DWORD length = GetEnvironmentVariableA(INVITATION_VARIABLE, text, sizeof text);
    return length && length < sizeof text && read_fields(text, invitation, INVITATION_FIELDS);
}

static bool map_if_genuine(const uint64_t *invitation, struct os_joined *joined) {
    DWORD access = FILE_MAP_READ | FILE_MAP_WRITE;
    HANDLE section = OpenFileMappingA(access, FALSE, link_name_of(invitation, LINK_MEMORY).text);
    if (!section)
        return false;
    void *memory = MapViewOfFile(section, access, 0, 0, 0);
    CloseHandle(section);
    MEMORY_BASIC_INFORMATION region;
    if (!memory)
        return false;
    if (!VirtualQuery(memory, &region, sizeof region) || region.State != MEM_COMMIT ||
        *(const uint64_t *)memory != invitation[INVITATION_PASSWORD]) {
        UnmapViewOfFile(memory);
        return false;
    }
    *joined = (struct os_joined){memory, region.RegionSize, invitation[INVITATION_PASSWORD],
                                 os_process_id()};
    return true;
}

static void close_link(const struct link *link) {
    HANDLE handles[] = {link->bell, link->room, link->recorder};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        if (handles[i])
            CloseHandle(handles[i]);
}

// The handles of an earlier link stay open, since a thread may be using them.
bool os_join(const struct os_invitation *given, struct os_joined *joined) {
    uint64_t inherited[INVITATION_FIELDS];
    const uint64_t *invitation = given ? given->fields : inherited;
    if (given ? !invitation[INVITATION_PID] : !read_invitation(inherited))
        return false;
    // Without the recorder's handle, its silence still makes writers give up.
    struct link link = {
        .bell = OpenEventA(EVENT_MODIFY_STATE, FALSE, link_name_of(invitation, LINK_BELL).text),
        .room = OpenEventA(SYNCHRONIZE, FALSE, link_name_of(invitation, LINK_ROOM).text),
        .recorder = OpenProcess(SYNCHRONIZE, FALSE, (DWORD)invitation[INVITATION_PID]),
        .recorder_pid = (uint32_t)invitation[INVITATION_PID],
    };
    if (!link.bell || !link.room || !map_if_genuine(invitation, joined)) {
        close_link(&link);
        return false;
    }
    link.bell_word = (const char *)joined->memory + invitation[INVITATION_BELL];
    os_link = link;
    return true;
}

uint32_t os_outer_process_id(void) {
    return os_process_id();
}

// A constructor gets no arguments here.
size_t os_command(char *command, size_t size, int argc, char **argv) {
    (void)argc, (void)argv;
    return command_line_split(GetCommandLineW(), command, size);
}
