#include "workspace/container/settings.h"

#include <limits.h>
#include <sys/stat.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/suggest.h"
#include "common/exec/message.h"
#include "workspace/container/devcontainer.h"

// The engines' 64 MB is too little for PyTorch's loaders and for RCCL. It costs only what is used.
#define USUAL_SHM "8G"

enum {
    MAX_WRAPPER_LENGTH = 4096
};

const char *const engine_names[] = {"native", "docker", "podman", NULL};

struct resolver {
    struct settings *settings;
    const struct project *project;
    struct arena *arena;
    struct error *error;
};

static const char *first_of(const struct resolver *resolver, const char *wish, const char *key)
{
    return wish ? wish : project_setting(resolver->project, "workspace", key, resolver->arena);
}

// The package podman-docker installs a script of that name, and people make links. podman needs
// other options for GPUs.
static bool is_podman(const char *docker, struct arena *arena)
{
    struct stat status;
    struct error ignored;
    str text = STR("");
    if (stat(docker, &status) == 0 && status.st_size <= MAX_WRAPPER_LENGTH)
        file_read(docker, arena, &text, &ignored);
    return str_is(path_name(str_from(path_resolve(arena, docker))), "podman") ||
           (str_starts(text, "#!") && str_contains(text, "podman"));
}

static enum engine installed_engine(struct arena *arena)
{
    const char *docker = path_find_program(arena, "docker", NULL);
    return (docker && !is_podman(docker, arena)) || !path_find_program(arena, "podman", NULL)
               ? ENGINE_DOCKER
               : ENGINE_PODMAN;
}

static bool choose_engine(const struct resolver *resolver, const struct wishes *wishes)
{
    struct settings *settings = resolver->settings;
    const char *name = first_of(resolver, wishes->engine, "engine");
    if (wishes->image && !wishes->engine && name && strcmp(name, "native") == 0)
        name = NULL;
    struct suggestion suggestion = {.typed = str_from(name ? name : "")};
    for (; name && engine_names[settings->engine] &&
           strcmp(name, engine_names[settings->engine]) != 0;
         settings->engine++)
        suggestion_offer(&suggestion, engine_names[settings->engine]);
    if (!engine_names[settings->engine])
        return suggestion.best
                   ? error_set(resolver->error, "unknown engine '%s'; did you mean '%s'?", name,
                               suggestion.best)
                   : error_set(resolver->error,
                               "unknown engine '%s'; the engines are native, docker and podman",
                               name);
    if (name && settings->engine == ENGINE_NATIVE)
        return true;

    settings->image = first_of(resolver, wishes->image, "image");
    if (!settings->image)
        settings->image = wishes->defaults.image;
    if (!settings->image && !devcontainer_image(resolver->project->root, &settings->image,
                                                resolver->arena, resolver->error))
        return false;
    if (!settings->image && wishes->insists_on_engine)
        return error_set(resolver->error,
                         "%s needs an image: give --image, KERNKIT_IMAGE, or workspace.image "
                         "in " PROJECT_SETTINGS_FILE,
                         name);
    if (!settings->image)
        settings->engine = ENGINE_NATIVE;
    else if (!name)
        settings->engine = installed_engine(resolver->arena);
    return true;
}

// Such a word follows the engine's own options, and must not pass for one.
static bool check_word(const char *word, const char *what, const char *also_allowed,
                       struct error *error)
{
    for (const char *c = word; c && *c; c++)
        if (!char_is_word(*c) && (c == word || !strchr(also_allowed, *c)))
            return error_set(error, "'%s' is not the name of %s", word, what);
    return true;
}

// SOURCE[:TARGET][:ro]
static bool add_mount(const struct resolver *resolver, const char *text, bool is_users)
{
    struct arena *arena = resolver->arena;
    const char *root = resolver->project->root, *home = getenv("HOME");
    str rest = str_from(text);
    struct mount mount = {.is_read_only = str_cut_suffix(&rest, ":ro")};
    str_cut_suffix(&rest, ":rw");
    str source = str_next(&rest, ':');
    const char *path = home && (str_is(source, "~") || str_starts(source, "~/"))
                           ? arena_printf(arena, "%s%.*s", home, STR_ARG(str_drop(source, 1)))
                           : arena_copy(arena, source);
    path = path_absolute(arena, is_users ? path : path_join(arena, root, path));
    mount.target = rest.length ? path_normalize(arena, rest) : path;
    if (!source.length || mount.target[0] != '/' || !mount.target[1] || str_contains(rest, ":"))
        return error_set(
            resolver->error,
            "'%s' is not a mount: write SOURCE[:TARGET][:ro], with a full path as TARGET", text);
    if (path_is_within(mount.target, RELAY_FOLDER) &&
        !str_starts(str_from(mount.target), RELAY_FOLDER "/" RELAY_HOME "/"))
        return error_set(resolver->error, "cannot mount anything at %s, which is kernkit's own",
                         mount.target);
    char real[PATH_MAX];
    if (!realpath(path, real))
        return error_system(resolver->error, "cannot mount %s", path);
    mount.source = arena_copy(arena, str_from(real));
    VEC_EACH (other, &resolver->settings->mounts)
        if (strcmp(other->target, mount.target) == 0)
            return true;
    VEC_PUSH(&resolver->settings->mounts, mount);
    enum permission_kind kind = mount.is_read_only ? PERMISSION_READ_ONLY_MOUNT : PERMISSION_MOUNT;
    if (!is_users && !path_is_within(mount.source, root))
        VEC_PUSH(&resolver->settings->permissions, (struct permission){kind, mount.source});
    return true;
}

