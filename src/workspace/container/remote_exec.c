#include "workspace/container/remote_exec.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/exec/message.h"
#include "common/exec/request.h"
#include "common/exec/tunnel.h"
#include "common/shim_api/shim_protocol.h"

// How long nothing may happen before an interrupted command is given up: its container no longer
// answers, or nobody reads the rest of its output.
enum {
    SILENT_CONTAINER_MS = 15000,
    UNREAD_OUTPUT_MS = 500,
    // For the engine's client to pass on the end of its input.
    CLIENT_EXIT_MS = 5000,
};

struct remote_exec {
    struct tunnel tunnel;
    int socket; // to kernkit
    struct signal_notice signal;
    struct exit_notice exit;
    bool has_exit;
};

static bool is_same_file(int a, int b)
{
    struct stat first, second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

// Output and errors that go to one file share a stream, which keeps them in order.
static void open_streams(struct remote_exec *remote, const struct message *run)
{
    struct exec_request request = request_read(buffer_str(&run->content));
    const int *files = run->files;
    struct tunnel_files user = {.errors_join_output =
                                    is_same_file(files[STDOUT_FILENO], files[STDERR_FILENO])};
    bool has_terminal =
        request.wants_terminal && tcgetattr(files[STDIN_FILENO], &user.settings) == 0;
    ioctl(files[STDIN_FILENO], TIOCGWINSZ, &user.size);
    for (int i = 0; i < MESSAGE_MAX_FILES; i++) {
        user.is_terminal[i] = has_terminal && isatty(files[i]);
        if (!user.is_terminal[i])
            remote->tunnel.streams[i] = (struct tunnel_stream){
                files[i], .is_read = i == STDIN_FILENO, .is_written = i != STDIN_FILENO};
    }
    tunnel_send(&remote->tunnel, TUNNEL_FILES, 0, (str){(const char *)&user, sizeof user});
    VEC_FREE(&request.argv);
    VEC_FREE(&request.variables);
}

// False if kernkit has gone.
static bool pass_message_in(struct remote_exec *remote)
{
    struct message message = {0};
    bool ok = message_receive(remote->socket, &message);
    if (ok && message.type == MESSAGE_RUN && message.file_count == MESSAGE_MAX_FILES)
        open_streams(remote, &message);
    if (ok && message.type == MESSAGE_SIGNAL && !remote->signal.is_final)
        message_read(&message, &remote->signal, sizeof remote->signal);
    if (ok)
        tunnel_send(&remote->tunnel, TUNNEL_MESSAGE, message.type, buffer_str(&message.content));
    buffer_free(&message.content);
    return ok;
}

// kernkit gets a socket in place of the terminal's master side.
static void open_terminal(struct remote_exec *remote)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0)
        _exit(EXIT_FAILURE);
    message_send(remote->socket, MESSAGE_TERMINAL, STR(""), &ends[1], 1);
    close(ends[1]);
    remote->tunnel.streams[TUNNEL_TERMINAL] =
        (struct tunnel_stream){ends[0], .is_read = true, .is_written = true};
}

// The command's end is held back until its output has been written.
static void pass_message_out(struct remote_exec *remote, const struct tunnel_frame *frame)
{
    if (frame->number == MESSAGE_TERMINAL) {
        open_terminal(remote);
    } else if (frame->number == MESSAGE_EXIT && frame->content.length == sizeof remote->exit) {
        memcpy(&remote->exit, frame->content.data, sizeof remote->exit);
        remote->has_exit = true;
    } else {
        message_send(remote->socket, frame->number, frame->content, NULL, 0);
    }
}

static void pass_size(struct remote_exec *remote, int signals)
{
    struct signalfd_siginfo arrived;
    struct winsize size;
    if (read(signals, &arrived, sizeof arrived) > 0 && ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        tunnel_send(&remote->tunnel, TUNNEL_RESIZE, 0, (str){(const char *)&size, sizeof size});
}

static int choose_timeout_ms(const struct remote_exec *remote)
{
    if (remote->has_exit && remote->signal.number)
        return UNREAD_OUTPUT_MS;
    return remote->signal.is_final ? SILENT_CONTAINER_MS : -1;
}

static void copy_until_end(struct remote_exec *remote)
{
    struct tunnel *tunnel = &remote->tunnel;
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    int signals = signalfd(-1, &resize, 0);
    while (!(tunnel->has_ended || remote->has_exit) || tunnel_has_pending(tunnel)) {
        struct pollfd watched[] = {{remote->socket, POLLIN, 0}, {signals, POLLIN, 0}};
        if (!tunnel_wait(tunnel, watched, COUNT_OF(watched), choose_timeout_ms(remote)))
            break;
        if (watched[0].revents && !pass_message_in(remote))
            return;
        if (watched[1].revents)
            pass_size(remote, signals);
        struct tunnel_frame frame;
        while (tunnel_next(tunnel, &frame))
            if (frame.type == TUNNEL_MESSAGE)
                pass_message_out(remote, &frame);
    }
    if (!remote->exit.interrupted && (remote->signal.is_final || tunnel_has_pending(tunnel)))
        remote->exit.interrupted = remote->signal.number;
    if (remote->has_exit)
        message_send(remote->socket, MESSAGE_EXIT,
                     (str){(const char *)&remote->exit, sizeof remote->exit}, NULL, 0);
}

// The end of its input makes the supervisor end a command that still runs.
static void stop_client(int channel, pid_t client)
{
    char ignored[4096];
    shutdown(channel, SHUT_WR);
    while (poll(&(struct pollfd){channel, POLLIN, 0}, 1, CLIENT_EXIT_MS) > 0 &&
           read(channel, ignored, sizeof ignored) > 0)
        continue;
    kill(-client, SIGKILL);
    waitpid(client, NULL, 0);
}

// kernkit passes signals on as messages. Its other files are closed, since some are locks.
static _Noreturn void run_outer_end(const string_list *command, int socket, int log)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGTSTP);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    dup2(socket, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);

    int ends[2];
    pid_t client = 0;
    struct error error;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        !link_spawn(command, (const int[]){ends[1], ends[1], STDERR_FILENO}, &client, &error))
        _exit(EXIT_FAILURE);
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    struct remote_exec remote = {{.input = ends[0], .output = ends[0]}, .socket = STDOUT_FILENO};
    copy_until_end(&remote);
    // docker reports some errors on its standard output.
    file_write_fd(STDERR_FILENO,
                  str_drop(buffer_str(&remote.tunnel.incoming), remote.tunnel.taken));
    stop_client(ends[0], client);
    _exit(EXIT_SUCCESS);
}

bool remote_exec_connect(struct workspace *workspace, const char *container, int *socket,
                         struct error *error)
{
    struct container_link *link = &workspace->link;
    int other_end = -1;
    link_close(link);
    if (!link_open(link, &other_end, error))
        return false;
    string_list command = {0};
    ARGV_ADD(&command, engine_names[workspace->settings.engine], "exec", "--interactive");
    // With no terminal, podman would still take these bytes in the stream for its detach keys.
    if (workspace->settings.engine == ENGINE_PODMAN)
        ARGV_ADD(&command, "--detach-keys=");
    ARGV_ADD(&command, "--workdir=/", container, (RELAY_FOLDER "/" SHIM_PROGRAM),
             SHIM_TUNNEL_OPTION);
    link->pid = fork();
    if (link->pid == 0)
        run_outer_end(&command, other_end, link->log);
    VEC_FREE(&command);
    close(other_end);
    if (link->pid < 0)
        return error_system(error, "cannot connect to the container");
    *socket = link->socket;
    link->socket = -1;
    return true;
}
