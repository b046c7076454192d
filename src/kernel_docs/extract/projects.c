#include "kernel_docs/extract/projects.h"

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "kernel_docs/extract/manifest.h"

enum {
    DEEPEST = 3 // folders below the given one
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
        else if (depth < DEEPEST)
            ok = ok && add_below(projects, path, depth + 1, arena, error);
    }
    VEC_FREE(&names);
    return ok;
}

// As a path from the working folder, or null.
static const char *project_above(struct arena *arena)
{
    const char *here = path_absolute(arena, ".");
    for (const char *folder = here; folder[0] == '/' && folder[1];
         folder = arena_copy(arena, path_folder(str_from(folder))))
        if (is_project(folder, arena))
            return path_relative(arena, folder, here);
    return NULL;
}

bool projects_find(struct project_list *projects, const char *path, struct arena *arena,
                   struct error *error)
{
    const char *folder = path ? path : project_above(arena);
    folder = folder ? folder : ".";
    if (!file_exists(folder))
        return error_system(error, "cannot read %s", folder);
    if (!file_is_folder(folder) && !str_is(path_name(str_from(folder)), MANIFEST_NAME))
        return error_set(error, "%s is neither a folder nor a " MANIFEST_NAME, folder);
    folder = file_is_folder(folder) ? folder : arena_copy(arena, path_folder(str_from(folder)));
    if (is_project(folder, arena)) {
        ARENA_PUSH(arena, &projects->roots, folder);
        return true;
    }
    projects->collection = folder;
    if (!add_below(projects, folder, 1, arena, error))
        return false;
    return projects->roots.count ||
           error_set(error,
                     "there is no " MANIFEST_NAME
                     " in %s or up to %d folders below it; name a kernel-builder project",
                     path_absolute(arena, folder), DEEPEST);
}

// Null if its build.toml cannot be read, which its own job will say.
static const char *name_of(const char *root, struct arena *arena)
{
    struct project_files files = project_files_open(root, arena);
    struct manifest manifest;
    struct error unused;
    bool ok = manifest_read(&manifest, &files, &(finding_list){0}, &unused);
    project_files_close(&files);
    return ok ? manifest.name : NULL;
}

bool projects_check_output(const struct project_list *projects, const char *folder,
                           struct arena *arena, struct error *error)
{
    if (file_exists(folder) ? !file_is_folder(folder)
                            : STR_IS_ANY(path_extension(str_from(folder)), ".md", ".html", ".json"))
        return error_set(error,
                         "%s has %zu projects, so -o must name a folder for their pages, not %s",
                         projects->collection, projects->roots.count, folder);
    struct map ids = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < projects->roots.count; i++) {
        const char *root = projects->roots.items[i], *name = name_of(root, arena);
        uint32_t first = name ? map_get_or_put(&ids, hash_key(str_from(name)), i) : (uint32_t)i;
        if (first != i || (name && strcmp(name, "index") == 0))
            ok = error_set(error,
                           "the page of %s would be that of %s too, for both are called '%s'; "
                           "without -o each goes into its project",
                           root, first != i ? projects->roots.items[first] : "the index", name);
    }
    map_free(&ids);
    return ok;
}
