// PROFILE_SAVED_FOLDER has two files for each path: HASH.path, which holds the path, and HASH, the
// copy. Where there was nothing, there is no copy.
#include "shim/sources.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/shim_protocol.h"

#define PATH_SUFFIX ".path"

static const char *copy_path(const char *saved, const char *path, struct arena *arena)
{
    return arena_printf(arena, "%s/%016" PRIx64, saved, str_checksum(STR_CHECKSUM, path));
}

// Replaces `to` by a copy of a file or link. Does nothing if `from` is neither.
static bool copy_entry(const char *from, const char *to, struct arena *arena, struct error *error)
{
    struct stat status;
    if (lstat(from, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)))
        return true;
    if (!folder_create(arena_copy(arena, path_folder(str_from(to))), error))
        return false;
    unlink(to);
    if (S_ISLNK(status.st_mode)) {
        char target[PATH_MAX] = "";
        if (readlink(from, target, sizeof target - 1) < 0 || symlink(target, to) != 0)
            return error_system(error, "cannot copy the link %s to %s", from, to);
    } else {
        if (!file_copy(from, to, error))
            return false;
        chmod(to, status.st_mode & ALLPERMS);
    }
    const struct timespec times[] = {status.st_atim, status.st_mtim};
    utimensat(AT_FDCWD, to, times, AT_SYMLINK_NOFOLLOW);
    return true;
}

bool sources_save(const char *folder, const char *path, struct arena *arena, struct error *error)
{
    const char *saved = path_join(arena, folder, PROFILE_SAVED_FOLDER);
    const char *copy = copy_path(saved, path, arena);
    const char *note = arena_printf(arena, "%s" PATH_SUFFIX, copy);
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return true;
    if (!folder_create(saved, error))
        return false;
    // It lasts until this process ends. Another writer of the file must wait for the copy.
    int lock = -1;
    file_lock(saved, true, &lock);
    if (file_exists(note))
        return true;
    return copy_entry(path, copy, arena, error) && file_write(note, str_from(path), error);
}

static bool restore(const char *folder, const char *path, struct arena *arena, struct error *error)
{
    const char *copy = copy_path(path_join(arena, folder, PROFILE_SAVED_FOLDER), path, arena);
    const char *replaced = arena_printf(arena, "%s/" PROFILE_REPLACED_FOLDER "%s", folder, path);
    if (!copy_entry(path, replaced, arena, error))
        return false;
    if (file_is_listed(copy))
        return copy_entry(copy, path, arena, error);
    // A new folder stays if something else has filled it.
    if (unlink(path) != 0)
        rmdir(path);
    return true;
}

// A folder comes after what is in it.
static int compare_descending(const void *a, const void *b)
{
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

bool sources_restore(const char *folder, struct arena *arena, struct error *error)
{
    const char *saved = path_join(arena, folder, PROFILE_SAVED_FOLDER);
    string_list names = {0}, paths = {0};
    bool ok = folder_remove(path_join(arena, folder, PROFILE_REPLACED_FOLDER), error) &&
              folder_list(saved, arena, &names, error);
    VEC_EACH (name, &names) {
        if (!str_ends(str_from(*name), PATH_SUFFIX))
            continue;
        str path;
        if (file_read(path_join(arena, saved, *name), arena, &path, error))
            VEC_PUSH(&paths, path.data);
        else
            ok = false;
    }
    VEC_SORT(&paths, compare_descending);
    VEC_EACH (path, &paths)
        if (!restore(folder, *path, arena, error))
            ok = false;
    VEC_FREE(&names);
    VEC_FREE(&paths);
    return ok && folder_remove(saved, error);
}
