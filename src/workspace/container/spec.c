#include "workspace/container/spec.h"

#include <inttypes.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/exec/message.h"
#include "common/shim_api/shim_protocol.h"
#include "workspace/container/git.h"
#include "workspace/container/stored.h"

enum {
    MAX_NAME_PART_LENGTH = 40
};

const char *spec_key(const struct workspace *workspace)
{
    return stored_container_key(workspace->project.root, workspace->settings.name,
                                workspace->arena);
}

// `text` with only the characters that a container's name may have.
static const char *sanitize(str text, struct arena *arena)
{
    char *copy = arena_copy(arena, str_take(text, MAX_NAME_PART_LENGTH));
    for (char *c = copy; *c; c++)
        if (!char_is_word(*c) && *c != '-' && *c != '.')
            *c = '_';
    return copy;
}

const char *spec_user_name(struct arena *arena)
{
    const struct passwd *entry = getpwuid(getuid());
    if (!entry)
        return "user";
    return sanitize(str_from(entry->pw_name), arena);
}

// The name ends with half of the checkout's ID, which keeps two clones of one project apart.
const char *spec_name(const struct workspace *workspace)
{
    if (workspace->settings.name)
        return workspace->settings.name;
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root;
    const char *id = stored_checkout_id(root, arena) + 8;
    const char *prefix = workspace->settings.defaults.branch_name_prefix;
    if (!prefix)
        return arena_printf(arena, "kernkit-%s-%s", sanitize(path_name(str_from(root)), arena), id);
    const char *branch = sanitize(str_from(git_branch(root, arena)), arena);
    return arena_printf(arena, "%s_%s_%s_%s", prefix, spec_user_name(arena), branch, id);
}

const char *spec_alias(const struct workspace *workspace)
{
    const char *alias = workspace->settings.defaults.project_alias;
    if (!alias || workspace_is_native(workspace) || path_is_within(workspace->project.root, alias))
        return NULL;
    return alias;
}

static const char *mounts_value(const struct workspace *workspace)
{
    struct arena *arena = workspace->arena;
    string_list mounts = {0};
    VEC_EACH (mount, &workspace->settings.mounts)
        ARGV_ADD(&mounts, stored_mount(mount->source, mount->target, mount->is_read_only, arena));
    const char *repository = git_external_repository(workspace->project.root, arena);
    if (repository)
        ARGV_ADD(&mounts, repository);
    VEC_EACH (file, &workspace->gpus.amd_files)
        ARGV_ADD(&mounts, stored_mount(file->path, file->target, true, arena));
    const char *value = stored_list(&mounts, arena);
    VEC_FREE(&mounts);
    return value;
}

static const char *devices_value(const struct workspace *workspace)
{
    string_list devices = {0};
    VEC_EACH (node, &workspace->gpus.amd_nodes)
        ARGV_ADD(&devices, node->target);
    if (workspace->gpus.nvidia_smi)
        ARGV_ADD(&devices, STORED_NVIDIA_DEVICES);
    argv_add_all(&devices, &workspace->settings.devices);
    const char *value = stored_list(&devices, workspace->arena);
    VEC_FREE(&devices);
    return value;
}

static const char *privileges_value(const struct workspace *workspace)
{
    string_list privileges = {0};
    argv_add_all(&privileges, &workspace->settings.capabilities);
    if (workspace->settings.is_privileged)
        ARGV_ADD(&privileges, STORED_ALL_PRIVILEGES);
    const char *value = stored_list(&privileges, workspace->arena);
    VEC_FREE(&privileges);
    return value;
}

static void put_setup_field(struct buffer *setup, const char *key, const char *value)
{
    buffer_printf(setup, "%s=%s|", key, value);
}

