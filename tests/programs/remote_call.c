// remote_call serve|call ADDRESS: requests over TCP, each a flow. The server sleeps in `culprit`.
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

#ifdef NO_FLOWS
#define FLOW(step, id) (void)(id)
#else
#define FLOW(step, id) WEFT_FLOW_##step("order", id)
#endif

enum { PORT = 7000, REQUESTS = 20, SLOW_REQUEST = 7 };

__attribute__((noinline)) static void culprit(uint64_t id) {
    usleep(id == SLOW_REQUEST ? 200000 : 1000);
    __asm__ volatile("");
}

static int serve(int listener, const struct sockaddr_in *address) {
    if (bind(listener, (const struct sockaddr *)address, sizeof *address) || listen(listener, 1))
        return 1;
    puts("ready");
    fflush(stdout);
    int link = accept(listener, NULL, NULL);
    for (uint64_t id; read(link, &id, sizeof id) == sizeof id;) {
        WEFT_ZONE("handle");
        FLOW(STEP, id);
        culprit(id);
        FLOW(STEP, id);
        if (write(link, &id, sizeof id) != sizeof id)
            return 1;
    }
    return 0;
}

static int call(int link, const struct sockaddr_in *address) {
    if (connect(link, (const struct sockaddr *)address, sizeof *address))
        return 1;
    for (uint64_t id = 1, answer; id <= REQUESTS; id++) {
        WEFT_ZONE("request");
        FLOW(BEGIN, id);
        if (write(link, &id, sizeof id) != sizeof id || read(link, &answer, sizeof id) != sizeof id)
            return 1;
        FLOW(END, answer);
    }
    return 0;
}

int main(int argc, char **argv) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    if (argc != 3 || !inet_aton(argv[2], &address.sin_addr))
        return 2;
    return (strcmp(argv[1], "serve") == 0 ? serve : call)(socket(AF_INET, SOCK_STREAM, 0),
                                                          &address);
}
