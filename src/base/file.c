#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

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

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_read_fd(int fd, struct buffer *content)
{
    enum {
        STEP = 64 << 10
    };
    for (;;) {
        ssize_t got = read(fd, buffer_reserve(content, STEP), STEP);
        if (got > 0)
            content->length += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return got == 0;
    }
}

bool file_read(const char *path, struct arena *arena, str *content, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct buffer buffer = {0};
    bool ok = (fd >= 0 && file_read_fd(fd, &buffer)) || error_system(error, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    content->length = buffer.length;
    content->data = buffer_finish(&buffer, arena);
    return ok;
}

bool file_write_fd(int fd, str content)
{
    while (content.length) {
        ssize_t written = write(fd, content.data, content.length);
        if (written >= 0)
            content = str_drop(content, (size_t)written);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static int create_temporary(struct atomic_file *file)
{
    struct stat old;
    char *target = realpath(file->path, NULL);
    if (target)
        file->path = arena_copy(&file->arena, str_from(target));
    free(target);

    str path = str_from(file->path);
    int fd = -1;
    for (int attempt = 0; attempt == 0 || (fd < 0 && errno == EEXIST); attempt++) {
        file->temporary = arena_printf(&file->arena, "%.*s/.kernkit-%d-%d.tmp",
                                       STR_ARG(path_folder(path)), (int)getpid(), attempt);
        fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (fd >= 0 && stat(file->path, &old) == 0)
        fchmod(fd, old.st_mode & 0777);
    return fd;
}

bool atomic_file_open(struct atomic_file *file, const char *path, struct error *error)
{
    *file = (struct atomic_file){.path = path};
    bool in_place = file_exists(path) && !file_is_regular(path);
    file->fd = in_place ? open(path, O_WRONLY | O_CLOEXEC) : create_temporary(file);
    if (file->fd >= 0)
        return true;
    error_system(error, "cannot write %s", path);
    arena_free(&file->arena);
    return false;
}

bool atomic_file_write(struct atomic_file *file, str content, struct error *error)
{
    return file_write_fd(file->fd, content) || error_system(error, "cannot write %s", file->path);
}

bool atomic_file_close(struct atomic_file *file, bool keep, struct error *error)
{
    bool kept = close(file->fd) == 0 && keep &&
                (!file->temporary || rename(file->temporary, file->path) == 0);
    if (keep && !kept)
        error_system(error, "cannot write %s", file->path);
    if (!kept && file->temporary)
        unlink(file->temporary);
    arena_free(&file->arena);
    return kept;
}

bool file_write(const char *path, str content, struct error *error)
{
    struct atomic_file file;
    return atomic_file_open(&file, path, error) &&
           atomic_file_close(&file, atomic_file_write(&file, content, error), error);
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

bool file_write_below(const char *folder, const char *name, str content, struct error *error)
{
    struct arena arena = {0};
    const char *path = path_join(&arena, folder, name);
    bool ok = (file_is_direct(folder, name) ||
               error_set(error, "cannot write %s: there is a link on the way", path)) &&
              folder_create(arena_copy(&arena, path_folder(str_from(path))), error) &&
              file_write(path, content, error);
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
        while ((sent = sendfile(file.fd, fd, NULL, 1 << 30)) > 0)
            continue;
        ok = atomic_file_close(&file, sent == 0 || error_system(error, "cannot write %s", to),
                               error);
    }
    close(fd);
    return ok;
}

bool folder_list(const char *path, struct arena *arena, string_list *names, struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_system(error, "cannot list %s", path);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (!STR_IS_ANY(str_from(entry->d_name), ".", ".."))
            VEC_PUSH(names, arena_copy(arena, str_from(entry->d_name)));
    closedir(folder);
    VEC_SORT(names, string_pointer_compare);
    return true;
}

bool folder_create(const char *path, struct error *error)
{
    struct arena arena = {0};
    char *partial = arena_printf(&arena, "%s/", path);
    bool ok = true;
    for (char *slash = partial; ok && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        ok = file_is_folder(partial) || mkdir(partial, 0777) == 0 ||
             (errno == EEXIST && file_is_folder(partial)) ||
             error_system(error, "cannot create the folder %s", partial);
        *slash = '/';
    }
    arena_free(&arena);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

bool folder_remove(const char *path, struct error *error)
{
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           error_system(error, "cannot remove %s", path);
}