const char *spec_setup(const struct workspace *workspace, const char *shared_folder)
{
    const struct settings *settings = &workspace->settings;
    struct arena *arena = workspace->arena;
    struct buffer setup = {0};
    put_setup_field(&setup, STORED_KEY_IMAGE,
                    stored_image(settings->image, text_or(workspace->image_id, ""), arena));
    put_setup_field(&setup, STORED_KEY_NETWORK, text_or(settings->network, STORED_DEFAULT_NETWORK));
    put_setup_field(&setup, STORED_KEY_SHM_ROUNDED,
                    stored_rounded_size(settings->shm_bytes, arena));
    put_setup_field(&setup, STORED_KEY_MOUNTS, mounts_value(workspace));
    put_setup_field(&setup, STORED_KEY_DEVICES, devices_value(workspace));
    put_setup_field(&setup, STORED_KEY_PRIVILEGES, privileges_value(workspace));
    put_setup_field(&setup, STORED_KEY_PROJECT_FOLDER,
                    stored_folder_id(workspace->project.root, arena));
    put_setup_field(&setup, STORED_KEY_SHARED_FOLDER, stored_folder_id(shared_folder, arena));
    put_setup_field(&setup, STORED_KEY_ALIAS, text_or(spec_alias(workspace), STORED_NONE));
    put_setup_field(&setup, STORED_KEY_PROTOCOL, arena_printf(arena, "%d", RELAY_VERSION));
    put_setup_field(&setup, STORED_KEY_SHM_BYTES,
                    arena_printf(arena, "%" PRId64, settings->shm_bytes));
    return buffer_finish(&setup, arena);
}

// Empty if the label has no such key.
static str setup_value(const char *setup, const char *key)
{
    for (str rest = str_from(setup); rest.length;) {
        str field = str_next(&rest, '|');
        if (str_is(str_next(&field, '='), key))
            return field;
    }
    return STR("");
}

enum setup_comparison {
    COMPARE_TEXT,
    COMPARE_FOLDER_ID, // the values mean nothing to a user
    COMPARE_SIZE,
    COMPARE_IF_WANTED, // a container that has more than is wanted still serves
};

static const struct setup_field {
    const char *key;
    const char *title; // for messages
    enum setup_comparison comparison;
} setup_fields[] = {
    {STORED_KEY_IMAGE, "the image", COMPARE_TEXT},
    {STORED_KEY_NETWORK, "the network", COMPARE_TEXT},
    {STORED_KEY_SHM_ROUNDED, "the shared memory", COMPARE_SIZE},
    {STORED_KEY_MOUNTS, "the mounts", COMPARE_TEXT},
    {STORED_KEY_DEVICES, "the devices", COMPARE_TEXT},
    {STORED_KEY_PRIVILEGES, "the privileges", COMPARE_TEXT},
    {STORED_KEY_PROJECT_FOLDER, "the project folder", COMPARE_FOLDER_ID},
    {STORED_KEY_SHARED_FOLDER, "the container's state folder", COMPARE_FOLDER_ID},
    {STORED_KEY_ALIAS, "the project's extra mount point", COMPARE_IF_WANTED},
    {STORED_KEY_PROTOCOL, "the exec protocol version", COMPARE_TEXT},
};

static const char *display_value(str value, struct arena *arena)
{
    if (!value.length)
        return "unknown";
    if (str_is(value, STORED_DEFAULT_NETWORK))
        return "the engine's default";
    return arena_copy(arena, value);
}

static const char *changed(const char *title, const char *from, const char *to, struct arena *arena)
{
    return arena_printf(arena, "%s changed from %s to %s", title, from, to);
}

static const char *describe_size_change(const char *title, int64_t old_bytes, int64_t new_bytes,
                                        struct arena *arena)
{
    if (old_bytes == new_bytes)
        return NULL;
    const char *from = quantity_bytes(arena, old_bytes);
    const char *to = quantity_bytes(arena, new_bytes);
    if (strcmp(from, to) == 0) {
        from = quantity_of(arena, old_bytes, "byte");
        to = quantity_of(arena, new_bytes, "byte");
    }
    return changed(title, from, to, arena);
}

