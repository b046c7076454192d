#include "common/base/walk.h"

#include <errno.h>
#include <limits.h>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

struct walker {
    struct walk *walk;
    struct arena *arena;
    bool (*enter)(str folder);
    struct map seen;
};

// The path with every link resolved, or as it is if that fails, as it does for a pipe.
static const char *resolve(struct walker *walker, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? arena_copy(walker->arena, str_from(real)) : path;
}

static void add_file(struct walker *walker, const char *path, const char *real_path,
                     const struct stat *status, bool named)
{
    struct walk *walk = walker->walk;
    size_t index = map_get_or_put(&walker->seen, hash_key(str_from(real_path)), walk->files.count);
    if (index == walk->files.count)
        VEC_PUSH(&walk->files, (struct walk_file){
                                   .path = path,
                                   .size = status->st_size,
                                   .modified_ns = file_status_modified_ns(status),
                                   .stream = !S_ISREG(status->st_mode),
                               });
    walk->files.items[index].named |= named;
}

static void add_problem(struct walker *walker, const char *path, const char *what)
{
    const char *reason = arena_printf(walker->arena, "%s: %s", what, strerror(errno));
    VEC_PUSH(&walker->walk->problems, (struct walk_problem){path, reason});
}

static void add_folder(struct walker *walker, const char *folder)
{
    string_list names = {0};
    struct error error;
    if (!folder_list(folder, walker->arena, &names, &error))
        add_problem(walker, folder, "cannot be listed");
    const char *real_folder = resolve(walker, folder);
    VEC_EACH (name, &names) {
        const char *path = path_join(walker->arena, folder, *name);
        struct stat status;
        bool is_known = lstat(path, &status) == 0;
        bool is_link = is_known && S_ISLNK(status.st_mode);
        if (!is_known || (is_link && stat(path, &status) != 0)) {
            // A build may be running, and dangling links are common in one.
            if (errno != ENOENT && errno != ENOTDIR)
                add_problem(walker, path, "cannot be read");
        } else if (S_ISREG(status.st_mode)) {
            const char *real_path =
                is_link ? resolve(walker, path) : path_join(walker->arena, real_folder, *name);
            add_file(walker, path, real_path, &status, false);
        } else if (S_ISDIR(status.st_mode) && !is_link && walker->enter(str_from(path))) {
            add_folder(walker, path);
        }
    }
    VEC_FREE(&names);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct walk_file *)a)->path, ((const struct walk_file *)b)->path);
}

bool walk_paths(struct walk *walk, const string_list *paths, bool (*enter)(str folder),
                struct arena *arena, struct error *error)
{
    struct walker walker = {.walk = walk, .arena = arena, .enter = enter};
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        const char *path = paths->items[i];
        struct stat status;
        if (stat(path, &status) != 0)
            ok = error_system(error, "cannot read %s", path);
        else if (S_ISDIR(status.st_mode))
            add_folder(&walker, path);
        else
            add_file(&walker, path, resolve(&walker, path), &status, true);
    }
    VEC_SORT(&walk->files, compare_files);
    map_free(&walker.seen);
    return ok;
}

void walk_free(struct walk *walk)
{
    VEC_FREE(&walk->files);
    VEC_FREE(&walk->problems);
}
