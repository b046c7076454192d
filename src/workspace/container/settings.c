#include "workspace/container/settings.h"

#include <limits.h>
#include <sys/stat.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/secret.h"
#include "common/base/suggest.h"
#include "common/exec/message.h"
#include "workspace/container/devcontainer.h"

// The engines' 64 MB is too little for PyTorch's data loaders and for RCCL. Only what is used costs
// memory.
#define DEFAULT_SHM "8G"

enum {
    MAX_WRAPPER_SCRIPT_SIZE = 4096
};

const char *const engine_names[] = {"native", "docker", "podman", "apptainer", NULL};

struct settings_resolver {
    struct settings *settings;
    const struct project *project;
    const struct overrides *overrides;
    struct arena *arena;
    struct error *error;
};

// The override, or else that key of [workspace] in kernkit.toml, or else null.
static const char *resolve(const struct settings_resolver *resolver, const char *override,
                           const char *key)
{
    if (override)
        return override;
    return project_setting(resolver->project, "workspace", key, resolver->arena);
}

// `docker` may be a link to podman, or the script from the package podman-docker. It matters
// because podman needs other options for GPUs.
static bool is_podman(const char *docker, struct arena *arena)
{
    if (str_is(path_name(str_from(path_resolve(arena, docker))), "podman"))
        return true;
    struct stat status;
    if (stat(docker, &status) != 0 || status.st_size > MAX_WRAPPER_SCRIPT_SIZE)
        return false;
    str text;
    struct error ignored;
    file_read(docker, arena, &text, &ignored);
    return str_starts(text, "#!") && str_contains(text, "podman");
}

static bool needs_apptainer(const char *image)
{
    return image[0] == '/' || (strstr(image, "://") && !str_starts(str_from(image), DOCKER_SCHEME));
}

// docker:// is Apptainer's notation, though the others can run such an image too.
static enum engine_kind installed_engine(const char *image, struct arena *arena)
{
    if (needs_apptainer(image))
        return ENGINE_APPTAINER;
    bool has_apptainer = path_find_program(arena, "apptainer", NULL);
    if (has_apptainer && str_starts(str_from(image), DOCKER_SCHEME))
        return ENGINE_APPTAINER;
    const char *docker = path_find_program(arena, "docker", NULL);
    if (docker && !is_podman(docker, arena))
        return ENGINE_DOCKER;
    if (path_find_program(arena, "podman", NULL))
        return ENGINE_PODMAN;
    return has_apptainer && !docker ? ENGINE_APPTAINER : ENGINE_DOCKER;
}

static bool parse_engine(const char *name, enum engine_kind *engine, struct error *error)
{
    struct suggestion suggestion = {.typed = str_from(name)};
    for (enum engine_kind known = 0; engine_names[known]; known++) {
        if (strcmp(name, engine_names[known]) == 0) {
            *engine = known;
            return true;
        }
        suggestion_offer(&suggestion, engine_names[known]);
    }
    if (suggestion.best)
        return error_set(error, "unknown engine '%s'; did you mean '%s'?", name, suggestion.best);
    return error_set(
        error, "unknown engine '%s'; the engines are native, docker, podman and apptainer", name);
}

static const char *expand_home(str path, struct arena *arena)
{
    const char *home = getenv("HOME");
    if (home && (str_is(path, "~") || str_starts(path, "~/")))
        return arena_printf(arena, "%s%.*s", home, STR_ARG(str_drop(path, 1)));
    return arena_copy(arena, path);
}

static void require(struct settings *settings, enum permission_kind kind, const char *subject)
{
    VEC_PUSH(&settings->permissions, (struct permission){kind, subject});
}

// A folder in the project may well have the name of its docker image.
static bool is_image_file(const char *image, const char *path, struct arena *arena)
{
    if (strstr(image, "://"))
        return false;
    return strchr("/.~", image[0]) || str_ends(str_from(image), ".sif") ||
           file_is_folder(path_join(arena, path, ".singularity.d"));
}

// A sandbox shows the container a folder, as a mount does.
static bool choose_image(const struct settings_resolver *resolver)
{
    struct settings *settings = resolver->settings;
    struct arena *arena = resolver->arena;
    const char *root = resolver->project->root;
    const char *given = resolver->overrides->image;
    settings->image = text_or(resolve(resolver, given, "image"), settings->defaults.image);
    if (!settings->image && !devcontainer_image(root, &settings->image, arena, resolver->error))
        return false;
    if (!settings->image || !*settings->image)
        return true;
    const char *path = expand_home(str_from(settings->image), arena);
    path = path_absolute(arena, path_join(arena, given ? "." : root, path));
    if (!is_image_file(settings->image, path, arena))
        return true;
    settings->image = path;
    const char *real = path_resolve(arena, path);
    if (!given && file_is_folder(real) && !path_is_within(real, root))
        require(settings, PERMISSION_READ_ONLY_MOUNT, real);
    return true;
}

