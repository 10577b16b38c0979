#include "record/unix_peer.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static uint64_t peer_in(struct nlmsghdr *header, ssize_t bytes) {
    const size_t fixed = NLMSG_LENGTH(sizeof(struct unix_diag_msg));
    if (bytes < (ssize_t)fixed || header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return UNIX_SOCKET_IS_GONE;
    int left = (int)((size_t)bytes - fixed);
    for (struct rtattr *attribute = (void *)((char *)header + fixed); RTA_OK(attribute, left);
         attribute = RTA_NEXT(attribute, left)) {
        uint32_t peer;
        if (attribute->rta_type == UNIX_DIAG_PEER) {
            memcpy(&peer, RTA_DATA(attribute), sizeof peer);
            return peer;
        }
    }
    return UNIX_SOCKET_IS_GONE;
}

uint64_t unix_peer_of(uint64_t inode) {
    struct {
        struct nlmsghdr header;
        struct unix_diag_req request;
    } question = {{.nlmsg_len = sizeof question,
                   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                   .nlmsg_flags = NLM_F_REQUEST},
                  {.sdiag_family = AF_UNIX,
                   .udiag_states = UINT32_MAX,
                   .udiag_ino = (uint32_t)inode,
                   .udiag_show = UDIAG_SHOW_PEER,
                   .udiag_cookie = {UINT32_MAX, UINT32_MAX}}};
    struct nlmsghdr answer[32];
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return UNIX_SOCKET_IS_GONE;
    ssize_t bytes = send(kernel, &question, sizeof question, 0) > 0
                        ? recv(kernel, answer, sizeof answer, MSG_DONTWAIT)
                        : -1;
    close(kernel);
    return peer_in(answer, bytes);
}
