// PROFILE_SAVED_FOLDER has two files for each path: NAME-HASH.path, which holds the path, and
// NAME-HASH, the copy. Where there was nothing, there is no copy.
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
    return arena_printf(arena, "%s/%.200s-%016" PRIx64, saved, path_name(str_from(path)).data,
                        str_checksum(STR_CHECKSUM, path));
}

static bool is_folder_itself(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// Replaces `to` by a copy of a file or link, or makes a folder. Does nothing for anything else.
static bool copy_entry(const char *from, const char *to, struct arena *arena, struct error *error)
{
    struct stat status;
    if (lstat(from, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode)) {
        bool created = folder_create(to, error);
        chmod(to, status.st_mode & ALLPERMS);
        return created;
    }
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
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

static bool save(const char *saved, const char *path, bool is_new, struct arena *arena,
                 struct error *error)
{
    const char *copy = copy_path(saved, path, arena);
    const char *note = arena_printf(arena, "%s" PATH_SUFFIX, copy);
    if (file_exists(note))
        return true;
    // A pipe or a socket could not be put back.
    if (file_exists(path) && !file_is_regular(path) && !file_is_folder(path))
        return true;
    if (!is_new && !copy_entry(path, copy, arena, error))
        return false;
    return file_write(note, str_from(path), error);
}

static bool save_tree(const char *saved, const char *path, const char *moved, struct arena *arena,
                      struct error *error)
{
    string_list names = {0};
    bool ok = save(saved, path, false, arena, error);
    if (ok && is_folder_itself(moved))
        ok = folder_list(moved, arena, &names, error);
    VEC_EACH (name, &names)
        if (!save_tree(saved, path_join(arena, path, *name), path_join(arena, moved, *name), arena,
                       error))
            ok = false;
    VEC_FREE(&names);
    return ok;
}

bool sources_save(const char *folder, const char *path, const char *moved, struct arena *arena,
                  struct error *error)
{
    const char *saved = path_join(arena, folder, PROFILE_SAVED_FOLDER);
    if (!folder_create(saved, error))
        return false;
    // It lasts until this process ends. Another writer of the file must wait for the copy.
    int lock = -1;
    file_lock(saved, true, &lock);
    return save_tree(saved, path, moved, arena, error);
}

bool sources_note_new(const char *folder, const char *path, struct arena *arena,
                      struct error *error)
{
    const char *saved = path_join(arena, folder, PROFILE_SAVED_FOLDER);
    return folder_create(saved, error) && save(saved, path, true, arena, error);
}

// The build may have put a link where a folder was. What that leads to is not ours to change.
static bool is_behind_link(const char *path, struct arena *arena)
{
    const char *parent = arena_copy(arena, path_folder(str_from(path)));
    return file_exists(parent) && strcmp(path_resolve(arena, parent), parent) != 0;
}

static bool take_away(const char *folder, const char *path, struct arena *arena,
                      struct error *error)
{
    const char *copy = copy_path(path_join(arena, folder, PROFILE_SAVED_FOLDER), path, arena);
    if (is_behind_link(path, arena))
        return true;
    if (is_folder_itself(path)) {
        // A new folder stays if something else has filled it.
        if (!is_folder_itself(copy))
            rmdir(path);
        return true;
    }
    const char *replaced = arena_printf(arena, "%s/" PROFILE_REPLACED_FOLDER "%s", folder, path);
    if (!copy_entry(path, replaced, arena, error))
        return false;
    unlink(path);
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
    string_list cleared = {0};
    VEC_EACH (path, &paths) {
        if (take_away(folder, *path, arena, error))
            ARENA_PUSH(arena, &cleared, *path);
        else
            ok = false;
    }
    VEC_EACH (path, &cleared)
        if (!copy_entry(copy_path(saved, *path, arena), *path, arena, error))
            ok = false;
    VEC_FREE(&names);
    VEC_FREE(&paths);
    return ok && folder_remove(saved, error);
}
