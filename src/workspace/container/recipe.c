#include "workspace/container/recipe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/exec/message.h"
#include "common/shim_api/shim_protocol.h"
#include "workspace/container/git.h"

enum {
    MAX_LABEL_LENGTH = 40,
    SHORT_ID = 12,
};

#define ALIAS_FIELD "the second path"

static const char *digest(struct arena *arena, const char *text)
{
    return arena_printf(arena, "%016" PRIx64, hash_key(str_from(text)));
}

const char *recipe_checkout(const struct workspace *workspace)
{
    return digest(workspace->arena,
                  arena_printf(workspace->arena, "%u %s", getuid(), workspace->project.root));
}

const char *recipe_key(const struct workspace *workspace)
{
    const char *name = workspace->settings.name;
    return digest(workspace->arena, arena_printf(workspace->arena, "%s %s",
                                                 recipe_checkout(workspace), name ? name : ""));
}

static const char *plain(str text, struct arena *arena)
{
    char *copy = arena_copy(arena, str_take(text, MAX_LABEL_LENGTH));
    for (char *c = copy; *c; c++)
        *c = (char)(char_is_word(*c) || *c == '-' || *c == '.' ? *c : '_');
    return copy;
}

static const char *user_name(struct arena *arena)
{
    const struct passwd *entry = getpwuid(getuid());
    return plain(str_from(entry ? entry->pw_name : "user"), arena);
}

// The digest keeps two clones on one branch apart.
const char *recipe_name(const struct workspace *workspace)
{
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root, *tail = recipe_checkout(workspace) + 8;
    if (workspace->settings.name)
        return workspace->settings.name;
    if (workspace->settings.is_ck)
        return arena_printf(arena, "ck_%s_%s_%s", user_name(arena),
                            plain(str_from(git_branch(root, arena)), arena), tail);
    return arena_printf(arena, "kernkit-%s-%s", plain(path_name(str_from(root)), arena), tail);
}

bool recipe_has_alias(const struct workspace *workspace)
{
    return workspace->settings.is_ck && !path_is_within(workspace->project.root, WORKSPACE_ALIAS);
}

static void put_list(struct buffer *setup, const char *field, string_list *words,
                     struct arena *arena)
{
    char *value = arena_copy(arena, str_from(words->count ? argv_join(words, arena) : "none"));
    for (char *bar = value; (bar = strchr(bar, '|'));)
        *bar = '/';
    buffer_printf(setup, "%s=%s|", field, value);
    VEC_FREE(words);
}

// A folder that has been deleted and made again is another folder, which the container cannot see.
static const char *identify(const char *path, struct arena *arena)
{
    struct statx status = {0};
    statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status);
    return digest(arena, arena_printf(arena, "%s %llu %lld %u", path, status.stx_ino,
                                      status.stx_btime.tv_sec, status.stx_btime.tv_nsec)) +
           8;
}

const char *recipe_setup(const struct workspace *workspace, const char *shared_folder)
{
    const struct settings *settings = &workspace->settings;
    struct arena *arena = workspace->arena;
    struct buffer setup = {0};
    string_list words = {0};
    const char *git = git_outside_folder(workspace->project.root, arena);
    buffer_printf(&setup, "the image=%s (%.*s)|", settings->image, SHORT_ID,
                  workspace->image_id ? workspace->image_id : "");
    buffer_printf(&setup, "the network=%s|",
                  settings->network ? settings->network : "the engine's own");
    buffer_printf(&setup, "the shared memory=%s|", quantity_bytes(arena, settings->shm_bytes));
    VEC_EACH (mount, &settings->mounts)
        ARGV_ADD(&words, arena_printf(arena, "%s:%s%s", mount->source, mount->target,
                                      mount->is_read_only ? ":ro" : ""));
    if (git)
        ARGV_ADD(&words, git);
    put_list(&setup, "the mounts", &words, arena);
    VEC_EACH (node, &workspace->gpus.amd_nodes)
        ARGV_ADD(&words, node->target);
    if (workspace->gpus.has_nvidia)
        ARGV_ADD(&words, "NVIDIA");
    argv_add_all(&words, &settings->devices);
    put_list(&setup, "the devices", &words, arena);
    argv_add_all(&words, &settings->capabilities);
    if (settings->is_privileged)
        ARGV_ADD(&words, "all");
    put_list(&setup, "the privileges", &words, arena);
    buffer_printf(&setup, "the project's folder=%s|kernkit's folder=%s|",
                  identify(workspace->project.root, arena), identify(shared_folder, arena));
    buffer_printf(&setup, ALIAS_FIELD "=%s|the relay's version=%d|",
                  recipe_has_alias(workspace) ? WORKSPACE_ALIAS : "none", RELAY_VERSION);
    return buffer_finish(&setup, arena);
}

