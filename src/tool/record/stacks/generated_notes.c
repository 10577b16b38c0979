#include "record/stacks/generated_notes.h"

#include "patterns/glob.h"

#include <string.h>

static const struct {
    const char *modules[3], *advice;
} runtimes[] = {
    {{"node", "libnode.so*"}, "run node with --perf-basic-prof, or for lines too with --perf-prof"},
    {{"libjvm.so"},
     "run java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
    {{"libcoreclr.so"}, "for .NET set DOTNET_PerfMapEnabled=1"},
    {{"*_dri.so", "libgallium*", "libvulkan_lvp.so"},
     "llvmpipe writes them only if Mesa is built with -DPROFILE, and PERF_BUILDID_DIR is set"},
};

static bool has_module(struct modules *modules, const char *pattern) {
    const struct module *module;
    for (uint32_t number = 0; pattern && (module = modules_by_number(modules, number)); number++)
        if (module->trace_id &&
            glob_matches(pattern, basename(module->path), strlen(basename(module->path))))
            return true;
    return false;
}

void generated_notes_write(struct modules *modules, struct trace_writer *writer) {
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        bool is_used = false;
        for (size_t j = 0; j < COUNT_OF(runtimes[i].modules); j++)
            is_used |= has_module(modules, runtimes[i].modules[j]);
        if (is_used)
            trace_writer_note(writer, "generated code has no names: %s", runtimes[i].advice);
    }
}

void generated_notes_write_attached(struct modules *modules, struct trace_writer *writer) {
    static const char *const interpreters[] = {"python3*", "libpython3*", "lua5*", "liblua*",
                                               "luajit*"};
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(interpreters); i++)
        has_any |= has_module(modules, interpreters[i]);
    if (has_any)
        trace_writer_note(writer, "Python and Lua have only native frames after an attach: for the "
                                  "script's own, have weft start the program");
}