// The user's come first, and so win a target.
static bool add_mounts(const struct resolver *resolver, const struct wishes *wishes)
{
    string_list mounts = {0};
    argv_add_all(&mounts, &wishes->mounts);
    project_list(resolver->project, "workspace", "mounts", resolver->arena, &mounts);
    bool ok = true;
    for (size_t i = 0; ok && i < mounts.count; i++)
        ok = add_mount(resolver, mounts.items[i], i < wishes->mounts.count);
    VEC_FREE(&mounts);
    return ok;
}

static void add_privileges(const struct resolver *resolver, const struct wishes *wishes)
{
    struct settings *settings = resolver->settings;
    struct arena *arena = resolver->arena;
    project_list(resolver->project, "workspace", "capabilities", arena, &settings->capabilities);
    project_list(resolver->project, "workspace", "devices", arena, &settings->devices);
    settings->is_privileged = project_flag(resolver->project, "workspace", "privileged");
    if (settings->is_privileged)
        VEC_PUSH(&settings->permissions, (struct permission){PERMISSION_PRIVILEGED, ""});
    VEC_EACH (capability, &settings->capabilities)
        VEC_PUSH(&settings->permissions, (struct permission){PERMISSION_CAPABILITY, *capability});
    VEC_EACH (device, &settings->devices)
        VEC_PUSH(&settings->permissions, (struct permission){PERMISSION_DEVICE, *device});
    // "container:NAME" and "ns:PATH" join another's network.
    if (!wishes->network && settings->network &&
        (strcmp(settings->network, "host") == 0 || strpbrk(settings->network, ":=,")))
        VEC_PUSH(&settings->permissions,
                 (struct permission){PERMISSION_NETWORK, settings->network});
}

static bool choose_container(const struct resolver *resolver, const struct wishes *wishes)
{
    struct settings *settings = resolver->settings;
    const char *shm = first_of(resolver, wishes->shm, "shm");
    settings->name = wishes->name;
    settings->network = first_of(resolver, wishes->network, "network");
    if (!quantity_read_bytes(str_from(shm ? shm : USUAL_SHM), &settings->shm_bytes))
        return error_set(resolver->error,
                         "the shared memory must be a size with its unit, such as 16G, not '%s'",
                         shm);
    if (!check_word(settings->image, "an image", "./:@-", resolver->error) ||
        !check_word(settings->name, "a container", ".-", resolver->error) ||
        !check_word(settings->network, "a network", "./:=,-", resolver->error) ||
        !(wishes->only_stops || add_mounts(resolver, wishes)))
        return false;
    add_privileges(resolver, wishes);
    return true;
}

// A bare NAME from the user passes the variable on. Later ones win.
static bool choose_environment(const struct resolver *resolver, const struct wishes *wishes)
{
    string_list *environment = &resolver->settings->environment;
    project_list(resolver->project, "workspace", "env", resolver->arena, environment);
    VEC_EACH (setting, environment)
        if (!strchr(*setting, '=') || **setting == '=')
            return error_set(
                resolver->error,
                "workspace.env in " PROJECT_SETTINGS_FILE " takes NAME=VALUE, not '%s'", *setting);
    VEC_EACH (setting, &wishes->environment) {
        if (strchr(*setting, '='))
            VEC_PUSH(environment, *setting);
        else if (getenv(*setting))
            VEC_PUSH(environment,
                     arena_printf(resolver->arena, "%s=%s", *setting, getenv(*setting)));
    }
    return true;
}

bool settings_resolve(struct settings *settings, const struct project *project,
                      const struct wishes *wishes, struct arena *arena, struct error *error)
{
    const struct resolver resolver = {settings, project, arena, error};
    *settings = (struct settings){.defaults = wishes->defaults};
    settings->launcher = first_of(&resolver, wishes->launcher, "launcher");
    settings->gpu = first_of(&resolver, wishes->gpu, "gpu");
    return choose_engine(&resolver, wishes) && choose_environment(&resolver, wishes) &&
           (settings->engine == ENGINE_NATIVE || choose_container(&resolver, wishes));
}

void settings_free(struct settings *settings)
{
    VEC_FREE(&settings->mounts);
    VEC_FREE(&settings->environment);
    VEC_FREE(&settings->capabilities);
    VEC_FREE(&settings->devices);
    VEC_FREE(&settings->permissions);
}

const char *settings_state_folder(struct arena *arena, struct error *error)
{
    const char *folder = path_of_user(arena, "XDG_STATE_HOME", ".local/state", "kernkit");
    if (!folder)
        error_set(
            error,
            "a container needs a folder of yours to keep its state in; set HOME or XDG_STATE_HOME");
    return folder;
}
