// Listing, creating and removing folders.
#include "common/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdalign.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/temporary.h"

// Of the files that mark a folder as made by kernkit.
#define MARKER_PREFIX ".kernkit-"

bool folder_list(const char *path, struct arena *arena, string_list *names, struct error *error)
{
    DIR *folder = opendir(path);
    while (folder) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            break;
        str name = str_from(entry->d_name);
        if (!STR_IS_ANY(name, ".", "..") && !temporary_is_file_name(name))
            VEC_PUSH(names, arena_copy(arena, name));
    }
    int cause = errno;
    if (cause == ENOMEM)
        memory_exhausted();
    if (folder)
        closedir(folder);
    VEC_SORT(names, string_pointer_compare);
    if (cause)
        error_set(error, "cannot list %s: %s", path, strerror(cause));
    errno = cause;
    return !cause;
}

// Removes the empty folders from `path` up to its first `length` bytes.
static void undo_folders(char *path, size_t length)
{
    char *slash = strrchr(path, '/');
    while (slash && (size_t)(slash - path) >= length) {
        *slash = '\0';
        rmdir(path);
        slash = strrchr(path, '/');
    }
}

bool folder_create(const char *path, struct error *error)
{
    // Checked first, or thousands of parent folders would be made before the failure.
    if (strlen(path) >= PATH_MAX)
        return error_set(error, "cannot create the folder %s: %s", path, strerror(ENAMETOOLONG));
    struct arena arena = {0};
    char *partial = arena_printf(&arena, "%s/", path);
    size_t first_made = SIZE_MAX;
    bool ok = true;
    for (char *slash = strchr(partial + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (file_is_folder(partial))
            first_made = SIZE_MAX;
        else if (mkdir(partial, 0777) == 0)
            first_made = MIN(first_made, (size_t)(slash - partial));
        else if (errno != EEXIST || !file_is_folder(partial))
            ok = error_system(error, "cannot create the folder %s", partial);
        if (!ok)
            undo_folders(partial, first_made);
        *slash = '/';
    }
    arena_free(&arena);
    return ok;
}

// Removal allocates nothing and calls only the kernel, for signal handlers use it.

// The path of the entry that is being removed, for the error message.
struct removal_path {
    char text[PATH_MAX];
    size_t length;
};

static void append_to_path(struct removal_path *current, const char *text)
{
    str piece = str_take(str_from(text), sizeof current->text - 1 - current->length);
    memcpy(current->text + current->length, piece.data, piece.length);
    current->length += piece.length;
    current->text[current->length] = '\0';
}

static bool remove_tree(int parent, const char *name, struct removal_path *current);

static bool remove_entries(int folder, bool keeps_markers, struct removal_path *current)
{
    alignas(struct dirent64) char block[2048];
    if (lseek(folder, 0, SEEK_SET) < 0)
        return false;
    for (;;) {
        long size = syscall(SYS_getdents64, folder, block, sizeof block);
        if (size <= 0)
            return size == 0;
        const struct dirent64 *entry = NULL;
        for (long at = 0; at < size; at += entry->d_reclen) {
            entry = (const struct dirent64 *)(block + at);
            str name = str_from(entry->d_name);
            if (STR_IS_ANY(name, ".", "..") || (keeps_markers && str_starts(name, MARKER_PREFIX)))
                continue;
            size_t length = current->length;
            append_to_path(current, "/");
            if (!remove_tree(folder, name.data, current))
                return false;
            current->length = length;
            current->text[length] = '\0';
        }
    }
}

static bool remove_tree(int parent, const char *name, struct removal_path *current)
{
    append_to_path(current, name);
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    int cause = errno;
    if (cause == EISDIR && unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return true;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
        if (errno == ENOTDIR || errno == ELOOP)
            errno = cause;
        return errno == ENOENT;
    }
    bool is_empty = remove_entries(folder, true, current) && remove_entries(folder, false, current);
    cause = errno;
    close(folder);
    errno = cause;
    return (is_empty && unlinkat(parent, name, AT_REMOVEDIR) == 0) || errno == ENOENT;
}

bool folder_remove(const char *path, struct error *error)
{
    struct removal_path current;
    current.length = 0;
    if (remove_tree(AT_FDCWD, path, &current))
        return true;
    if (error)
        error_system(error, "cannot remove %s", current.text);
    return false;
}
