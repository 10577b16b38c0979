#include "server/guard.h"

#include "os/host.h"
#include "os_sockets.h"

#include <stdio.h>
#include <string.h>

static bool is_loopback(struct in_addr address) {
    return ntohl(address.s_addr) >> 24 == INADDR_LOOPBACK >> 24;
}

static bool draw_secret(char *digits, size_t length) {
    unsigned char secret[TOKEN_LENGTH / 2];
    if (!host_random(secret, length / 2))
        return false;
    for (size_t i = 0; i < length / 2; i++)
        snprintf(digits + 2 * i, 3, "%02x", secret[i]);
    return true;
}

bool guard_init(struct guard *guard, const char *address, struct error *error) {
    struct in_addr parsed;
    if (inet_pton(AF_INET, address, &parsed) != 1)
        return error_set(error, "'%.200s' is no IPv4 address, such as 127.0.0.1", address);
    guard->is_loopback = is_loopback(parsed);
    return (draw_secret(guard->token, TOKEN_LENGTH) && draw_secret(guard->ticket, TICKET_LENGTH)) ||
           error_set_errno(error, "cannot draw a random token");
}

// Any other name could be one that a stranger's DNS points here. The port is free, for tunnels.
static bool is_own_host(const struct guard *guard, const char *host) {
    char name[64];
    snprintf(name, sizeof name, "%s", host);
    char *colon = strrchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, "0123456789")])
        *colon = '\0';
    struct in_addr address;
    return strcmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
           (inet_pton(AF_INET, name, &address) == 1 &&
            (is_loopback(address) || !guard->is_loopback));
}

static bool is_own_origin(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    return strncmp(origin, scheme, strlen(scheme)) == 0 &&
           strcmp(origin + strlen(scheme), host) == 0;
}

// Takes as long wherever the first wrong digit is.
static bool starts_with_secret(const char *path, const char *secret) {
    size_t length = strlen(secret);
    if (!path || strnlen(path, length + 2) < length + 2)
        return false;
    int difference = (path[0] ^ '/') | (path[length + 1] ^ '/');
    for (size_t i = 0; i < length; i++)
        difference |= path[i + 1] ^ secret[i];
    return !difference;
}

bool guard_sees_ticket(const struct guard *guard, const char *path, const char *host,
                       const char *origin) {
    return host && is_own_host(guard, host) && !origin && starts_with_secret(path, guard->ticket);
}

const char *guard_admit(const struct guard *guard, const char *path, const char *host,
                        const char *origin, struct error *error) {
    if (!host || !is_own_host(guard, host))
        error_set(error, "wrong Host: open the viewer as localhost, or by its address in digits");
    else if (origin && !is_own_origin(origin, host))
        error_set(error, "wrong Origin: only the viewer's own page may ask");
    else if (!starts_with_secret(path, guard->token))
        error_set(error, "wrong token: open the whole URL that weft printed");
    else
        return path + TOKEN_LENGTH + 2;
    return NULL;
}
