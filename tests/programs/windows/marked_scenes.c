// What a marked program can do to itself, its children and its recorder.
#include "../scenarios.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include <aclapi.h>
#include <winternl.h>

static HANDLE start_thread(LPTHREAD_START_ROUTINE run, void *argument) {
    return CreateThread(NULL, 0, run, argument, 0, NULL);
}

static DWORD WINAPI park(void *is_parked) {
    EMIT("before parking", 10);
    WEFT_ZONE("parked");
    SetEvent(is_parked);
    Sleep(INFINITE);
    return 0;
}

static HANDLE park_a_thread(void) {
    HANDLE is_parked = CreateEventA(NULL, FALSE, FALSE, NULL),
           thread = start_thread(park, is_parked);
    WaitForSingleObject(is_parked, INFINITE);
    return thread;
}

static void dies(char **arguments) {
    for (int i = 0; i < 3; i++)
        park_a_thread();
    EMIT("work", 100000);
    WEFT_ZONE("fatal step");
    WEFT_MESSAGE("last words");
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    if (strcmp(arguments[0], "terminate") == 0)
        TerminateProcess(GetCurrentProcess(), 0x12345678);
    if (strcmp(arguments[0], "exit") == 0)
        ExitProcess(7);
    static int *volatile nowhere;
    *nowhere = 1; // NOLINT: the crash is the point
}

static void ends_a_thread(UNUSED char **arguments) {
    HANDLE thread = park_a_thread();
    TerminateThread(thread, 1);
    WaitForSingleObject(thread, INFINITE);
    EMIT("afterwards", 1);
}

static DWORD WINAPI flood(void *count) {
    SetLastError(1234);
    EMIT("flood", atol(count));
    return GetLastError();
}

static void floods(char **arguments) {
    HANDLE thread = start_thread(flood, arguments[0]);
    DWORD own = flood(arguments[0]), other;
    WaitForSingleObject(thread, INFINITE);
    GetExitCodeThread(thread, &other);
    printf("errors %lu %lu\n", own, other);
}

static void kills_its_recorder(char **arguments) {
    PROCESS_BASIC_INFORMATION self;
    NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &self, sizeof self,
                              NULL);
    EMIT("before", 1000);
    puts("ready");
    fflush(stdout);
    getchar();
    TerminateProcess(
        OpenProcess(PROCESS_TERMINATE, FALSE, (DWORD)self.InheritedFromUniqueProcessId), 9);
    floods(arguments);
    printf("recording %d\n", WEFT_RECORDING());
}

static void says_its_line(UNUSED char **arguments) {
    char line[4096];
    WideCharToMultiByte(CP_UTF8, 0, GetCommandLineW(), -1, line, sizeof line, NULL, NULL);
    puts(line);
    EMIT("said", 1);
}

static void has_children(char **arguments) {
    WEFT_ZONE("parent");
    for (int left = atoi(arguments[0]); left > 0; left--) {
        char program[MAX_PATH], line[] = "child floods 100";
        PROCESS_INFORMATION child;
        GetModuleFileNameA(NULL, program, sizeof program);
        CreateProcessA(program, line, NULL, NULL, TRUE, 0, NULL, NULL,
                       &(STARTUPINFOA){.cb = sizeof(STARTUPINFOA)}, &child);
        WaitForSingleObject(child.hProcess, INFINITE);
    }
}

static void says_its_invitation(UNUSED char **arguments) {
    puts(getenv("WEFT_RECORDER"));
    fflush(stdout);
    getchar();
}

static void say_who_may_open(HANDLE object) {
    union {
        TOKEN_USER user;
        char room[256];
    } own;
    HANDLE token;
    OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
    GetTokenInformation(token, TokenUser, &own, sizeof own, &(DWORD){0});
    ACL *list = NULL;
    GetSecurityInfo(object, SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &list, NULL,
                    &(void *){NULL});
    ACCESS_ALLOWED_ACE *entry;
    for (DWORD i = 0; list && GetAce(list, i, (void **)&entry); i++)
        printf("%s ", EqualSid(&entry->SidStart, own.user.User.Sid) ? "user" : "other");
    puts(list ? "" : "anyone");
}

static void looks_at_the_link(UNUSED char **arguments) {
    char name[64], *field = strchr(getenv("WEFT_RECORDER"), ':') + 1;
    int kind = snprintf(name, sizeof name, "Local\\weft-%.*s-m", (int)strcspn(field, ":"), field);
    say_who_may_open(OpenFileMappingA(READ_CONTROL, FALSE, name));
    for (const char *letter = "br"; *letter; letter++) {
        name[kind - 1] = *letter;
        say_who_may_open(OpenEventA(READ_CONTROL, FALSE, name));
    }
}

static void *main_fiber;

static void WINAPI in_fiber(UNUSED void *unused) {
    for (;;) {
        WEFT_ZONE("across threads");
        WEFT_ZONE_STACK();
        SwitchToFiber(main_fiber);
    }
}

static DWORD WINAPI run_fiber(void *fiber) {
    main_fiber = ConvertThreadToFiber(NULL);
    WEFT_FIBER_ENTER("job", fiber);
    SwitchToFiber(fiber);
    WEFT_FIBER_LEAVE();
    return 0;
}

static void moves_a_fiber(UNUSED char **arguments) {
    void *fiber = CreateFiber(0, in_fiber, NULL);
    for (int i = 0; i < 3; i++)
        WaitForSingleObject(start_thread(run_fiber, fiber), INFINITE);
}

static void hitches(UNUSED char **arguments) {
    for (int frame = 0; frame < 30; frame++) {
        WEFT_FRAME("main");
        WEFT_ZONE_DYNAMIC(frame == 20 ? "load" : "update");
        Sleep(frame == 20 ? 1200 : 1);
    }
    WEFT_FRAME("main");
}

SCENARIOS(SCENARIO(dies), SCENARIO(ends_a_thread), SCENARIO(floods), SCENARIO(kills_its_recorder),
          SCENARIO(says_its_line), SCENARIO(has_children), SCENARIO(says_its_invitation),
          SCENARIO(looks_at_the_link), SCENARIO(moves_a_fiber), SCENARIO(hitches))
