#include "common/base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/file.h"

str path_name(str path)
{
    size_t slash = str_find_last(path, "/");
    return slash == STR_NOT_FOUND ? path : str_drop(path, slash + 1);
}

str path_folder(str path)
{
    size_t slash = str_find_last(path, "/");
    return slash == STR_NOT_FOUND ? STR(".") : str_take(path, MAX(slash, 1));
}

str path_extension(str path)
{
    str name = path_name(path);
    size_t dot = str_find_last(name, ".");
    return dot == 0 ? STR("") : str_drop(name, dot);
}

str path_stem(str path)
{
    return str_take(path, path.length - path_extension(path).length);
}

const char *path_join(struct arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || strcmp(folder, ".") == 0)
        return arena_copy(arena, str_from(name));
    return arena_printf(arena, "%s%s%s", folder, str_ends(str_from(folder), "/") ? "" : "/", name);
}

static const char *normalize(struct arena *arena, str rest)
{
    struct buffer clean = {0};
    size_t root = str_starts(rest, "/") ? 1 : 0; // the length of the leading slash
    buffer_append(&clean, str_take(rest, root));
    while (rest.length) {
        str part = str_next(&rest, '/');
        str last = path_name(buffer_str(&clean));
        bool up = str_is(part, "..");
        if (!part.length || str_is(part, ".") || (up && root && !last.length))
            continue;
        if (up && last.length && !str_is(last, "..")) {
            clean.length -= last.length;
            if (clean.length > root)
                clean.length--; // its separator
            continue;
        }
        if (clean.length > root)
            buffer_putc(&clean, '/');
        buffer_append(&clean, part);
    }
    if (!clean.length)
        buffer_putc(&clean, '.');
    return buffer_finish(&clean, arena);
}

const char *path_normalize(struct arena *arena, str path)
{
    char *slashed = arena_copy(arena, path);
    // Below a Unix root, a backslash is an ordinary character.
    for (size_t i = 0; slashed[0] != '/' && i < path.length; i++)
        if (slashed[i] == '\\')
            slashed[i] = '/';
    return normalize(arena, (str){slashed, path.length});
}

const char *path_absolute(struct arena *arena, const char *path)
{
    char working[PATH_MAX];
    if (path[0] != '/' && getcwd(working, sizeof working))
        path = path_join(arena, working, path);
    return path_normalize(arena, str_from(path));
}

const char *path_resolve(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        return arena_copy(arena, str_from(real));
    if (path[0] != '/')
        return path;
    char *folder = arena_copy(arena, str_from(path));
    size_t length = strlen(folder);
    do {
        length = path_folder((str){folder, length}).length;
        folder[length] = '\0';
    } while (length >= PATH_MAX || (length > 1 && !realpath(folder, real)));
    return normalize(arena,
                     str_from(arena_printf(arena, "%s/%s", length > 1 ? real : "", path + length)));
}

str path_below(str path, str folder)
{
    bool inside = folder.length > 1 && path.length > folder.length + 1 &&
                  path.data[folder.length] == '/' &&
                  str_equal(str_take(path, folder.length), folder);
    return inside ? str_drop(path, folder.length + 1) : path;
}

const char *path_relative(struct arena *arena, const char *path, const char *folder)
{
    struct buffer relative = {0};
    while (!path_is_within(path, folder)) {
        folder = arena_copy(arena, path_folder(str_from(folder)));
        buffer_puts(&relative, "../");
    }
    buffer_printf(&relative, "./%s", path + strlen(folder));
    return normalize(arena, str_from(buffer_finish(&relative, arena)));
}

bool path_is_within(const char *path, const char *folder)
{
    str rest = str_from(path);
    return str_cut_prefix(&rest, folder) && (!rest.length || rest.data[0] == '/' || !folder[1]);
}

const char *path_of_user(struct arena *arena, const char *variable, const char *default_folder,
                         const char *name)
{
    const char *folder = getenv(variable), *home = getenv("HOME");
    if (folder && folder[0] == '/')
        return path_join(arena, folder, name);
    if (home && home[0] == '/')
        return path_join(arena, path_join(arena, home, default_folder), name);
    return NULL;
}

const char *path_find_program(struct arena *arena, const char *name,
                              bool (*accept)(const char *path))
{
    str rest = str_from(text_or(getenv("PATH"), "/usr/bin:/bin"));
    while (rest.length) {
        str folder = str_next(&rest, ':');
        if (!folder.length)
            folder = STR(".");
        const char *path = arena_printf(arena, "%.*s/%s", STR_ARG(folder), name);
        if (file_is_regular(path) && access(path, X_OK) == 0 && (!accept || accept(path)))
            return path;
    }
    return NULL;
}