static bool fit_image_to_engine(struct settings *settings, struct error *error)
{
    if (settings->engine == ENGINE_APPTAINER)
        return true;
    if (needs_apptainer(settings->image))
        return error_set(error, "%s cannot run the image %s; use `--engine apptainer`",
                         engine_names[settings->engine], settings->image);
    if (str_starts(str_from(settings->image), DOCKER_SCHEME))
        settings->image += strlen(DOCKER_SCHEME);
    return true;
}

static bool choose_engine(const struct settings_resolver *resolver)
{
    struct settings *settings = resolver->settings;
    const struct overrides *overrides = resolver->overrides;
    const char *name = resolve(resolver, overrides->engine, "engine");
    // The user's image takes precedence over the file's choice of no container.
    if (overrides->image && !overrides->engine && name && strcmp(name, "native") == 0)
        name = NULL;
    if (name && !parse_engine(name, &settings->engine, resolver->error))
        return false;
    if (name && settings->engine == ENGINE_NATIVE)
        return true;

    if (!choose_image(resolver))
        return false;
    if (!settings->image && overrides->has_engine_flag)
        return error_set(resolver->error,
                         "%s needs an image: set --image, KERNKIT_IMAGE, or workspace.image "
                         "in " PROJECT_SETTINGS_FILE,
                         name);
    if (!settings->image)
        settings->engine = ENGINE_NATIVE;
    else if (!name)
        settings->engine = installed_engine(settings->image, resolver->arena);
    return true;
}

// Keeps a name from being read as one of the engine's options. `name` may be null. `punctuation` is
// allowed after the first character.
static bool check_name(const char *name, const char *what, const char *punctuation,
                       struct error *error)
{
    for (const char *c = name; c && *c; c++)
        if (!char_is_word(*c) && (c == name || !strchr(punctuation, *c)))
            return error_set(error, "'%s' is not the name of %s", name, what);
    return true;
}

// `text` is SOURCE[:TARGET][:ro], where a relative SOURCE starts at `base`.
static bool parse_mount(const char *text, const char *base, struct mount *mount,
                        struct arena *arena, struct error *error)
{
    str rest = str_from(text);
    mount->is_read_only = str_cut_suffix(&rest, ":ro");
    str_cut_suffix(&rest, ":rw");
    str source = str_next(&rest, ':');
    const char *path = path_absolute(arena, path_join(arena, base, expand_home(source, arena)));
    mount->target = rest.length ? path_normalize(arena, rest) : path;
    if (!source.length || mount->target[0] != '/' || !mount->target[1] || str_contains(rest, ":"))
        return error_set(
            error,
            "'%s' is not a mount: write SOURCE[:TARGET][:ro], with an absolute path as TARGET",
            text);
    if (path_is_within(mount->target, RELAY_FOLDER) &&
        !str_starts(str_from(mount->target), RELAY_FOLDER "/" RELAY_HOME "/"))
        return error_set(error, "cannot mount anything at %s, which is reserved for kernkit",
                         mount->target);
    char real[PATH_MAX];
    if (!realpath(path, real))
        return error_system(error, "cannot mount %s", path);
    mount->source = arena_copy(arena, str_from(real));
    return true;
}

// The first mount at a target is the one that counts.
static bool add_mount(const struct settings_resolver *resolver, const char *text,
                      bool is_from_project)
{
    struct settings *settings = resolver->settings;
    const char *root = resolver->project->root;
    struct mount mount;
    if (!parse_mount(text, is_from_project ? root : ".", &mount, resolver->arena, resolver->error))
        return false;
    VEC_EACH (other, &settings->mounts)
        if (strcmp(other->target, mount.target) == 0)
            return true;
    VEC_PUSH(&settings->mounts, mount);
    if (is_from_project && !path_is_within(mount.source, root))
        require(settings, mount.is_read_only ? PERMISSION_READ_ONLY_MOUNT : PERMISSION_MOUNT,
                mount.source);
    return true;
}

static bool add_mounts(const struct settings_resolver *resolver)
{
    VEC_EACH (mount, &resolver->overrides->mounts)
        if (!add_mount(resolver, *mount, false))
            return false;
    string_list mounts = {0};
    project_list(resolver->project, "workspace", "mounts", resolver->arena, &mounts);
    bool ok = true;
    for (size_t i = 0; ok && i < mounts.count; i++)
        ok = add_mount(resolver, mounts.items[i], true);
    VEC_FREE(&mounts);
    return ok;
}

