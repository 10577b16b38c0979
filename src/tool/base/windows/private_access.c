#include "base/windows/private_access.h"

#include "base/memory.h"

#include <stdlib.h>
#include <windows.h>

#include <sddl.h>

void *describe_private_access(void) {
    union {
        TOKEN_USER user;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } owner;
    HANDLE token;
    DWORD size;
    char *user = NULL;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return NULL;
    if (GetTokenInformation(token, TokenUser, &owner, sizeof owner, &size))
        ConvertSidToStringSidA(owner.user.User.Sid, &user);
    CloseHandle(token);
    if (!user)
        return NULL;
    void *descriptor = NULL;
    char *text = string_format("D:P(A;;GA;;;%s)", user);
    ConvertStringSecurityDescriptorToSecurityDescriptorA(text, SDDL_REVISION_1, &descriptor, NULL);
    free(text);
    LocalFree(user);
    return descriptor;
}
