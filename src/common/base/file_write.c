// Atomic writes: a file is written under a temporary name, and then renamed.
#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "common/base/path.h"
#include "common/base/temporary.h"

enum {
    MAX_LINKS = 40 // as in Linux
};

bool file_write_fd(int fd, str content)
{
    while (content.length) {
        ssize_t written = write(fd, content.data, content.length);
        if (written >= 0)
            content = str_drop(content, (size_t)written);
        else if (errno == EAGAIN) // Whoever shares a pipe with us may have made it non-blocking.
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

// Where a link leads, whether or not a file is there yet. Null, with errno, for a loop.
static const char *follow_links(const char *path, struct arena *arena)
{
    char target[PATH_MAX];
    for (int count = 0; count < MAX_LINKS; count++) {
        ssize_t length = readlink(path, target, sizeof target - 1);
        if (length < 0)
            return path;
        target[length] = '\0';
        path = path_join(arena, arena_copy(arena, path_folder(str_from(path))), target);
    }
    errno = ELOOP;
    return NULL;
}

static bool open_temporary(struct atomic_file *file, struct error *error)
{
    struct stat old;
    file->target = follow_links(file->path, &file->arena);
    bool replaces = file->target && stat(file->target, &old) == 0;
    // Renaming would get past the file's own permissions.
    if (!file->target || (replaces && access(file->target, W_OK) != 0))
        return error_system(error, "cannot write %s", file->path);

    str folder = path_folder(str_from(file->target));
    file->temporary = temporary_file(folder, &file->fd, &file->arena);
    if (!file->temporary && replaces && errno == EACCES)
        return error_system(error, "cannot write %s: replacing it needs a new file in %.*s/",
                            file->path, STR_ARG(folder));
    if (!file->temporary)
        return error_system(error, "cannot write %s", file->path);
    if (replaces)
        fchmod(file->fd, old.st_mode & 0777);
    return true;
}

bool atomic_file_open(struct atomic_file *file, const char *path, struct error *error)
{
    *file = (struct atomic_file){.path = path};
    int named_fd = file_descriptor_named(path);
    if (named_fd >= 0 || (file_exists(path) && !file_is_regular(path))) {
        if (named_fd >= 0)
            file->fd = fcntl(named_fd, F_DUPFD_CLOEXEC, 0);
        else
            file->fd = open(path, O_WRONLY | O_CLOEXEC);
        if (file->fd < 0)
            return error_system(error, "cannot write %s", path);
        return true;
    }
    if (open_temporary(file, error))
        return true;
    arena_free(&file->arena);
    return false;
}

bool atomic_file_write(struct atomic_file *file, str content, struct error *error)
{
    if (!file_write_fd(file->fd, content))
        return error_system(error, "cannot write %s", file->path);
    return true;
}

bool atomic_file_close(struct atomic_file *file, bool keep, struct error *error)
{
    bool kept = close(file->fd) == 0 && keep;
    if (kept && file->temporary)
        kept = rename(file->temporary, file->target) == 0;
    if (keep && !kept)
        error_system(error, "cannot write %s", file->path);
    if (file->temporary && kept)
        temporary_forget(file->temporary);
    else if (file->temporary)
        temporary_remove(file->temporary);
    arena_free(&file->arena);
    return kept;
}

bool file_write(const char *path, str content, struct error *error)
{
    struct atomic_file file;
    if (!atomic_file_open(&file, path, error))
        return false;
    bool written = atomic_file_write(&file, content, error);
    return atomic_file_close(&file, written, error);
}

bool file_check_direct(const char *folder, const char *name, struct error *error)
{
    if (file_is_direct(folder, name))
        return true;
    return error_set(error, "cannot write %s/%s: there is a link on the way", folder, name);
}

bool file_write_below(const char *folder, const char *name, str content, struct error *error)
{
    if (!file_check_direct(folder, name, error))
        return false;
    struct arena arena = {0};
    const char *path = path_join(&arena, folder, name);
    const char *parent = arena_copy(&arena, path_folder(str_from(path)));
    bool ok = false;
    if (file_may_never_end(path))
        error_set(error, "cannot write %s: it " FILE_NEVER_ENDS, path);
    else
        ok = folder_create(parent, error) && file_write(path, content, error);
    arena_free(&arena);
    return ok;
}

bool file_copy(const char *from, const char *to, struct error *error)
{
    int fd = open(from, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, "cannot read %s", from);
    struct atomic_file file;
    bool ok = atomic_file_open(&file, to, error);
    if (ok) {
        ssize_t sent = 0;
        do
            sent = sendfile(file.fd, fd, NULL, 1 << 30);
        while (sent > 0);
        if (sent < 0)
            error_system(error, "cannot write %s", to);
        ok = atomic_file_close(&file, sent == 0, error);
    }
    close(fd);
    return ok;
}