static str value_in(const char *setup, str field)
{
    for (str rest = str_from(setup); rest.length;) {
        str line = str_next(&rest, '|');
        if (str_equal(str_next(&line, '='), field))
            return line;
    }
    return STR("unknown");
}

// One container serves under either name, so a second path that is not wanted is no change.
void recipe_changes(const char *old, const char *wanted, string_list *changes, struct arena *arena)
{
    for (str rest = str_from(wanted); rest.length;) {
        str value = str_next(&rest, '|'), field = str_next(&value, '='), was = value_in(old, field);
        if (str_equal(was, value) || (str_is(field, ALIAS_FIELD) && str_is(value, "none")))
            continue;
        VEC_PUSH(changes, str_ends(field, " folder")
                              ? arena_printf(arena, "%.*s has been made anew", STR_ARG(field))
                              : arena_printf(arena, "%.*s changed from %.*s to %.*s",
                                             STR_ARG(field), STR_ARG(was), STR_ARG(value)));
    }
}

// The option is a line of CSV. Unlike -v, it does not create a source that is missing.
static void put_field(struct buffer *option, const char *key, const char *path)
{
    const char *quote = strpbrk(path, ",\"\n") ? "\"" : "";
    buffer_printf(option, ",%s%s=", quote, key);
    for (const char *c = path; *c; c++)
        buffer_append(option, *c == '"' ? STR("\"\"") : (str){c, 1});
    buffer_puts(option, quote);
}

static void add_mount(string_list *words, struct mount mount, struct arena *arena)
{
    struct buffer option = {0};
    buffer_puts(&option, "type=bind");
    put_field(&option, "source", mount.source);
    put_field(&option, "target", mount.target);
    buffer_puts(&option, mount.is_read_only ? ",readonly" : "");
    ARGV_ADD(words, "--mount", buffer_finish(&option, arena));
}

static void add_mounts(const struct workspace *workspace, const char *shared_folder,
                       string_list *words)
{
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root, *git = git_outside_folder(root, arena);
    add_mount(words, (struct mount){root, root, false}, arena);
    if (recipe_has_alias(workspace))
        add_mount(words, (struct mount){root, WORKSPACE_ALIAS, false}, arena);
    add_mount(words, (struct mount){shared_folder, RELAY_FOLDER, false}, arena);
    VEC_EACH (mount, &workspace->settings.mounts) {
        git = git && strcmp(git, mount->target) == 0 ? NULL : git;
        if (strcmp(mount->target, root) != 0)
            add_mount(words, *mount, arena);
    }
    if (git)
        add_mount(words, (struct mount){git, git, false}, arena);
}

static void add_group(string_list *groups, unsigned group, struct arena *arena)
{
    const char *number = arena_printf(arena, "%u", group);
    if (!argv_contains(groups, number))
        ARGV_ADD(groups, number);
}