// Null if the field has not changed. A label with no exact size is compared by its rounded one.
static const char *describe_change(const struct setup_field *field, const char *old,
                                   const char *wanted, struct arena *arena)
{
    int64_t old_bytes = 0, new_bytes = 0;
    if (field->comparison == COMPARE_SIZE &&
        str_to_count(setup_value(old, STORED_KEY_SHM_BYTES), &old_bytes) &&
        str_to_count(setup_value(wanted, STORED_KEY_SHM_BYTES), &new_bytes))
        return describe_size_change(field->title, old_bytes, new_bytes, arena);

    str from = setup_value(old, field->key);
    str to = setup_value(wanted, field->key);
    if (str_equal(from, to))
        return NULL;
    if (field->comparison == COMPARE_IF_WANTED && str_is(to, STORED_NONE))
        return NULL;
    if (field->comparison == COMPARE_FOLDER_ID)
        return arena_printf(arena, "%s was deleted and created again", field->title);
    return changed(field->title, display_value(from, arena), display_value(to, arena), arena);
}

void spec_changes(const char *old, const char *wanted, string_list *changes, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(setup_fields); i++) {
        const char *change = describe_change(&setup_fields[i], old, wanted, arena);
        if (change)
            VEC_PUSH(changes, change);
    }
}

static void put_csv_field(struct buffer *option, const char *key, const char *path)
{
    if (!strpbrk(path, ",\"\n")) {
        buffer_printf(option, ",%s=%s", key, path);
        return;
    }
    buffer_printf(option, ",\"%s=", key);
    for (const char *c = path; *c; c++) {
        if (*c == '"')
            buffer_putc(option, '"');
        buffer_putc(option, *c);
    }
    buffer_putc(option, '"');
}

// --mount takes a line of CSV. Unlike -v, it does not create a source that is missing.
void spec_add_mount(string_list *args, struct mount mount, struct arena *arena)
{
    struct buffer option = {0};
    buffer_puts(&option, "type=bind");
    put_csv_field(&option, "source", mount.source);
    put_csv_field(&option, "target", mount.target);
    if (mount.is_read_only)
        buffer_puts(&option, ",readonly");
    ARGV_ADD(args, "--mount", buffer_finish(&option, arena));
}

mount_list spec_mounts(const struct workspace *workspace)
{
    const char *root = workspace->project.root;
    const char *repository = git_external_repository(root, workspace->arena);
    mount_list mounts = {0};
    VEC_PUSH(&mounts, (struct mount){root, root, false});
    const char *alias = spec_alias(workspace);
    if (alias)
        VEC_PUSH(&mounts, (struct mount){root, alias, false});
    VEC_EACH (mount, &workspace->settings.mounts) {
        if (repository && strcmp(repository, mount->target) == 0)
            repository = NULL;
        if (strcmp(mount->target, root) != 0)
            VEC_PUSH(&mounts, *mount);
    }
    if (repository)
        VEC_PUSH(&mounts, (struct mount){repository, repository, false});
    VEC_EACH (file, &workspace->gpus.amd_files)
        VEC_PUSH(&mounts, (struct mount){file->path, file->target, true});
    return mounts;
}

static void add_mounts(const struct workspace *workspace, const char *shared_folder,
                       string_list *args)
{
    mount_list mounts = spec_mounts(workspace);
    VEC_PUSH(&mounts, (struct mount){shared_folder, RELAY_FOLDER, false});
    VEC_EACH (mount, &mounts)
        spec_add_mount(args, *mount, workspace->arena);
    VEC_FREE(&mounts);
}

static void add_group(string_list *groups, unsigned group, struct arena *arena)
{
    const char *number = arena_printf(arena, "%u", group);
    if (!argv_contains(groups, number))
        ARGV_ADD(groups, number);
}

// The groups of the GPU's devices, and that of the project if the user has it as an extra group.
// Rootless podman cannot add a host group by its number, but can keep all of the user's, though
// not through its remote client.
static void add_groups(const struct workspace *workspace, string_list *args)
{
    if (workspace->settings.engine == ENGINE_PODMAN && getuid() != 0 && !workspace->daemon_host) {
        if (workspace->gpus.amd_nodes.count)
            ARGV_ADD(args, "--group-add", "keep-groups");
        return;
    }
    string_list groups = {0};
    VEC_EACH (node, &workspace->gpus.amd_nodes)
        add_group(&groups, node->group, workspace->arena);
    struct stat project;
    if (stat(workspace->project.root, &project) == 0 && project.st_gid != getgid() &&
        group_member(project.st_gid))
        add_group(&groups, project.st_gid, workspace->arena);
    VEC_EACH (group, &groups)
        ARGV_ADD(args, "--group-add", *group);
    VEC_FREE(&groups);
}

