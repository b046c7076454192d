#include "shim/server.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "relay/attendant.h"
#include "relay/message.h"

#define HOME RELAY_FOLDER "/" RELAY_HOME

// Files of the form "NAME:x:ID:...". They are read by hand, as a static program has no NSS.
static bool has_id(str table, unsigned id)
{
    int64_t found = -1;
    while (table.length) {
        str line = str_next(&table, '\n');
        str_next(&line, ':');
        str_next(&line, ':');
        if (str_to_count(str_next(&line, ':'), &found) && found == id)
            return true;
    }
    return false;
}

// The image's own user with that number may have a home that is not there, so ours goes first.
// An image that cannot be written to still runs commands.
static void add_entry(const char *path, unsigned id, bool overrides, const char *line,
                      struct arena *arena)
{
    str table;
    struct error ignored;
    file_read(path, arena, &table, &ignored);
    if (str_starts(table, line) || (has_id(table, id) && !overrides) ||
        !folder_create("/etc", &ignored))
        return;
    // Renaming from the root fails if the file, or /etc, is mounted from the host.
    const char *draft = "/.kernkit-table";
    if (!file_write(draft, str_from(arena_printf(arena, "%s%.*s", line, STR_ARG(table))),
                    &ignored) ||
        chmod(draft, 0644) != 0 || rename(draft, path) != 0)
        unlink(draft);
}

// Whoever owns the shared folder, as it looks from in here, is the user: root under a rootless
// engine. The groups that the engine added for the GPU are kept.
static bool become_user(const char *name, struct error *error)
{
    struct stat folder;
    struct arena arena = {0};
    if (stat(RELAY_FOLDER, &folder) != 0)
        return error_system(error, "cannot find " RELAY_FOLDER);
    name = folder.st_uid ? name : "root";
    add_entry(
        "/etc/passwd", folder.st_uid, folder.st_uid,
        arena_printf(&arena, "%s:x:%u:%u::" HOME ":/bin/sh\n", name, folder.st_uid, folder.st_gid),
        &arena);
    add_entry("/etc/group", folder.st_gid, false,
              arena_printf(&arena, "%s:x:%u:\n", name, folder.st_gid), &arena);
    arena_free(&arena);
    setenv("HOME", HOME, true);
    setenv("USER", name, true);
    setenv("LOGNAME", name, true);
    return (setgid(folder.st_gid) == 0 && setuid(folder.st_uid) == 0) ||
           error_system(error, "cannot become user %u", folder.st_uid);
}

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
static void reap(pid_list *attendants)
{
    for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) > 0;)
        for (size_t i = 0; i < attendants->count; i++)
            if (attendants->items[i] == pid)
                attendants->items[i] = attendants->items[--attendants->count];
}

static void welcome(int listener, const char *setup, const sigset_t *usual, pid_list *attendants)
{
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        struct buffer hello = {0};
        close(listener);
        sigprocmask(SIG_SETMASK, usual, NULL);
        buffer_printf(&hello, "%d%s", attendants->count > 0, setup);
        message_send(connection, MESSAGE_HELLO, buffer_str(&hello), NULL, 0);
        attend(connection, true);
    }
    if (pid > 0)
        VEC_PUSH(attendants, pid);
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
    int listener = become_user(user, error) ? open_socket(error) : -1;
    if (listener < 0)
        return false;
    struct pollfd events[] = {{signalfd(-1, &watched, SFD_CLOEXEC), POLLIN, 0},
                              {listener, POLLIN, 0}};
    struct signalfd_siginfo arrived = {.ssi_signo = SIGCHLD};
    pid_list attendants = {0};
    while (arrived.ssi_signo == SIGCHLD && poll(events, COUNT_OF(events), -1) >= 0) {
        if (events[0].revents && read(events[0].fd, &arrived, sizeof arrived) < 0)
            break;
        reap(&attendants);
        if (events[1].revents)
            welcome(listener, setup, &usual, &attendants);
    }
    VEC_FREE(&attendants);
    return true;
}
