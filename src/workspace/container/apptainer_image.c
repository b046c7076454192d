#include "workspace/container/apptainer_image.h"

#include <stdio.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/temporary.h"
#include "workspace/container/stored.h"

static bool is_own_file(const struct workspace *workspace)
{
    return workspace->settings.image[0] == '/';
}

// A bare name is one of docker's, so that one kernkit.toml serves every engine.
static const char *image_uri(const struct workspace *workspace)
{
    const char *image = workspace->settings.image;
    if (strstr(image, "://"))
        return image;
    return arena_printf(workspace->arena, DOCKER_SCHEME "%s", image);
}

// Apptainer takes any other URI for the path of a definition file, whose %setup runs on the host.
static bool check_scheme(const struct workspace *workspace, struct error *error)
{
    str rest = str_from(image_uri(workspace));
    if (STR_IS_ANY(str_next(&rest, ':'), "docker", "oras", "library", "shub", "docker-daemon",
                   "docker-archive", "oci", "oci-archive"))
        return true;
    return error_set(error,
                     "the image %s has a scheme that apptainer cannot pull from; use one such as "
                     "docker:// or oras://",
                     workspace->settings.image);
}

// Where home folders are small, users have already pointed APPTAINER_CACHEDIR elsewhere.
const char *apptainer_image_path(const struct workspace *workspace, struct error *error)
{
    struct arena *arena = workspace->arena;
    if (is_own_file(workspace))
        return workspace->settings.image;
    if (!check_scheme(workspace, error))
        return NULL;
    const char *variable = "XDG_CACHE_HOME";
    if (*text_or(getenv("APPTAINER_CACHEDIR"), ""))
        variable = "APPTAINER_CACHEDIR";
    const char *cache = path_of_user(arena, variable, ".cache", "kernkit");
    if (cache)
        return path_join(arena, cache, stored_pulled_image(image_uri(workspace), arena));
    error_set(error, "there is no folder for the image; set HOME or XDG_CACHE_HOME");
    return NULL;
}

// Unlike `pull`, `build` leaves no second copy in Apptainer's own cache.
static void add_pull(const struct workspace *workspace, const char *path, string_list *command)
{
    ARGV_ADD(command, "apptainer", "build", path, image_uri(workspace));
}

// Apptainer shows its own progress and errors. Other nodes see the image whole or not at all.
static bool pull(const struct workspace *workspace, const char *path, struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *folder = arena_copy(arena, path_folder(str_from(path)));
    if (!folder_create(folder, error))
        return false;
    const char *scratch = temporary_folder(folder, "pull", arena, error);
    if (!scratch)
        return false;
    progress_message(&workspace->progress,
                     arena_printf(arena, "Downloading %s to %s", image_uri(workspace), path));
    const char *partial = path_join(arena, scratch, "image.sif");
    string_list command = {0};
    add_pull(workspace, partial, &command);
    const struct process_options options = {
        .command = &command, .no_input = true, .output_to_errors = true};
    struct process_result result;
    bool ok =
        process_run(&options, &result, error) && process_check_result(&result, "apptainer", error);
    VEC_FREE(&command);
    if (!ok)
        error_wrap(error, "apptainer could not pull %s", image_uri(workspace));
    else if (rename(partial, path) != 0)
        ok = error_system(error, "cannot write %s", path);
    temporary_remove(scratch);
    return ok;
}

bool apptainer_image_find(struct workspace *workspace, const char **path, struct error *error)
{
    *path = apptainer_image_path(workspace, error);
    if (!*path)
        return false;
    if (!is_own_file(workspace) && !file_exists(*path)) {
        if (!workspace->pulls_image)
            return error_set(error,
                             "apptainer has no image %s; run `kernkit start --pull` to download it",
                             workspace->settings.image);
        if (!pull(workspace, *path, error))
            return false;
    }
    struct stat status;
    if (stat(*path, &status) != 0)
        return error_system(error, "cannot open the image %s", *path);
    if (file_may_never_end(*path))
        return error_set(error, "the image %s " FILE_NEVER_ENDS, *path);
    workspace->image_id = stored_image_file_id(*path, workspace->arena);
    return true;
}

bool apptainer_image_plan(const struct workspace *workspace, string_list *command,
                          struct error *error)
{
    const char *path = apptainer_image_path(workspace, error);
    if (path && workspace->pulls_image && !is_own_file(workspace) && !file_exists(path))
        add_pull(workspace, path, command);
    return path;
}