// Without root, podman cannot give a group of the host's by its number, but can keep the user's.
static void add_devices(const struct workspace *workspace, string_list *words)
{
    struct arena *arena = workspace->arena;
    bool is_podman = workspace->settings.engine == ENGINE_PODMAN,
         is_rootless = is_podman && getuid() != 0;
    string_list groups = {0};
    struct stat project;
    VEC_EACH (node, &workspace->gpus.amd_nodes) {
        ARGV_ADD(words, "--device",
                 strcmp(node->path, node->target) == 0
                     ? node->path
                     : arena_printf(arena, "%s:%s", node->path, node->target));
        add_group(&groups, node->group, arena);
    }
    if (!is_rootless && stat(workspace->project.root, &project) == 0 &&
        project.st_gid != getgid() && group_member(project.st_gid))
        add_group(&groups, project.st_gid, arena);
    for (size_t i = 0; i < (is_rootless ? MIN(groups.count, 1) : groups.count); i++)
        ARGV_ADD(words, "--group-add", is_rootless ? "keep-groups" : groups.items[i]);
    // Before version 5, podman accepts --gpus and does nothing.
    if (workspace->gpus.has_nvidia)
        ARGV_ADD(words, is_podman ? "--device" : "--gpus",
                 is_podman ? "nvidia.com/gpu=all" : "all");
    VEC_EACH (device, &workspace->settings.devices)
        ARGV_ADD(words, arena_printf(arena, "--device=%s", *device));
    VEC_FREE(&groups);
}

bool recipe_check(const struct workspace *workspace, struct error *error)
{
    if (!workspace->project.root[1])
        return error_set(error, "/ cannot be a project; go to the project's folder");
    VEC_EACH (device, &workspace->settings.devices)
        if (**device == '/' &&
            !file_exists(arena_copy(workspace->arena, (str){*device, strcspn(*device, ":")})))
            return error_set(error,
                             "the device %s in " PROJECT_SETTINGS_FILE " is not on this machine",
                             *device);
    return true;
}

// It starts as root, to give the user an entry in /etc/passwd, and then becomes the user.
// SELinux would keep it from the project's files unless they were relabelled.
static void add_container(const struct workspace *workspace, const char *shared_folder,
                          const char *setup, string_list *words)
{
    const struct settings *settings = &workspace->settings;
    struct arena *arena = workspace->arena;
    ARGV_ADD(words, "--pull=never", "--no-healthcheck", "--user=0:0",
             "--security-opt=label=disable",
             arena_printf(arena, "--shm-size=%" PRId64, settings->shm_bytes));
    if (settings->network)
        ARGV_ADD(words, "--network", settings->network);
    if (settings->is_privileged)
        ARGV_ADD(words, "--privileged");
    VEC_EACH (capability, &settings->capabilities)
        ARGV_ADD(words, arena_printf(arena, "--cap-add=%s", *capability));
    add_devices(workspace, words);
    add_mounts(workspace, shared_folder, words);
    ARGV_ADD(words, "--workdir", workspace->project.root,
             ("--entrypoint=" RELAY_FOLDER "/" SHIM_PROGRAM), settings->image, SHIM_SERVE_OPTION,
             user_name(arena), setup);
}

void recipe_command(const struct workspace *workspace, const char *shared_folder,
                    string_list *words)
{
    struct arena *arena = workspace->arena;
    const char *setup = recipe_setup(workspace, shared_folder);
    ARGV_ADD(
        words, "run", "--detach", "--name", recipe_name(workspace),
        arena_printf(arena, "--label=kernkit.root=%s", workspace->project.root),
        arena_printf(arena, "--label=" RECIPE_CHECKOUT_LABEL "=%s", recipe_checkout(workspace)),
        arena_printf(arena, "--label=" RECIPE_KEY_LABEL "=%s", recipe_key(workspace)),
        arena_printf(arena, "--label=" RECIPE_SETUP_LABEL "=%s", setup));
    add_container(workspace, shared_folder, setup, words);
}

void recipe_trial(const struct workspace *workspace, const char *shared_folder, string_list *words)
{
    ARGV_ADD(words, "run", "--rm");
    add_container(workspace, shared_folder, "", words);
}
