/* Packets that carry descriptors. Linked into both gradefs and the zygote. */
#include "runner/sandbox/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(MAX_PASSED_FDS * sizeof(int))];
} Rights;

bool packet_send(int socket, const void *data, size_t size, const int *fds, size_t fd_count)
{
    Rights rights = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size}, .msg_iovlen = 1};
    if (fd_count > 0) {
        rights.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(fd_count * sizeof *fds), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&rights.header), fds, fd_count * sizeof *fds);
        message.msg_control = &rights;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof *fds);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) >= 0;
}

ssize_t packet_receive(int socket, void *data, size_t size, int fds[MAX_PASSED_FDS])
{
    Rights rights;
    struct msghdr message = {.msg_iov = &(struct iovec){data, size},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = CMSG_LEN(MAX_PASSED_FDS * sizeof *fds)};
    memset(fds, -1, MAX_PASSED_FDS * sizeof *fds);
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (received <= 0)
        return received;
    if (CMSG_FIRSTHDR(&message))
        memcpy(fds, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));
    if (message.msg_flags & MSG_CTRUNC) {
        errno = EMFILE;
        return -1;
    }
    return received;
}
