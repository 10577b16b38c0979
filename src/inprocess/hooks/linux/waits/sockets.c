#include "hooks/linux/waits/sockets.h"

#include <netinet/in.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/un.h>

enum { HOST_TEXT_BYTES = 48, IPV4_AT = 12 };

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un path;
        struct sockaddr_storage room;
    };
    socklen_t bytes; // 0 if there is none
};

// IPv4 is mapped into IPv6, as a socket that serves both reports it.
struct endpoint {
    uint8_t host[16];
    uint16_t port;
};

void print_to(char *text, size_t room, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, room, format, arguments);
    va_end(arguments);
}

static struct address ask_address(long call, int descriptor) {
    struct address address = {.bytes = sizeof address.room};
    if (own_system_call(call, (word)descriptor, (word)&address.any, (word)&address.bytes, 0, 0))
        address.bytes = 0;
    return address;
}

static struct address copy_address(const struct sockaddr *given, socklen_t bytes) {
    struct address address = {.bytes = given && bytes <= sizeof address.room ? bytes : 0};
    if (address.bytes)
        memcpy(&address.room, given, address.bytes);
    return address;
}

static struct endpoint endpoint_of(const struct address *address) {
    const uint8_t *port = (const uint8_t *)&address->v4.sin_port;
    struct endpoint endpoint = {{[10] = 0xff, [11] = 0xff}, (uint16_t)(port[0] << 8 | port[1])};
    if (address->any.sa_family == AF_INET6)
        memcpy(endpoint.host, &address->v6.sin6_addr, sizeof endpoint.host);
    else
        memcpy(endpoint.host + IPV4_AT, &address->v4.sin_addr, sizeof address->v4.sin_addr);
    return endpoint;
}

static bool is_ipv4(const struct endpoint *endpoint) {
    return memcmp(endpoint->host, (uint8_t[IPV4_AT]){[10] = 0xff, [11] = 0xff}, IPV4_AT) == 0;
}

static bool is_loopback(const struct endpoint *endpoint) {
    return is_ipv4(endpoint) ? endpoint->host[IPV4_AT] == 127
                             : memcmp(endpoint->host, (uint8_t[16]){[15] = 1}, 16) == 0;
}

// The first run of zeroes is left out.
static void print_host(char text[HOST_TEXT_BYTES], const struct endpoint *endpoint) {
    const uint8_t *host = endpoint->host;
    if (is_ipv4(endpoint)) {
        print_to(text, HOST_TEXT_BYTES, "%u.%u.%u.%u", host[12], host[13], host[14], host[15]);
        return;
    }
    enum { BEFORE_GAP, IN_GAP, AFTER_GAP } state = BEFORE_GAP;
    print_to(text, HOST_TEXT_BYTES, "[");
    for (size_t i = 0; i < 16; i += 2) {
        unsigned group = (unsigned)host[i] << 8 | host[i + 1];
        size_t length = strlen(text);
        if (group || state == AFTER_GAP)
            print_to(text + length, HOST_TEXT_BYTES - length, "%s%x",
                     i && state != IN_GAP ? ":" : "", group);
        else if (state == BEFORE_GAP)
            print_to(text + length, HOST_TEXT_BYTES - length, "::");
        state = state == AFTER_GAP || (group && state == IN_GAP) ? AFTER_GAP
                : group                                          ? BEFORE_GAP
                                                                 : IN_GAP;
    }
    print_to(text + strlen(text), 2, "]");
}

static union wire_subject channel_of_port(int type, uint16_t port) {
    return wire_subject_of(WIRE_ON_SOCKET, hash_bytes((uint64_t)type, &port, sizeof port));
}

static union wire_subject channel_between(const struct endpoint *from, const struct endpoint *to) {
    return wire_subject_of(WIRE_ON_SOCKET,
                           hash_bytes(hash_bytes(0, from, sizeof *from), to, sizeof *to));
}

