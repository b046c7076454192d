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

static int open_socket(struct error *error)
{
    struct sockaddr_un address = {AF_UNIX, RELAY_FOLDER "/" RELAY_SOCKET};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    unlink(address.sun_path);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    error_system(error, "cannot listen on %s", address.sun_path);
    if (fd >= 0)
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
        close(listener);
        sigprocmask(SIG_SETMASK, old_mask, NULL);
        buffer_printf(&hello, "%d%s", supervisors->count > 0, setup);
        message_send(connection, MESSAGE_HELLO, buffer_str(&hello), NULL, 0);
        supervisor_run(connection, true);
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
    if (!account_become(user, error))
        return false;
    if (!*setup)
        return true;
    int listener = open_socket(error);
    if (listener < 0)
        return false;
    struct pollfd events[] = {{signalfd(-1, &watched, SFD_CLOEXEC), POLLIN, 0},
                              {listener, POLLIN, 0}};
    struct signalfd_siginfo received = {.ssi_signo = SIGCHLD};
    pid_list supervisors = {0};
    while (received.ssi_signo == SIGCHLD && poll(events, COUNT_OF(events), -1) >= 0) {
        if (events[0].revents && read(events[0].fd, &received, sizeof received) < 0)
            break;
        reap(&supervisors);
        if (events[1].revents)
            accept_client(listener, setup, &old_mask, &supervisors);
    }
    VEC_FREE(&supervisors);
    return true;
}
