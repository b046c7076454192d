#include "shim/server.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/vec.h"
#include "common/exec/account.h"
#include "common/exec/message.h"
#include "common/exec/supervisor.h"

// Returns -1, with errno, on failure.
static int open_socket(struct sockaddr_un address)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    unlink(address.sun_path);
    if (fd < 0)
        return -1;
    if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    close(fd);
    return -1;
}

typedef VEC(pid_t) pid_list;

static void remove_pid(pid_list *pids, pid_t pid)
{
    for (size_t i = 0; i < pids->count; i++) {
        if (pids->items[i] == pid) {
            pids->items[i] = *VEC_LAST(pids);
            pids->count--;
            return;
        }
    }
}

// As process 1, the server also has to reap every orphan.
static void reap(pid_list *supervisors)
{
    pid_t pid = waitpid(-1, NULL, WNOHANG);
    while (pid > 0) {
        remove_pid(supervisors, pid);
        pid = waitpid(-1, NULL, WNOHANG);
    }
}

// The hello message is "1" or "0", for whether other commands are running, and then the setup.
static void accept_client(int listener, const char *setup, const sigset_t *old_mask,
                          pid_list *supervisors)
{
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        struct buffer hello = {0};
        dup2(connection, STDIN_FILENO);
        closefrom(STDERR_FILENO + 1);
        sigprocmask(SIG_SETMASK, old_mask, NULL);
        buffer_printf(&hello, "%d%s", supervisors->count > 0, setup);
        message_send(STDIN_FILENO, MESSAGE_HELLO, buffer_str(&hello), NULL, 0);
        supervisor_run(STDIN_FILENO, true);
    }
    if (pid > 0)
        VEC_PUSH(supervisors, pid);
    close(connection);
}

bool server_run(const char *user, const char *setup, struct error *error)
{
    sigset_t watched, old_mask;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGINT);
    sigprocmask(SIG_BLOCK, &watched, &old_mask);
    int inner = open_socket((struct sockaddr_un){AF_UNIX, RELAY_INNER_SOCKET});
    if (!account_become(user, error))
        return false;
    if (!*setup)
        return true;
    // A folder that is shared with a virtual machine may not take a socket.
    int shared = open_socket((struct sockaddr_un){AF_UNIX, RELAY_FOLDER "/" RELAY_SOCKET});
    if (shared < 0 && inner < 0)
        return error_system(error, "cannot listen on " RELAY_FOLDER "/" RELAY_SOCKET);
    struct pollfd events[] = {
        {signalfd(-1, &watched, SFD_CLOEXEC), POLLIN, 0}, {shared, POLLIN, 0}, {inner, POLLIN, 0}};
    struct signalfd_siginfo received = {.ssi_signo = SIGCHLD};
    pid_list supervisors = {0};
    while (received.ssi_signo == SIGCHLD && poll(events, COUNT_OF(events), -1) >= 0) {
        if (events[0].revents && read(events[0].fd, &received, sizeof received) < 0)
            break;
        reap(&supervisors);
        for (size_t i = 1; i < COUNT_OF(events); i++)
            if (events[i].revents)
                accept_client(events[i].fd, setup, &old_mask, &supervisors);
    }
    VEC_FREE(&supervisors);
    return true;
}

// kernkit runs one command at a time. If it is killed, the last one's supervisor needs a moment to
// end that command, before the end of process 1 kills all that is left.
void server_run_on_stdin(void)
{
    signal(SIGCHLD, SIG_IGN);
    message_send(STDIN_FILENO, MESSAGE_HELLO, STR(""), NULL, 0);
    struct message message = {0};
    pid_t supervisor = -1;
    while (message_receive(STDIN_FILENO, &message) && message.file_count == 1) {
        supervisor = fork();
        if (supervisor == 0)
            supervisor_run(message.files[0], true);
        close(message.files[0]);
    }
    if (supervisor > 0)
        waitpid(supervisor, NULL, 0);
    buffer_free(&message.content);
}