static void add_privileges(const struct settings_resolver *resolver)
{
    struct settings *settings = resolver->settings;
    struct arena *arena = resolver->arena;
    project_list(resolver->project, "workspace", "capabilities", arena, &settings->capabilities);
    project_list(resolver->project, "workspace", "devices", arena, &settings->devices);
    settings->is_privileged = project_flag(resolver->project, "workspace", "privileged");
    // Apptainer gives no privileges, so there is nothing to allow.
    if (settings->engine != ENGINE_APPTAINER) {
        if (settings->is_privileged)
            require(settings, PERMISSION_PRIVILEGED, "");
        VEC_EACH (capability, &settings->capabilities)
            require(settings, PERMISSION_CAPABILITY, *capability);
    }
    VEC_EACH (device, &settings->devices)
        require(settings, PERMISSION_DEVICE, *device);
    if (resolver->overrides->network || !settings->network)
        return;
    // "container:NAME" and "ns:PATH" join the network of another process.
    if (strcmp(settings->network, "host") == 0 || strpbrk(settings->network, ":=,"))
        require(settings, PERMISSION_NETWORK, settings->network);
}

static bool choose_container(const struct settings_resolver *resolver)
{
    struct settings *settings = resolver->settings;
    const struct overrides *overrides = resolver->overrides;
    settings->name = overrides->name;
    settings->network = resolve(resolver, overrides->network, "network");
    const char *shm = text_or(resolve(resolver, overrides->shm, "shm"), DEFAULT_SHM);
    if (!quantity_read_bytes(str_from(shm), &settings->shm_bytes))
        return error_set(resolver->error,
                         "the shared memory must be a size with its unit, such as 16G, not '%s'",
                         shm);
    if (!fit_image_to_engine(settings, resolver->error))
        return false;
    const char *image_name = settings->image[0] == '/' ? NULL : settings->image;
    if (!check_name(image_name, "an image", "./:@-", resolver->error) ||
        !check_name(settings->name, "a container", ".-", resolver->error) ||
        !check_name(settings->network, "a network", "./:=,-", resolver->error))
        return false;
    if (!overrides->ignores_mounts && !add_mounts(resolver))
        return false;
    add_privileges(resolver);
    return true;
}

// The user's come last, and so take precedence. A bare NAME passes on the user's own value.
static bool choose_environment(const struct settings_resolver *resolver)
{
    string_list *environment = &resolver->settings->environment;
    project_list(resolver->project, "workspace", "env", resolver->arena, environment);
    VEC_EACH (variable, environment)
        if (!strchr(*variable, '=') || **variable == '=')
            return error_set(
                resolver->error,
                "workspace.env in " PROJECT_SETTINGS_FILE " takes NAME=VALUE, not '%s'", *variable);
    string_list *given = &resolver->settings->given_environment;
    VEC_EACH (variable, &resolver->overrides->environment) {
        if (strchr(*variable, '=')) {
            VEC_PUSH(given, *variable);
        } else if (getenv(*variable)) {
            VEC_PUSH(given, arena_printf(resolver->arena, "%s=%s", *variable, getenv(*variable)));
            VEC_PUSH(&resolver->settings->passed_names, *variable);
            secrets_add(&resolver->settings->secrets, *variable, getenv(*variable),
                        resolver->arena);
        }
    }
    argv_add_all(environment, given);
    return true;
}

bool settings_resolve(struct settings *settings, const struct project *project,
                      const struct overrides *overrides, struct arena *arena, struct error *error)
{
    const struct settings_resolver resolver = {settings, project, overrides, arena, error};
    *settings = (struct settings){.defaults = overrides->defaults};
    settings->launcher = resolve(&resolver, overrides->launcher, "launcher");
    settings->gpu = resolve(&resolver, overrides->gpu, "gpu");
    if (!choose_engine(&resolver) || !choose_environment(&resolver))
        return false;
    if (settings->engine == ENGINE_NATIVE)
        return true;
    return choose_container(&resolver);
}

void settings_free(struct settings *settings)
{
    VEC_FREE(&settings->mounts);
    VEC_FREE(&settings->environment);
    VEC_FREE(&settings->given_environment);
    VEC_FREE(&settings->passed_names);
    VEC_FREE(&settings->secrets);
    VEC_FREE(&settings->capabilities);
    VEC_FREE(&settings->devices);
    VEC_FREE(&settings->permissions);
}

const char *settings_state_folder(struct arena *arena, struct error *error)
{
    const char *folder = path_of_user(arena, "XDG_STATE_HOME", ".local/state", "kernkit");
    if (!folder)
        error_set(error,
                  "there is no folder for the container's state; set HOME or XDG_STATE_HOME");
    return folder;
}
