// A CMake project may write among its sources, with configure_file or in a custom command, where
// the user's own build has put its files. Before a process changes a file there, the shim is run to
// save it: see shim/sources.h. Only the build's processes do this, so what the user edits meanwhile
// is never put back.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/shim_api/shim_protocol.h"
#include "preload/libc.h"
#include "preload/settings.h"

static bool is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length && strncmp(path, folder, length) == 0 && path[length] == '/';
}

// The absolute path with no link in it. The last name stays, unless `follows` and the file exists.
static bool resolve(int folder_fd, const char *path, bool follows, char resolved[PATH_MAX])
{
    char full[PATH_MAX];
    int length = 0;
    if (*path == '/')
        length = snprintf(full, sizeof full, "/.%s", path);
    else if (folder_fd == AT_FDCWD)
        length = snprintf(full, sizeof full, "./%s", path);
    else
        length = snprintf(full, sizeof full, "/proc/self/fd/%d/%s", folder_fd, path);
    if (length >= PATH_MAX)
        return false;
    if (follows && realpath(full, resolved))
        return true;
    while (full[length - 1] == '/')
        full[--length] = '\0';
    char *slash = strrchr(full, '/');
    if (!slash)
        return false;
    *slash = '\0';
    if (!realpath(full, resolved))
        return false;
    size_t used = strlen(resolved);
    return (size_t)snprintf(resolved + used, PATH_MAX - used, "/%s", slash + 1) < PATH_MAX - used;
}

static void run_shim(char *path)
{
    char *argv[] = {SHIM_PROGRAM, SHIM_SAVE_OPTION, (char *)settings_get(SETTING_PROFILE), path,
                    NULL};
    char *envp[] = {NULL};
    pid_t shim = 0;
    if (LIBC(posix_spawn)(&shim, settings_get(SETTING_SHIM), NULL, NULL, argv, envp) != 0)
        return;
    while (waitpid(shim, NULL, 0) < 0 && errno == EINTR)
        continue;
}

// What git does, such as fetching a submodule, stays: its index must agree with the files.
static void save(int folder_fd, const char *path, bool follows)
{
    const char *sources = settings_get(SETTING_SOURCES);
    if (!*sources || !path || strncmp(program_invocation_short_name, "git", strlen("git")) == 0)
        return;
    int old_errno = errno;
    char resolved[PATH_MAX];
    if (resolve(folder_fd, path, follows, resolved) && is_below(resolved, sources) &&
        !is_below(resolved, settings_get(SETTING_PROFILE)))
        run_shim(resolved);
    errno = old_errno;
}

// Returns the mode, which follows only some flags.
static mode_t before_open(int folder_fd, const char *path, int flags, va_list rest)
{
    if (flags & (O_WRONLY | O_RDWR | O_CREAT))
        save(folder_fd, path, true);
    if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE)
        return va_arg(rest, mode_t);
    return 0;
}

static void before_fopen(const char *path, const char *mode)
{
    if (strpbrk(mode, "wa+"))
        save(AT_FDCWD, path, true);
}

// libc's headers give the parameters reserved names.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORTED int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = before_open(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return LIBC(open)(path, flags, mode);
}

EXPORTED int openat(int folder_fd, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = before_open(folder_fd, path, flags, rest);
    va_end(rest);
    return LIBC(openat)(folder_fd, path, flags, mode);
}

EXPORTED FILE *fopen(const char *path, const char *mode)
{
    before_fopen(path, mode);
    return LIBC(fopen)(path, mode);
}

// On a 64-bit system these are the same functions.
#ifdef __LP64__
EXPORTED int open64(const char *path, int flags, ...) __attribute__((alias("open")));
EXPORTED int openat64(int folder_fd, const char *path, int flags, ...)
    __attribute__((alias("openat")));
EXPORTED FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
#endif

EXPORTED int mkdir(const char *path, mode_t mode)
{
    save(AT_FDCWD, path, false);
    return LIBC(mkdir)(path, mode);
}

EXPORTED int remove(const char *path)
{
    save(AT_FDCWD, path, false);
    return LIBC(remove)(path);
}

EXPORTED int unlink(const char *path)
{
    save(AT_FDCWD, path, false);
    return LIBC(unlink)(path);
}

EXPORTED int unlinkat(int folder_fd, const char *path, int flags)
{
    save(folder_fd, path, false);
    return LIBC(unlinkat)(folder_fd, path, flags);
}

EXPORTED int rename(const char *from, const char *to)
{
    save(AT_FDCWD, from, false);
    save(AT_FDCWD, to, false);
    return LIBC(rename)(from, to);
}

EXPORTED int renameat(int from_fd, const char *from, int to_fd, const char *to)
{
    save(from_fd, from, false);
    save(to_fd, to, false);
    return LIBC(renameat)(from_fd, from, to_fd, to);
}

// An older libc lacks it, and a program that finds it here must still get an answer.
EXPORTED int renameat2(int from_fd, const char *from, int to_fd, const char *to, unsigned flags)
{
    save(from_fd, from, false);
    save(to_fd, to, false);
    if (LIBC(renameat2))
        return LIBC(renameat2)(from_fd, from, to_fd, to, flags);
    errno = ENOSYS;
    return -1;
}

EXPORTED int link(const char *target, const char *path)
{
    save(AT_FDCWD, path, false);
    return LIBC(link)(target, path);
}

EXPORTED int linkat(int target_fd, const char *target, int folder_fd, const char *path, int flags)
{
    save(folder_fd, path, false);
    return LIBC(linkat)(target_fd, target, folder_fd, path, flags);
}

EXPORTED int symlink(const char *target, const char *path)
{
    save(AT_FDCWD, path, false);
    return LIBC(symlink)(target, path);
}

EXPORTED int symlinkat(const char *target, int folder_fd, const char *path)
{
    save(folder_fd, path, false);
    return LIBC(symlinkat)(target, folder_fd, path);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