// The ports of clients are left out of the name, or each connection would have its own.
static struct socket_facts internet_facts(int type, const struct address *own,
                                          const struct address *peer, bool was_accepted, char *name,
                                          size_t room) {
    struct endpoint here = endpoint_of(own), there = endpoint_of(peer);
    struct socket_facts facts = {.input = channel_of_port(type, here.port),
                                 .output = wire_subject_of(WIRE_ON_SOCKET, 0),
                                 .is_settled = here.port};
    char host[HOST_TEXT_BYTES];
    print_host(host, peer->bytes ? &there : &here);
    if (!peer->bytes) {
        print_to(name, room, "%s port %u", type == SOCK_STREAM ? "listening on" : "UDP", here.port);
        return facts;
    }
    if (was_accepted)
        print_to(name, room, "%s, a client of port %u", host, here.port);
    else
        print_to(name, room, "%s:%u", host, there.port);
    bool is_local = is_loopback(&there) || memcmp(here.host, there.host, sizeof here.host) == 0;
    facts.listener = is_local ? channel_of_port(type, there.port) : facts.output;
    facts.output = type == SOCK_STREAM ? channel_between(&here, &there) : facts.listener;
    if (type == SOCK_STREAM)
        facts.input = channel_between(&there, &here);
    return facts;
}

// An abstract name starts with a NUL, which is shown as @.
static size_t path_length(const struct address *address) {
    size_t start = offsetof(struct sockaddr_un, sun_path);
    size_t length = address->bytes > start ? address->bytes - start : 0;
    length = length < sizeof address->path.sun_path ? length : sizeof address->path.sun_path;
    return address->path.sun_path[0] ? strnlen(address->path.sun_path, length) : length;
}

static union wire_subject channel_of_path(const struct address *address) {
    return wire_subject_of(WIRE_ON_SOCKET,
                           hash_bytes(AF_UNIX, address->path.sun_path, path_length(address)));
}

static struct socket_facts unix_facts(int type, uint64_t inode, const struct address *own,
                                      const struct address *peer, char *name, size_t room) {
    const struct address *named = path_length(peer) ? peer : own;
    size_t length = path_length(named), is_abstract = length && !named->path.sun_path[0];
    print_to(name, room, "%s%.*s%s", is_abstract ? "@" : "", (int)(length - is_abstract),
             named->path.sun_path + is_abstract,
             !length                               ? "socket pair"
             : named == peer || type == SOCK_DGRAM ? ""
             : peer->bytes                         ? ", a client"
                                                   : ", listening");
    struct socket_facts facts = {wire_subject_of(WIRE_ON_UNIX_SOCKET, inode),
                                 wire_subject_of(WIRE_ON_UNIX_PEER_OF, inode),
                                 channel_of_path(peer), peer->bytes || length};
    if (path_length(own) && (!peer->bytes || type == SOCK_DGRAM))
        facts.input = channel_of_path(own);
    if (path_length(peer) && type == SOCK_DGRAM)
        facts.output = facts.listener;
    return facts;
}

struct socket_facts socket_facts_of(int descriptor, uint64_t inode, const struct origin *origin,
                                    char *name, size_t room) {
    int type = 0;
    own_system_call(SYS_getsockopt, (word)descriptor, SOL_SOCKET, SO_TYPE, (word)&type,
                    (word) & (socklen_t){sizeof type});
    struct address own = ask_address(SYS_getsockname, descriptor);
    struct address peer = ask_address(SYS_getpeername, descriptor);
    if (!peer.bytes)
        peer = copy_address(origin->peer, origin->peer_bytes);
    if (own.any.sa_family == AF_UNIX)
        return unix_facts(type, inode, &own, &peer, name, room);
    if (own.any.sa_family == AF_INET || own.any.sa_family == AF_INET6)
        return internet_facts(type, &own, &peer, origin->was_accepted, name, room);
    print_to(name, room, own.any.sa_family == AF_NETLINK ? "netlink" : "socket of family %u",
             own.any.sa_family);
    union wire_subject none = wire_subject_of(WIRE_ON_SOCKET, 0);
    return (struct socket_facts){none, none, none, true};
}

union wire_subject datagram_channel(const struct sockaddr *given, socklen_t bytes) {
    struct address address = copy_address(given, bytes);
    struct endpoint endpoint = endpoint_of(&address);
    bool is_internet = address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6;
    return address.any.sa_family == AF_UNIX        ? channel_of_path(&address)
           : is_internet && is_loopback(&endpoint) ? channel_of_port(SOCK_DGRAM, endpoint.port)
                                                   : wire_subject_of(WIRE_ON_SOCKET, 0);
}
