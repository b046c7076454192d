#include "workspace/container/apptainer.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/temporary.h"
#include "common/exec/message.h"
#include "common/shim_api/shim_path.h"
#include "common/shim_api/shim_protocol.h"
#include "workspace/container/apptainer_image.h"
#include "workspace/container/consent.h"
#include "workspace/container/spec.h"
#include "workspace/container/state.h"

#define INNER_SHIM RELAY_FOLDER "/" SHIM_PROGRAM

static int compare_targets(const void *a, const void *b)
{
    return strcmp(((const struct mount *)a)->target, ((const struct mount *)b)->target);
}

// A device is SOURCE[:TARGET[:PERMISSIONS]], or else a name of the Container Device Interface.
static void add_device(const char *device, mount_list *mounts, string_list *command,
                       struct arena *arena)
{
    if (device[0] != '/') {
        ARGV_ADD(command, arena_printf(arena, "--device=%s", device));
        return;
    }
    str rest = str_from(device);
    const char *source = arena_copy(arena, str_next(&rest, ':'));
    const char *target = arena_copy(arena, str_next(&rest, ':'));
    VEC_PUSH(mounts, (struct mount){source, target[0] == '/' ? target : source, false});
}

// --nv and --rocm know nothing of WSL's device and libraries.
static void add_gpus(const struct gpus *gpus, mount_list *mounts, string_list *command)
{
    if (gpus->nvidia_smi)
        ARGV_ADD(command, "--nv");
    if (gpus->amd_nodes.count && !gpus->wsl_device)
        ARGV_ADD(command, "--rocm");
    if (gpus->wsl_device && (gpus->nvidia_smi || gpus->rocminfo))
        VEC_PUSH(mounts, (struct mount){gpus->wsl_device, WSL_DEVICE, false});
    VEC_EACH (file, &gpus->nvidia_files)
        VEC_PUSH(mounts, (struct mount){file->path, file->target, true});
}

// Apptainer mounts in the order given, so a folder must come before those in it.
static void add_mounts(const struct workspace *workspace, string_list *command)
{
    mount_list mounts = spec_mounts(workspace);
    add_gpus(&workspace->gpus, &mounts, command);
    VEC_EACH (device, &workspace->settings.devices)
        add_device(*device, &mounts, command, workspace->arena);
    qsort(mounts.items, mounts.count, sizeof *mounts.items, compare_targets);
    VEC_EACH (mount, &mounts)
        spec_add_mount(command, *mount, workspace->arena);
    VEC_FREE(&mounts);
}

// As in a CI job's container. Apptainer would ask for every capability, and fail.
static bool is_restricted_root(void)
{
    for (int capability = 0; getuid() == 0 && capability <= CAP_LAST_CAP; capability++)
        if (prctl(PR_CAPBSET_READ, capability) == 0)
            return true;
    return false;
}

// As under docker, the container has none of the user's files, variables and processes but those
// that were asked for.
static void add_exec(const struct workspace *workspace, const char *home, const char *directory,
                     string_list *command)
{
    const char *network = workspace->settings.network;
    ARGV_ADD(command, "apptainer", "--nocolor", "exec", "--contain", "--cleanenv", "--no-eval",
             "--pid", "--home",
             arena_printf(workspace->arena, "%s:" RELAY_FOLDER "/" RELAY_HOME, home), "--pwd",
             directory);
    const char *user = spec_user_name(workspace->arena);
    ARGV_ADD(command, "--env", arena_printf(workspace->arena, "USER=%s,LOGNAME=%s", user, user));
    if (is_restricted_root())
        ARGV_ADD(command, "--userns");
    if (network && strcmp(network, "host") != 0)
        ARGV_ADD(command, "--net", "--network", network);
    add_mounts(workspace, command);
}

static const char *home_folder(const struct state_paths *paths, struct arena *arena)
{
    return path_join(arena, paths->shared, RELAY_HOME);
}

static bool explain_failure(const struct workspace *workspace, struct error *error)
{
    str log = link_read_log(&workspace->link, workspace->arena);
    // Notes on what is optional, and on cleaning up, come before the cause.
    while (str_starts(log, "INFO:") && str_contains(log, "\n"))
        str_next(&log, '\n');
    if (str_contains(log, "user namespace"))
        return error_set(error,
                         "apptainer could not create a user namespace. Ask the administrator to "
                         "allow them, or to install apptainer-suid. Details: %.*s",
                         STR_ARG(log));
    return error_set(error, "apptainer could not start %s: %.*s", workspace->settings.image,
                     STR_ARG(log));
}

