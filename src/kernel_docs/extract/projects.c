#include "kernel_docs/extract/projects.h"

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "kernel_docs/extract/manifest.h"

enum {
    MAX_DEPTH = 3,                        // folders below the given one
    MANIFEST_BYTES_PER_PYTHON_FILE = 400, // so many list sources that take as long to read
};

static bool is_project(const char *folder, struct arena *arena)
{
    return file_is_listed(path_join(arena, folder, MANIFEST_NAME));
}

static bool add_below(struct project_list *projects, const char *folder, int depth,
                      struct arena *arena, struct error *error)
{
    string_list names = {0};
    bool ok = folder_list(folder, arena, &names, error);
    VEC_EACH (name, &names) {
        const char *path = path_join(arena, folder, *name);
        if (**name == '.' || STR_IS_ANY(str_from(*name), "build", "node_modules") ||
            !file_is_folder(path) || !file_is_direct(folder, *name))
            continue;
        if (is_project(path, arena))
            ARENA_PUSH(arena, &projects->roots, path);
        else if (ok && depth < MAX_DEPTH)
            ok = add_below(projects, path, depth + 1, arena, error);
    }
    VEC_FREE(&names);
    return ok;
}

static bool is_python_project(const char *folder, struct arena *arena)
{
    return file_exists(path_join(arena, folder, "setup.py")) ||
           file_exists(path_join(arena, folder, "pyproject.toml")) ||
           file_exists(path_join(arena, folder, ".git"));
}

// The nearest folder from `start` up that passes `test`, relative to the working folder, or null.
static const char *folder_above(const char *start, bool (*test)(const char *, struct arena *),
                                struct arena *arena)
{
    for (const char *folder = path_absolute(arena, start); folder[0] == '/' && folder[1];
         folder = arena_copy(arena, path_folder(str_from(folder))))
        if (test(folder, arena))
            return path_relative(arena, folder, path_absolute(arena, "."));
    return NULL;
}

bool projects_find(struct project_list *projects, const char *path, struct arena *arena,
                   struct error *error)
{
    const char *folder = path;
    if (!folder)
        folder = text_or(folder_above(".", is_project, arena), ".");
    if (!file_exists(folder))
        return error_system(error, "cannot read %s", folder);
    if (!file_is_folder(folder)) {
        if (!str_is(path_name(str_from(folder)), MANIFEST_NAME))
            return error_set(error, "%s is neither a folder nor a " MANIFEST_NAME, folder);
        folder = arena_copy(arena, path_folder(str_from(folder)));
    }
    if (is_project(folder, arena)) {
        ARENA_PUSH(arena, &projects->roots, folder);
        return true;
    }
    if (!add_below(projects, folder, 1, arena, error))
        return false;
    if (projects->roots.count) {
        projects->collection = folder;
        return true;
    }
    const char *outer = folder_above(folder, is_project, arena);
    if (outer)
        return error_set(error,
                         "there is no " MANIFEST_NAME " in %s; pass its project's folder, %s",
                         folder, outer);
    if (!path)
        folder = text_or(folder_above(".", is_python_project, arena), ".");
    ARENA_PUSH(arena, &projects->roots, folder);
    return true;
}

static size_t count_entries(struct project_files *files, const char *folder)
{
    string_list paths = project_folder(files, str_from(folder));
    size_t count = paths.count;
    VEC_EACH (path, &paths)
        if (project_file_kind(files, str_from(*path)) == FILE_FOLDER)
            count += count_entries(files, *path);
    return count;
}

int64_t projects_guess_cost(const char *root)
{
    struct arena arena = {0};
    struct stat manifest = {0};
    stat(path_join(&arena, root, MANIFEST_NAME), &manifest);
    struct project_files files = project_files_open(root, &arena);
    size_t python_files = count_entries(&files, framework_folder(FRAMEWORK_TORCH));
    project_files_close(&files);
    arena_free(&arena);
    return manifest.st_size + (int64_t)python_files * MANIFEST_BYTES_PER_PYTHON_FILE;
}

bool projects_check_output(const struct project_list *projects, const char *folder,
                           struct arena *arena, struct error *error)
{
    bool is_file = STR_IS_ANY(path_extension(str_from(folder)), ".md", ".html", ".json");
    if (file_exists(folder))
        is_file = !file_is_folder(folder);
    if (is_file)
        return error_set(error,
                         "%s has %zu projects, so -o must name a folder for their pages, not %s",
                         projects->collection, projects->roots.count, folder);
    struct map ids = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < projects->roots.count; i++) {
        const char *root = projects->roots.items[i];
        const char *name = manifest_read_name(root, arena);
        if (!name)
            continue;
        uint32_t first = map_get_or_put(&ids, hash_key(str_from(name)), i);
        if (first != i)
            ok = error_set(error,
                           "%s and %s are both called '%s', so their pages would overwrite each "
                           "other; leave out -o to write each page inside its project",
                           projects->roots.items[first], root, name);
        else if (strcmp(name, "index") == 0)
            ok = error_set(error,
                           "%s is called 'index', so the index would overwrite its page; leave out "
                           "-o to write each page inside its project",
                           root);
    }
    map_free(&ids);
    return ok;
}
