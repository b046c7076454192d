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

// As the first process, it also inherits every orphan.
static void reap(pid_list *supervisors)
{
    for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) > 0;)
        for (size_t i = 0; i < supervisors->count; i++)
            if (supervisors->items[i] == pid)
                supervisors->items[i] = supervisors->items[--supervisors->count];
}

static void welcome(int listener, const char *setup, const sigset_t *usual, pid_list *supervisors)
{
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        struct buffer hello = {0};
        close(listener);
        sigprocmask(SIG_SETMASK, usual, NULL);
        buffer_printf(&hello, "%d%s", supervisors->count > 0, setup);
        message_send(connection, MESSAGE_HELLO, buffer_str(&hello), NULL, 0);
        attend(connection, true);
    }
    if (pid > 0)
        VEC_PUSH(supervisors, pid);
    close(connection);
}

bool server_run(const char *user, const char *setup, struct error *error)
{
    sigset_t watched, usual;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGINT);
    sigprocmask(SIG_BLOCK, &watched, &usual);
    bool is_user = account_become(user, error);
    if (!is_user || !*setup)
        return is_user;
    int listener = open_socket(error);
    if (listener < 0)
        return false;
    struct pollfd events[] = {{signalfd(-1, &watched, SFD_CLOEXEC), POLLIN, 0},
                              {listener, POLLIN, 0}};
    struct signalfd_siginfo arrived = {.ssi_signo = SIGCHLD};
    pid_list supervisors = {0};
    while (arrived.ssi_signo == SIGCHLD && poll(events, COUNT_OF(events), -1) >= 0) {
        if (events[0].revents && read(events[0].fd, &arrived, sizeof arrived) < 0)
            break;
        reap(&supervisors);
        if (events[1].revents)
            welcome(listener, setup, &usual, &supervisors);
    }
    VEC_FREE(&supervisors);
    return true;
}
