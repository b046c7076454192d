#include "workspace/container/link.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/temporary.h"

enum {
    MAX_QUOTED_LOG = 1500
};

bool link_open(struct container_link *link, int *other_end, struct error *error)
{
    int ends[2];
    int log = memfd_create("engine", MFD_CLOEXEC);
    if (log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_system(error, "cannot connect to the container");
        if (log >= 0)
            close(log);
        return false;
    }
    *link = (struct container_link){.pid = -1, .socket = ends[0], .log = log};
    *other_end = ends[1];
    return true;
}

bool link_spawn(const string_list *command, const int files[3], pid_t *pid, struct error *error)
{
    string_list argv = {0};
    argv_add_all(&argv, command);
    VEC_PUSH(&argv, NULL);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int cause = 0;
    for (int fd = 0; !cause && fd < 3; fd++)
        cause = posix_spawn_file_actions_adddup2(&actions, files[fd], fd);
    if (!cause)
        cause = posix_spawnp(pid, command->items[0], &actions, &attributes,
                             (char *const *)argv.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    VEC_FREE(&argv);
    if (!cause)
        return true;
    errno = cause;
    return error_system(error, "cannot run %s", command->items[0]);
}

str link_read_log(const struct container_link *link, struct arena *arena)
{
    char text[MAX_QUOTED_LOG];
    off_t size = lseek(link->log, 0, SEEK_END);
    ssize_t length = pread(link->log, text, sizeof text, MAX(size - MAX_QUOTED_LOG, 0));
    return str_from(arena_copy(arena, str_trim((str){text, (size_t)MAX(length, 0)})));
}

void link_close(struct container_link *link)
{
    if (link->pid) {
        if (link->socket >= 0)
            close(link->socket);
        if (link->pid > 0)
            waitpid(link->pid, NULL, 0);
        close(link->log);
    }
    if (link->scratch)
        temporary_remove(link->scratch);
    *link = (struct container_link){0};
}
