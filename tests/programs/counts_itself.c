// counts_itself COMMAND...: prints the command's instructions, counted in the way of perf stat.
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_HARDWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_HW_INSTRUCTIONS,
                                         .disabled = 1,
                                         .enable_on_exec = 1,
                                         .inherit = 1};
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (count < 2 || event < 0)
        return 1;
    if (fork() == 0)
        return execvp(arguments[1], arguments + 1);
    wait(NULL);
    uint64_t instructions;
    if (read(event, &instructions, sizeof instructions) != sizeof instructions)
        return 1;
    printf("%ju\n", (uintmax_t)instructions);
}
