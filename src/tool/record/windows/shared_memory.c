#include "record/windows/shared_memory.h"

#include "base/memory.h"
#include "base/windows/errors.h"
#include "base/windows/private_access.h"
#include "os/host.h"
#include "os/windows/link.h"

#include <inttypes.h>
#include <stdlib.h>

// An object that had the name already is someone else's.
static HANDLE only_if_new(HANDLE object) {
    return GetLastError() == ERROR_ALREADY_EXISTS ? NULL : object;
}

// The handles stay open for good, as the names last only as long as they do.
static void *create_objects(const uint64_t *invitation, uint64_t bytes, void *descriptor) {
    SECURITY_ATTRIBUTES access = {sizeof access, descriptor, FALSE};
    HANDLE section;
    SetLastError(0);
    if (!(os_link.bell = only_if_new(
              CreateEventA(&access, FALSE, FALSE, link_name_of(invitation, LINK_BELL).text))) ||
        !(os_link.room = only_if_new(
              CreateEventA(&access, FALSE, FALSE, link_name_of(invitation, LINK_ROOM).text))) ||
        !(section = only_if_new(CreateFileMappingA(INVALID_HANDLE_VALUE, &access, PAGE_READWRITE,
                                                   (DWORD)(bytes >> 32), (DWORD)bytes,
                                                   link_name_of(invitation, LINK_MEMORY).text))))
        return NULL;
    return MapViewOfFile(section, FILE_MAP_READ | FILE_MAP_WRITE, 0, 0, 0);
}

bool shared_map(struct shared *shared, struct error *error) {
    uint64_t invitation[INVITATION_FIELDS] = {0}, bytes = wire_size(&shared->settings);
    void *descriptor = describe_private_access();
    if (descriptor && host_random(&invitation[INVITATION_NAME], sizeof *invitation))
        shared->memory = create_objects(invitation, bytes, descriptor);
    if (!shared->memory)
        error_set_windows(error, "cannot make %" PRIu64 " MiB of shared memory", bytes >> 20);
    LocalFree(descriptor);
    shared->handle = (intptr_t)invitation[INVITATION_NAME];
    os_link.bell_word = shared->memory ? &shared->memory->doorbell : NULL;
    return shared->memory != NULL;
}

void shared_fill_invitation(const struct shared *shared, uint64_t *fields) {
    fields[INVITATION_PID] = GetCurrentProcessId();
    fields[INVITATION_NAME] = (uint64_t)shared->handle;
    fields[INVITATION_BELL] = offsetof(struct wire_memory, doorbell);
    fields[INVITATION_PASSWORD] = shared->settings.password;
}

void shared_invite(const struct shared *shared) {
    uint64_t fields[INVITATION_FIELDS];
    shared_fill_invitation(shared, fields);
    char *text = string_format("%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":", fields[0],
                               fields[1], fields[2], fields[3]);
    SetEnvironmentVariableA(INVITATION_VARIABLE, text);
    free(text);
}
