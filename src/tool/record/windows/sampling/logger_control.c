#include "record/windows/sampling/logger_control.h"

#include "base/array.h"
#include "os/windows/ntdll.h"
#include "record/etw/payloads.h"

#include <windows.h>

#include <evntrace.h>

enum { BUFFER_KIB = 256, BUFFERS_PER_CPU = 4, MOST_BUFFERS_PER_CPU = 32, CLOCK_IS_QPC = 1 };

struct properties {
    EVENT_TRACE_PROPERTIES fixed;
    wchar_t name[LOGGER_NAME_UNITS];
};

void logger_name(uint32_t pid, wchar_t name[LOGGER_NAME_UNITS]) {
    swprintf(name, LOGGER_NAME_UNITS, L"weft-%u", pid);
}

static struct properties empty_properties(void) {
    return (struct properties){.fixed = {.Wnode = {.BufferSize = sizeof(struct properties),
                                                   .Flags = WNODE_FLAG_TRACED_GUID},
                                         .LoggerNameOffset = offsetof(struct properties, name)}};
}

static struct properties control(uint32_t pid, ULONG code) {
    struct properties properties = empty_properties();
    wchar_t name[LOGGER_NAME_UNITS];
    logger_name(pid, name);
    ControlTraceW(0, name, &properties.fixed, code);
    return properties;
}

uint32_t logger_interval(void) {
    // Looked up, since Wine's advapi32 lacks it.
    __typeof__(TraceQueryInformation) *query =
        SYSTEM_FUNCTION(query, L"advapi32.dll", "TraceQueryInformation");
    TRACE_PROFILE_INTERVAL setting = {0};
    if (query)
        query(0, TraceSampledProfileIntervalInfo, &setting, sizeof setting, NULL);
    return setting.Interval;
}

static void set_interval(uint32_t interval) {
    TRACE_PROFILE_INTERVAL setting = {.Interval = interval};
    TraceSetInformation(0, TraceSampledProfileIntervalInfo, &setting, sizeof setting);
}

static bool enable_profiling_privilege(void) {
    TOKEN_PRIVILEGES wanted = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
    HANDLE token;
    if (!LookupPrivilegeValueW(NULL, L"SeSystemProfilePrivilege", &wanted.Privileges[0].Luid) ||
        !OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token))
        return false;
    bool is_enabled = AdjustTokenPrivileges(token, FALSE, &wanted, 0, NULL, NULL) &&
                      GetLastError() == ERROR_SUCCESS;
    CloseHandle(token);
    return is_enabled;
}

static ULONG start_session(uint32_t pid, bool waits, TRACEHANDLE *session) {
    struct properties properties = empty_properties();
    EVENT_TRACE_PROPERTIES *fixed = &properties.fixed;
    DWORD cpus = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    // Any GUID but that of the one "NT Kernel Logger", which other tools may be using.
    fixed->Wnode.Guid =
        (GUID){pid, 0x7765, 0x4674, {0x9b, 0x2e, 0x51, 0xc4, 0x0d, 0x83, 0x6a, 0xf7}};
    fixed->Wnode.ClientContext = CLOCK_IS_QPC;
    fixed->BufferSize = BUFFER_KIB;
    fixed->MinimumBuffers = BUFFERS_PER_CPU * cpus;
    fixed->MaximumBuffers = MOST_BUFFERS_PER_CPU * cpus;
    fixed->FlushTimer = 1;
    fixed->LogFileMode = EVENT_TRACE_REAL_TIME_MODE | EVENT_TRACE_SYSTEM_LOGGER_MODE;
    fixed->EnableFlags = EVENT_TRACE_FLAG_PROCESS | EVENT_TRACE_FLAG_THREAD |
                         EVENT_TRACE_FLAG_IMAGE_LOAD | EVENT_TRACE_FLAG_PROFILE |
                         EVENT_TRACE_FLAG_CSWITCH | (waits ? EVENT_TRACE_FLAG_DISPATCHER : 0);
    wchar_t name[LOGGER_NAME_UNITS];
    logger_name(pid, name);
    return StartTraceW(session, name, fixed);
}

static ULONG ask_for_stacks(TRACEHANDLE session, bool waits) {
    CLASSIC_EVENT_ID events[] = {
        {{ETW_PROFILE_PROVIDER, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}},
         .Type = ETW_SAMPLE_OPCODE},
        {{ETW_THREAD_PROVIDER, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
         .Type = ETW_SWITCH_OPCODE}};
    return TraceSetInformation(session, TraceStackTracingInfo, events,
                               waits ? sizeof events : sizeof events[0]);
}

bool logger_start(uint32_t pid, uint32_t interval, bool waits, bool *has_stacks,
                  struct error *error) {
    static const char not_elevated[] = "--etw needs an elevated prompt";
    if (!enable_profiling_privilege())
        return error_set(error, not_elevated);
    control(pid, EVENT_TRACE_CONTROL_STOP); // what an earlier recorder with this pid left behind
    set_interval(interval);
    TRACEHANDLE session = 0;
    ULONG status = start_session(pid, waits, &session);
    *has_stacks = status == ERROR_SUCCESS && ask_for_stacks(session, waits) == ERROR_SUCCESS;
    if (status == ERROR_ACCESS_DENIED)
        return error_set(error, not_elevated);
    if (status == ERROR_NO_SYSTEM_RESOURCES)
        return error_set(error, "all the kernel's loggers are in use (see `logman query -ets`)");
    return status == ERROR_SUCCESS ||
           error_set(error, "the kernel logger did not start (error %lu)", status);
}

void logger_flush(uint32_t pid) {
    control(pid, EVENT_TRACE_CONTROL_FLUSH);
}

uint64_t logger_stop(uint32_t pid, uint32_t former_interval) {
    struct properties last = control(pid, EVENT_TRACE_CONTROL_STOP);
    if (former_interval)
        set_interval(former_interval);
    return (uint64_t)last.fixed.EventsLost + last.fixed.RealTimeBuffersLost;
}