void spec_add_gpus(const struct workspace *workspace, string_list *args)
{
    struct arena *arena = workspace->arena;
    VEC_EACH (node, &workspace->gpus.amd_nodes) {
        if (strcmp(node->path, node->target) == 0)
            ARGV_ADD(args, "--device", node->path);
        else
            ARGV_ADD(args, "--device", arena_printf(arena, "%s:%s", node->path, node->target));
    }
    add_groups(workspace, args);
    if (workspace->gpus.nvidia_smi) {
        // Before version 5, podman accepts --gpus and does nothing.
        if (workspace->settings.engine == ENGINE_PODMAN)
            ARGV_ADD(args, "--device", "nvidia.com/gpu=all");
        else
            ARGV_ADD(args, "--gpus", "all");
    }
}

bool spec_check(const struct workspace *workspace, struct error *error)
{
    if (strcmp(workspace->project.root, "/") == 0)
        return error_set(error, "/ cannot be mounted as a project; change to the project's folder");
    VEC_EACH (device, &workspace->settings.devices) {
        const char *host_path = arena_copy(workspace->arena, (str){*device, strcspn(*device, ":")});
        if (host_path[0] == '/' && !workspace->daemon_host && !file_exists(host_path))
            return error_set(error,
                             "the device %s in " PROJECT_SETTINGS_FILE " is not on this machine",
                             *device);
    }
    return true;
}

// The shim starts as root, to add the user to /etc/passwd, and then becomes the user. SELinux
// labelling is off, because it would deny access to the project's files unless they were
// relabelled.
static void add_common_args(const struct workspace *workspace, const char *shared_folder,
                            const char *setup, string_list *args)
{
    const struct settings *settings = &workspace->settings;
    struct arena *arena = workspace->arena;
    ARGV_ADD(args, "--pull=never", "--no-healthcheck", "--user=0:0", "--security-opt=label=disable",
             arena_printf(arena, "--shm-size=%" PRId64, settings->shm_bytes));
    if (settings->network)
        ARGV_ADD(args, "--network", settings->network);
    if (settings->is_privileged)
        ARGV_ADD(args, "--privileged");
    VEC_EACH (capability, &settings->capabilities)
        ARGV_ADD(args, arena_printf(arena, "--cap-add=%s", *capability));
    spec_add_gpus(workspace, args);
    VEC_EACH (device, &settings->devices)
        ARGV_ADD(args, arena_printf(arena, "--device=%s", *device));
    add_mounts(workspace, shared_folder, args);
    ARGV_ADD(args, "--workdir", workspace->project.root,
             ("--entrypoint=" RELAY_FOLDER "/" SHIM_PROGRAM), settings->image, SHIM_SERVE_OPTION,
             spec_user_name(arena), setup);
}

void spec_run_args(const struct workspace *workspace, const char *shared_folder, string_list *args)
{
    struct arena *arena = workspace->arena;
    const char *setup = spec_setup(workspace, shared_folder);
    ARGV_ADD(args, "run", "--detach", "--name", spec_name(workspace),
             arena_printf(arena, "--label=" STORED_LABEL_ROOT "=%s", workspace->project.root),
             arena_printf(arena, "--label=" STORED_LABEL_CHECKOUT "=%s",
                          stored_checkout_id(workspace->project.root, arena)),
             arena_printf(arena, "--label=" STORED_LABEL_KEY "=%s", spec_key(workspace)),
             arena_printf(arena, "--label=" STORED_LABEL_SETUP "=%s", setup));
    add_common_args(workspace, shared_folder, setup, args);
}

void spec_trial_args(const struct workspace *workspace, const char *shared_folder,
                     string_list *args)
{
    ARGV_ADD(args, "run", "--rm");
    // An empty setup tells the shim to exit once it has started.
    add_common_args(workspace, shared_folder, "", args);
}
