// Testing, locking and reading files. file_write.c and folder.c have the rest of file.h.
#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/path.h"
#include "common/base/quantity.h"

#define FOLDER_LOCK_FILE ".kernkit-lock"

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_listed(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool file_check_link(const char *path, struct error *error)
{
    if (file_is_listed(path) && !file_exists(path))
        return error_system(error, "cannot read %s", path);
    return true;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_is_direct(const char *folder, const char *name)
{
    struct arena arena = {0};
    struct stat status;
    bool is_direct = true;
    for (str rest = str_from(name); is_direct && rest.length;) {
        folder = path_join(&arena, folder, arena_copy(&arena, str_next(&rest, '/')));
        is_direct = lstat(folder, &status) != 0 || !S_ISLNK(status.st_mode);
    }
    arena_free(&arena);
    return is_direct;
}

bool file_is_direct_in_own_folder(const char *path)
{
    size_t start = str_find_last(str_from(path), "/.kernkit/");
    if (start == STR_NOT_FOUND)
        return true;
    struct arena arena = {0};
    bool is_direct = file_is_direct(arena_copy(&arena, (str){path, start + 1}), path + start + 1);
    arena_free(&arena);
    return is_direct;
}

int file_descriptor_named(const char *path)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    str rest = str_from(path);
    for (size_t fd = 0; fd < COUNT_OF(standard); fd++)
        if (str_is(rest, standard[fd]))
            return (int)fd;
    int64_t fd = 0;
    bool is_numbered = str_cut_prefix(&rest, "/dev/fd/") || str_cut_prefix(&rest, "/proc/self/fd/");
    if (!is_numbered || !str_to_count(rest, &fd) || fd > INT_MAX)
        return -1;
    return (int)fd;
}

bool file_may_never_end(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) &&
           file_descriptor_named(path) < 0 && !file_is_same(path, "/dev/null");
}

int64_t file_status_modified_ns(const struct stat *status)
{
    int64_t seconds = MIN(MAX(status->st_mtim.tv_sec, 0), INT64_MAX / NS_PER_S - 1);
    return seconds * NS_PER_S + status->st_mtim.tv_nsec;
}

int64_t file_modified_ns(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return file_status_modified_ns(&status);
}

bool file_was_changed(const struct stat *before, const struct stat *now)
{
    return S_ISREG(now->st_mode) && now->st_dev == before->st_dev &&
           now->st_ino == before->st_ino &&
           (now->st_size != before->st_size || now->st_mtim.tv_sec != before->st_mtim.tv_sec ||
            now->st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

// NFS shares a lock between machines only if it is on a file that is open for writing.
static int open_for_lock(const char *path)
{
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return open(path, O_RDWR | O_CLOEXEC);
    int fd = openat(folder, FOLDER_LOCK_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    // Another user's file, in a folder that both build in
    if (fd < 0)
        fd = openat(folder, FOLDER_LOCK_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(folder);
    return fd;
}

bool file_lock(const char *path, bool waits, int *fd)
{
    int operation = waits ? LOCK_EX : LOCK_EX | LOCK_NB;
    *fd = open_for_lock(path);
    if (*fd < 0 || flock(*fd, operation) == 0 || errno != EWOULDBLOCK)
        return true;
    close(*fd);
    *fd = -1;
    return false;
}

bool file_read_fd(int fd, struct buffer *content)
{
    enum {
        BLOCK_SIZE = 64 << 10
    };
    for (;;) {
        ssize_t got = read(fd, buffer_reserve(content, BLOCK_SIZE), BLOCK_SIZE);
        if (got > 0)
            content->length += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return got == 0;
    }
}

str file_read_head(const char *path, char *head, size_t size)
{
    int fd = file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return (str){head, 0};
    ssize_t length = read(fd, head, size);
    close(fd);
    return (str){head, (size_t)MAX(length, 0)};
}

bool file_read(const char *path, struct arena *arena, str *content, struct error *error)
{
    *content = STR("");
    if (file_may_never_end(path))
        return error_set(error, "cannot read %s: it " FILE_NEVER_ENDS, path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct buffer buffer = {0};
    bool ok = fd >= 0 && file_read_fd(fd, &buffer);
    if (!ok)
        error_system(error, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    content->length = buffer.length;
    content->data = buffer_finish(&buffer, arena);
    return ok;
}
