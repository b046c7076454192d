#include "common/exec/message.h"

#include <errno.h>
#include <sys/socket.h>

enum {
    MAX_CONTENT_BYTES = 64 << 20
};

struct message_header {
    uint32_t type, length;
};

union control_buffer {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(MESSAGE_MAX_FILES * sizeof(int))];
};

bool message_send(int socket, enum message_type type, str content, const int *files,
                  size_t file_count)
{
    struct message_header header = {type, (uint32_t)content.length};
    union control_buffer control = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){&header, sizeof header}, .msg_iovlen = 1};
    if (file_count) {
        packet.msg_control = control.bytes;
        packet.msg_controllen = CMSG_SPACE(file_count * sizeof *files);
        control.alignment.cmsg_len = CMSG_LEN(file_count * sizeof *files);
        control.alignment.cmsg_level = SOL_SOCKET;
        control.alignment.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), files, file_count * sizeof *files);
    }
    bool ok = sendmsg(socket, &packet, MSG_NOSIGNAL) == sizeof header;
    while (ok && content.length) {
        ssize_t sent = send(socket, content.data, content.length, MSG_NOSIGNAL);
        ok = sent > 0 || errno == EINTR;
        content = str_drop(content, (size_t)MAX(sent, 0));
    }
    return ok;
}

bool message_receive(int socket, struct message *message)
{
    struct message_header header;
    union control_buffer control = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){&header, sizeof header},
                            .msg_iovlen = 1,
                            .msg_control = control.bytes,
                            .msg_controllen = CMSG_LEN(MESSAGE_MAX_FILES * sizeof(int))};
    message->content.length = message->file_count = 0;
    if (recvmsg(socket, &packet, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof header ||
        header.length > MAX_CONTENT_BYTES)
        return false;
    if (packet.msg_controllen >= CMSG_LEN(0) && control.alignment.cmsg_type == SCM_RIGHTS) {
        message->file_count =
            MIN((control.alignment.cmsg_len - CMSG_LEN(0)) / sizeof(int), MESSAGE_MAX_FILES);
        memcpy(message->files, control.bytes + CMSG_LEN(0), message->file_count * sizeof(int));
    }
    message->type = (enum message_type)header.type;
    char *content = buffer_reserve(&message->content, header.length);
    while (message->content.length < header.length) {
        ssize_t got = recv(socket, content + message->content.length,
                           header.length - message->content.length, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        message->content.length += (size_t)MAX(got, 0);
    }
    content[header.length] = '\0';
    return true;
}

bool message_read(const struct message *message, void *notice, size_t size)
{
    if (message->content.length != size)
        return false;
    memcpy(notice, message->content.data, size);
    return true;
}
