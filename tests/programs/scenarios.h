// A test program is a list of scenarios, on any system.
#pragma once

#include <weft.h>

#include <string.h>

#define EMIT(name, count)                                                                          \
    for (long left = (count); left > 0; left--) {                                                  \
        WEFT_ZONE(name);                                                                           \
    }

struct scenario {
    const char *name;
    void (*run)(char **arguments);
};

// Defines main(), which runs the scenario that the first argument names.
#define SCENARIOS(...)                                                                             \
    int main(int argc, char **argv) {                                                              \
        static const struct scenario all[] = {__VA_ARGS__};                                        \
        for (size_t i = 0; argc > 1 && i < sizeof all / sizeof *all; i++)                          \
            if (strcmp(all[i].name, argv[1]) == 0) {                                               \
                all[i].run(argv + 2);                                                              \
                return 0;                                                                          \
            }                                                                                      \
        return 98;                                                                                 \
    }
#define SCENARIO(function)                                                                         \
    { #function, function }
#define UNUSED __attribute__((unused))