// The shim reads the link's socket as its standard input, and greets it once it runs.
static bool spawn(struct workspace *workspace, const string_list *command, struct error *error)
{
    struct container_link *link = &workspace->link;
    int other_end = -1;
    if (!link_open(link, &other_end, error))
        return false;
    bool ok =
        link_spawn(command, (const int[]){other_end, link->log, link->log}, &link->pid, error);
    close(other_end);
    struct message hello = {0};
    if (ok && !message_receive(link->socket, &hello))
        ok = explain_failure(workspace, error);
    buffer_free(&hello.content);
    return ok;
}

// The container's /tmp is a folder in TMPDIR, since Apptainer's own holds only 64 MB.
static bool start(struct workspace *workspace, const char *image, const char *home,
                  struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *shim = shim_path_find(arena, error);
    const char *scratch = shim ? temporary_folder(NULL, "kernkit-container", arena, error) : NULL;
    if (!scratch)
        return false;
    string_list command = {0};
    add_exec(workspace, home, workspace->project.root, &command);
    spec_add_mount(&command, (struct mount){shim, INNER_SHIM, true}, arena);
    ARGV_ADD(&command, "--no-init", "--workdir", scratch, image, (INNER_SHIM),
             SHIM_SERVE_STDIN_OPTION);
    bool ok = spawn(workspace, &command, error);
    VEC_FREE(&command);
    workspace->link.scratch = scratch;
    if (!ok)
        link_close(&workspace->link);
    return ok;
}

// A first start that fails leaves no state folder.
static bool prepare_and_start(struct workspace *workspace, struct error *error)
{
    struct state_paths paths;
    const char *image = NULL;
    if (!path_find_program(workspace->arena, "apptainer", NULL))
        return error_set_kind(error, ERROR_NOT_INSTALLED,
                              "apptainer is not installed. On a cluster, try `module load "
                              "apptainer`; or use `--engine native`");
    if (!state_find(workspace, &paths, error) || !consent_check(workspace, error) ||
        !spec_check(workspace, error) || !apptainer_image_find(workspace, &image, error))
        return false;
    bool is_first = !file_exists(paths.shared);
    bool ok = state_create(&paths, workspace->arena, error) &&
              start(workspace, image, home_folder(&paths, workspace->arena), error);
    // Another node may be using it by now, so only empty folders go.
    if (!ok && is_first) {
        rmdir(home_folder(&paths, workspace->arena));
        rmdir(paths.shared);
        rmdir(paths.folder);
    }
    return ok;
}

static bool connect_container(struct workspace *workspace, int *socket, struct error *error)
{
    if (!workspace->link.pid && !prepare_and_start(workspace, error))
        return false;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "cannot connect to the container");
    bool ok = message_send(workspace->link.socket, MESSAGE_HELLO, STR(""), &ends[1], 1);
    close(ends[1]);
    if (!ok) {
        close(ends[0]);
        return error_set(error, "the container has stopped");
    }
    *socket = ends[0];
    return true;
}

static bool plan_start(struct workspace *workspace, string_list *command, struct error *error)
{
    return consent_check(workspace, error) && spec_check(workspace, error) &&
           apptainer_image_plan(workspace, command, error);
}

static bool plan_exec(const struct workspace *workspace, const char *directory,
                      const string_list *environment, string_list *command, struct error *error)
{
    struct arena *arena = workspace->arena;
    struct state_paths paths;
    const char *image = apptainer_image_path(workspace, error);
    if (!image || !state_find(workspace, &paths, error))
        return false;
    // --env would split a value at its commas.
    ARGV_ADD(command, "env");
    VEC_EACH (variable, environment) {
        const char *value = "";
        if (!strchr(*variable, '='))
            value = arena_printf(arena, "=${%s}", *variable);
        ARGV_ADD(command, arena_printf(arena, "APPTAINERENV_%s%s", *variable, value));
    }
    if (!environment->count)
        command->count--;
    add_exec(workspace, home_folder(&paths, arena), directory, command);
    ARGV_ADD(command, image);
    return true;
}

const struct engine apptainer_engine = {
    .connect = connect_container,
    .plan_start = plan_start,
    .plan_exec = plan_exec,
};
