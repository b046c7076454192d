#include "shim/tunnel_end.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/exec/account.h"
#include "common/exec/console.h"
#include "common/exec/message.h"
#include "common/exec/tunnel.h"

struct tunnel_end {
    struct tunnel tunnel;
    int socket; // to the supervisor; -1 once it has gone
    struct tunnel_files user;
    bool has_pending_notice;
};

// Returns the command's end of a new pipe, or -1.
static int open_stream(struct tunnel_end *end, int number)
{
    int ends[2];
    if (pipe(ends) != 0)
        return -1;
    bool is_input = number == STDIN_FILENO;
    int ours = ends[is_input];
    fcntl(ours, F_SETFL, O_NONBLOCK);
    end->tunnel.streams[number] =
        (struct tunnel_stream){ours, .is_read = !is_input, .is_written = is_input};
    return ends[!is_input];
}

// The supervisor makes the command's terminal after the user's, so it is given one like that.
static bool start_command(struct tunnel_end *end, str request)
{
    const struct tunnel_files *user = &end->user;
    int files[MESSAGE_MAX_FILES], master = -1, slave = -1;
    if (user->is_terminal[STDIN_FILENO] &&
        openpty(&master, &slave, NULL, &user->settings, &user->size) != 0)
        return false;
    for (int i = 0; i < MESSAGE_MAX_FILES; i++) {
        if (slave >= 0 && user->is_terminal[i])
            files[i] = dup(slave);
        else if (i == STDERR_FILENO && user->errors_join_output)
            files[i] = dup(files[STDOUT_FILENO]);
        else
            files[i] = open_stream(end, i);
        if (files[i] < 0)
            return false;
    }
    bool ok = message_send(end->socket, MESSAGE_RUN, request, files, MESSAGE_MAX_FILES);
    for (int i = 0; i < MESSAGE_MAX_FILES; i++)
        close(files[i]);
    return ok;
}

// Only this end can see whether the terminal makes a signal of Ctrl-C.
static void notice_keys(struct tunnel_end *end, int terminal, str keys)
{
    enum console_event event = console_classify(terminal, keys);
    if (event == CONSOLE_QUIET || (event == CONSOLE_TYPED && !end->has_pending_notice))
        return;
    end->has_pending_notice = event == CONSOLE_INTERRUPT;
    const struct signal_notice notice = {.number = end->has_pending_notice ? SIGINT : 0};
    message_send(end->socket, MESSAGE_SIGNAL, (str){(const char *)&notice, sizeof notice}, NULL, 0);
}

static bool handle_frame(struct tunnel_end *end, const struct tunnel_frame *frame)
{
    const struct tunnel_stream *terminal = &end->tunnel.streams[TUNNEL_TERMINAL];
    str content = frame->content;
    if (frame->type == TUNNEL_MESSAGE && frame->number == MESSAGE_RUN)
        return start_command(end, content);
    if (frame->type == TUNNEL_MESSAGE)
        message_send(end->socket, frame->number, content, NULL, 0);
    else if (frame->type == TUNNEL_FILES && content.length == sizeof end->user)
        memcpy(&end->user, content.data, content.length);
    else if (!terminal->is_written)
        return true;
    else if (frame->type == TUNNEL_RESIZE && content.length == sizeof(struct winsize))
        ioctl(terminal->fd, TIOCSWINSZ, content.data);
    else if (frame->type == TUNNEL_DATA && frame->number == TUNNEL_TERMINAL && content.length)
        notice_keys(end, terminal->fd, content);
    return true;
}

static void pass_message_out(struct tunnel_end *end)
{
    struct message message = {0};
    bool has_message = message_receive(end->socket, &message);
    if (!has_message || message.type == MESSAGE_EXIT) {
        tunnel_drain(&end->tunnel);
        close(end->socket);
        end->socket = -1;
    }
    if (has_message)
        tunnel_send(&end->tunnel, TUNNEL_MESSAGE, message.type, buffer_str(&message.content));
    if (has_message && message.type == MESSAGE_TERMINAL && message.file_count == 1) {
        fcntl(message.files[0], F_SETFL, O_NONBLOCK);
        end->tunnel.streams[TUNNEL_TERMINAL] =
            (struct tunnel_stream){message.files[0], .is_read = true, .is_written = true};
    }
    buffer_free(&message.content);
}

static bool copy_until_end(struct tunnel_end *end, struct error *error)
{
    struct tunnel *tunnel = &end->tunnel;
    while (!tunnel->has_ended && (end->socket >= 0 || tunnel->outgoing.length)) {
        struct pollfd supervisor = {end->socket, POLLIN, 0};
        tunnel_wait(tunnel, &supervisor, 1, -1);
        struct tunnel_frame frame;
        while (tunnel_next(tunnel, &frame))
            if (!handle_frame(end, &frame))
                return error_system(error, "cannot start the command");
        if (supervisor.revents)
            pass_message_out(end);
    }
    return true;
}

// The pipes are made as the user, or the command could not open /dev/stdout.
bool tunnel_end_run(struct error *error)
{
    struct tunnel_end end = {{.input = STDIN_FILENO, .output = STDOUT_FILENO},
                             .socket = socket(AF_UNIX, SOCK_STREAM, 0)};
    const struct sockaddr_un address = {AF_UNIX, RELAY_INNER_SOCKET};
    if (end.socket < 0 || connect(end.socket, (struct sockaddr *)&address, sizeof address) != 0)
        return error_system(error, "cannot connect to %s", address.sun_path);
    if (!account_take_ids(error))
        return false;
    signal(SIGPIPE, SIG_IGN);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    bool ok = copy_until_end(&end, error);
    tunnel_free(&end.tunnel);
    return ok;
}
