// Two threads of the C++ library take turns at one of its mutexes.
#include <mutex>
#include <thread>
#include <weft.h>

#include "burn.h"

static std::mutex table;

NOINLINE static void update_table() {
    WEFT_ZONE("update");
    std::lock_guard<std::mutex> held(table);
    burn_ms(20);
}

static void worker() {
    for (int i = 0; i < 5; i++)
        update_table();
    KEEP_FRAME();
}

int main() {
    std::thread first(worker), second(worker);
    first.join();
    second.join();
}
