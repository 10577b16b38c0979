// weft doctor: what this machine lets this user record, and how to get the rest.
#include "base/array.h"
#include "base/memory.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/linux/doctor_symbols.h"
#include "cli/options.h"
#include "record/linux/perf/survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void put_finding(const char *subject, bool works, const char *detail, const char *remedy) {
    printf("%-4s %-17s %s\n", works ? "yes" : "no", subject, detail);
    if (!works && remedy)
        printf("%22s %s\n", "to get it:", remedy);
}

static void put_memory_findings(const struct sampler_abilities *can) {
    static const char remedy[] = "sudo prlimit --pid $$ --memlock=unlimited";
    char *detail = string_format("up to %s of each stack", format_size(can->stack_bytes).text);
    put_finding("deep stacks", can->whole_stacks, detail, remedy);
    put_finding("locked memory", can->leaves_headroom, "left for the program, as for io_uring",
                remedy);
    free(detail);
}

static void put_privileged_findings(const struct sampler_abilities *can) {
    bool is_root = geteuid() == 0;
    const char *grant = is_root ? "start the container with --cap-add PERFMON --cap-add SYSLOG"
                                : "sudo sysctl kernel.perf_event_paranoid=1";
    put_finding("kernel frames", can->samples_kernel,
                can->samples_kernel ? "in stacks" : "time in the kernel is only counted", grant);
    put_finding("wait stacks", can->wait_stacks,
                can->wait_stacks ? "where a thread blocks, with --waits"
                                 : "only at libc's calls, with --waits",
                grant);
    put_finding("wakers", can->wakers, "who ends a wait, with --waits",
                is_root ? "mount -t tracefs nodev /sys/kernel/tracing"
                        : "sudo weft record --waits -- COMMAND");
}

static void put_findings(void) {
    struct sampler_abilities usual, with_waits;
    struct error error;
    put_finding("zones", true, "and all else that <weft.h> marks", NULL);
    put_finding("locks", true, "who waits and who holds, with --locks", NULL);
    if (!sampler_survey(false, &usual, &error) || !sampler_survey(true, &with_waits, &error)) {
        bool by_timer = sampler_probe() == SAMPLER_DENIED;
        put_finding("CPU samples", by_timer,
                    by_timer ? "by timer, no faster than the kernel's tick" : error.message, NULL);
        put_finding("context switches", false, error.message, NULL);
        return;
    }
    put_finding("CPU samples", true, "of all threads and child processes", NULL);
    put_finding("context switches", true, "running, preempted and blocked time", NULL);
    put_memory_findings(&usual);
    put_privileged_findings(&with_waits);
}

int command_doctor(int argc, char **argv) {
    struct symbols_request request = {0};
    const struct cli_option options[] = {
        {"all", 0, NULL, "list every symbol that is defined twice, also malloc and weak ones",
         option_flag, &request.shows_all},
        {"format", 0, "text|json|csv", "of that list (text)", option_format, &request.format},
    };
    const struct syntax syntax = {
        .command = "doctor",
        .usage = "[PROGRAM|LIBRARY|TRACE] [OPTIONS]",
        .description =
            "Says what this machine lets this user record, and how to get the rest.\n"
            "Given a file, it lists instead the symbols that two of the loaded files define,\n"
            "whose calls get captured, and their USDT probes.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct operands operands;
    int status;
    if (!options_parse(&syntax, argc, argv, &operands, &status))
        return status;
    if (operands.count > 1)
        return usage_error(&syntax, "unexpected '%.200s'", operands.words[1]);
    if (operands.count)
        return doctor_symbols(operands.words[0], &request);
    if (request.shows_all || request.format != FORMAT_TEXT)
        return usage_error(&syntax, "the options need a program, a library or a trace");
    put_findings();
    return EXIT_SUCCESS;
}
