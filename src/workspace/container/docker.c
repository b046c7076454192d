#include "workspace/container/docker.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/exec/message.h"
#include "common/shim_api/shim_path.h"
#include "common/shim_api/shim_protocol.h"
#include "workspace/container/connection.h"
#include "workspace/container/consent.h"
#include "workspace/container/docker_client.h"
#include "workspace/container/remote.h"
#include "workspace/container/spec.h"
#include "workspace/container/state.h"
#include "workspace/container/stored.h"

enum {
    START_TIMEOUT_S = 30,
    RETRY_MS = 10,
    RETRIES_PER_STATE_CHECK = 50,
};

// Null if a container with that setup matches the settings.
static const char *describe_changes(const struct workspace *workspace,
                                    const struct state_paths *paths, const char *setup)
{
    string_list changes = {0};
    spec_changes(setup, spec_setup(workspace, paths->shared), &changes, workspace->arena);
    if (!changes.count)
        return NULL;
    struct buffer text = {0};
    buffer_puts(&text, changes.items[0]);
    for (size_t i = 1; i < changes.count; i++)
        buffer_printf(&text, "; %s", changes.items[i]);
    VEC_FREE(&changes);
    return buffer_finish(&text, workspace->arena);
}

// Finds the one in use. `found` has a null `id` if there is none.
static bool find_container(const struct workspace *workspace, struct container *found,
                           struct error *error)
{
    container_list containers = {0};
    *found = (struct container){0};
    bool ok = docker_find_containers(workspace, &containers, error);
    const char *key = spec_key(workspace);
    VEC_EACH (container, &containers)
        if (strcmp(container->key, key) == 0 && !container->former_name)
            *found = *container;
    VEC_FREE(&containers);
    return ok;
}

// Finds one that was set aside, and that matches the settings.
static bool find_kept(const struct workspace *workspace, const struct state_paths *paths,
                      struct container *found, struct error *error)
{
    container_list containers = {0};
    *found = (struct container){0};
    bool ok = docker_find_containers(workspace, &containers, error);
    VEC_EACH (container, &containers)
        if (!found->id && container->former_name &&
            strcmp(container->key, spec_key(workspace)) == 0 &&
            !describe_changes(workspace, paths, container->setup))
            *found = *container;
    VEC_FREE(&containers);
    return ok;
}

static bool is_running(const struct container *container)
{
    return container->id && strcmp(container->state, "running") == 0;
}

// The container runs a copy, which survives an upgrade or rebuild of kernkit. The copy is renamed
// into place, so that a link that a container left there is not written through.
static bool install_shim(const struct state_paths *paths, struct arena *arena, struct error *error)
{
    const char *shim = shim_path_find(arena, error);
    const char *copy = path_join(arena, text_or(paths->in_project, paths->folder), SHIM_PROGRAM);
    unlink(copy);
    if (!shim || !file_copy(shim, copy, error))
        return false;
    if (chmod(copy, 0755) != 0 || rename(copy, path_join(arena, paths->shared, SHIM_PROGRAM)) != 0)
        return error_system(error, "cannot install " SHIM_PROGRAM " in %s", paths->shared);
    return true;
}

static bool find_running(const struct workspace *workspace, struct container *container,
                         struct error *error)
{
    if (!find_container(workspace, container, error))
        return false;
    if (is_running(container))
        return true;
    str logs = STR("it was removed");
    if (container->id && !docker_logs(workspace, container->id, &logs, error))
        return false;
    return error_set(error, "the container of %s exited as soon as it started: %.*s",
                     workspace->settings.image, STR_ARG(logs));
}

static bool wait_for_shim(struct workspace *workspace, const struct state_paths *paths,
                          struct shim_connection *connection, struct error *error)
{
    int64_t deadline_ns = process_clock_ns() + START_TIMEOUT_S * (int64_t)NS_PER_S;
    for (int retry = 1; process_clock_ns() < deadline_ns; retry++) {
        *connection = connection_open_socket(workspace, paths);
        if (connection->socket >= 0)
            return true;
        poll(NULL, 0, RETRY_MS);
        if (retry % RETRIES_PER_STATE_CHECK != 0 && !workspace->daemon_host)
            continue;
        struct container container;
        if (!find_running(workspace, &container, error) ||
            !connection_discover(workspace, paths, container.id, connection, error))
            return false;
        if (connection->socket >= 0)
            return true;
    }
    return error_set(error, "the container is running, but does not respond: %.*s",
                     STR_ARG(link_read_log(&workspace->link, workspace->arena)));
}

// Frees `args`.
static bool run_container(const struct workspace *workspace, string_list *args, struct error *error)
{
    VEC_PUSH(args, NULL);
    bool ok = spec_check(workspace, error) && docker_run(workspace, args->items, error);
    VEC_FREE(args);
    return ok;
}

// The engine keeps a container that it could create but not start. `error` says why it could not,
// and changes only if the removal is interrupted.
static void remove_failed(const struct workspace *workspace, struct error *error)
{
    struct container failed;
    struct error cleanup = {0};
    if (find_container(workspace, &failed, &cleanup) && failed.id)
        DOCKER_RUN(workspace, &cleanup, "rm", "--force", failed.id);
    if (cleanup.kind == ERROR_INTERRUPTED)
        *error = cleanup;
}

static bool create(struct workspace *workspace, const struct state_paths *paths,
                   struct shim_connection *connection, struct error *error)
{
    string_list args = {0};
    spec_run_args(workspace, paths->shared, &args);
    if (run_container(workspace, &args, error) &&
        wait_for_shim(workspace, paths, connection, error))
        return true;
    if (error->kind == ERROR_ALREADY_EXISTS)
        return error_wrap(error,
                          "the name %s belongs to a container that is not this checkout's; choose "
                          "another with --name",
                          spec_name(workspace));
    remove_failed(workspace, error);
    return false;
}

// Stops the container and frees its name. What was installed in it stays.
static bool set_aside(const struct workspace *workspace, const struct container *old,
                      const char *reason, struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *name = arena_printf(arena, "%s" STORED_KEPT_SUFFIX, old->name, old->id);
    bool is_paused = strcmp(old->state, "paused") == 0;
    if (is_paused && !DOCKER_RUN(workspace, error, "unpause", old->id))
        return false;
    if ((is_paused || is_running(old)) && !DOCKER_RUN(workspace, error, "stop", old->id))
        return false;
    if (!DOCKER_RUN(workspace, error, "rename", old->id, name))
        return false;
    progress_message(&workspace->progress,
                     arena_printf(arena,
                                  "Replacing the container %s: %s.\n"
                                  "The old one is kept, stopped, as %s. It comes back with its "
                                  "settings, `%s cp` reads its files, and `kernkit clean --all` "
                                  "removes it.",
                                  old->name, reason, name,
                                  engine_names[workspace->settings.engine]));
    return true;
}

// Stopping the old container ends its background processes, so a trial of the new one comes first.
static bool replace(struct workspace *workspace, const struct state_paths *paths,
                    const struct container *old, const char *reason,
                    struct shim_connection *connection, struct error *error)
{
    string_list args = {0};
    spec_trial_args(workspace, paths->shared, &args);
    if (!run_container(workspace, &args, error))
        return error_wrap(error, "%s, but a new container failed to start, so %s is kept. %s",
                          reason, old->name, error->message);
    return set_aside(workspace, old, reason, error) && create(workspace, paths, connection, error);
}

static bool restart(struct workspace *workspace, const struct state_paths *paths,
                    const struct container *container, struct shim_connection *connection,
                    struct error *error)
{
    const char *verb = strcmp(container->state, "paused") == 0 ? "unpause" : "start";
    struct error failure;
    if (DOCKER_RUN(workspace, &failure, verb, container->id))
        return wait_for_shim(workspace, paths, connection, error);
    if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    return replace(workspace, paths, container, "it failed to restart", connection, error);
}

static bool bring_back(struct workspace *workspace, const struct state_paths *paths,
                       struct container kept, struct shim_connection *connection,
                       struct error *error)
{
    progress_message(&workspace->progress,
                     arena_printf(workspace->arena,
                                  "Starting the container %s again, which has these settings",
                                  kept.name));
    kept.name = kept.former_name;
    return DOCKER_RUN(workspace, error, "rename", kept.id, kept.name) &&
           restart(workspace, paths, &kept, connection, error);
}

// For when no container that matches the settings is in use. `old` may have a null `id`.
static bool start_another(struct workspace *workspace, const struct state_paths *paths,
                          const struct container *old, const char *changes,
                          struct shim_connection *connection, struct error *error)
{
    struct container kept;
    if (!find_kept(workspace, paths, &kept, error))
        return false;
    if (kept.id) {
        if (old->id && !set_aside(workspace, old, changes, error))
            return false;
        return bring_back(workspace, paths, kept, connection, error);
    }
    if (old->id)
        return replace(workspace, paths, old, changes, connection, error);
    progress_message(&workspace->progress,
                     arena_printf(workspace->arena, "Starting the container %s, from %s",
                                  spec_name(workspace), workspace->settings.image));
    return create(workspace, paths, connection, error);
}

// Needs the lock. Another kernkit may have started the container while this one waited for it.
static bool start_locked(struct workspace *workspace, const struct state_paths *paths,
                         struct shim_connection *connection, struct error *error)
{
    struct arena *arena = workspace->arena;
    struct container container;
    if (!find_container(workspace, &container, error))
        return false;
    const char *changes = NULL;
    if (container.id)
        changes = describe_changes(workspace, paths, container.setup);

    if (is_running(&container)) {
        if (!connection_discover(workspace, paths, container.id, connection, error))
            return false;
        if (connection->socket < 0)
            return error_set(error,
                             "the container %s does not respond, and may be running other "
                             "commands. `kernkit stop` removes it",
                             container.name);
        if (!changes)
            return true;
        connection_close(connection);
        if (connection->is_busy)
            return error_set(error,
                             "%s, but the container %s is running other commands. Wait for them, "
                             "or remove it with `kernkit stop`",
                             changes, container.name);
    }

    if (!install_shim(paths, arena, error))
        return false;
    if (container.id && !changes)
        return restart(workspace, paths, &container, connection, error);
    return start_another(workspace, paths, &container, changes, connection, error);
}

// Returns the lock, or -1. If its holder removes the folder, this starts again.
static int take_lock(const struct state_paths *paths, struct arena *arena, struct error *error)
{
    const char *path = path_join(arena, paths->folder, "lock");
    for (;;) {
        if (!folder_create(paths->folder, error))
            return -1;
        int fd = -1;
        if (chmod(paths->folder, 0700) == 0)
            fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (fd < 0) {
            error_system(error, "cannot lock %s", paths->folder);
            return -1;
        }
        // A file system with no locks is used without one.
        if (flock(fd, LOCK_EX) != 0)
            return fd;
        struct stat status;
        if (fstat(fd, &status) != 0 || status.st_nlink)
            return fd;
        close(fd);
    }
}

// A first start that fails leaves no state folder.
static bool start(struct workspace *workspace, struct state_paths *paths,
                  struct shim_connection *connection, struct error *error)
{
    str folder = str_from(paths->folder);
    const char *shared = path_join(workspace->arena, path_name(folder).data, STORED_SHARED_FOLDER);
    if (!file_check_direct(arena_copy(workspace->arena, path_folder(folder)), shared, error))
        return false;
    int lock = take_lock(paths, workspace->arena, error);
    if (lock < 0)
        return false;
    // Another kernkit may have moved the shared folder while this one waited for the lock.
    bool ok = state_find(workspace, paths, error);
    bool is_first = !paths->in_project && !file_exists(paths->shared);
    ok = ok && remote_survey(workspace, paths, error) &&
         state_create(paths, workspace->arena, error) &&
         start_locked(workspace, paths, connection, error);
    struct error ignored;
    if (!ok && is_first && paths->in_project)
        folder_remove(paths->in_project, &ignored);
    if (!ok && is_first)
        folder_remove(paths->folder, &ignored);
    close(lock);
    return ok;
}

static bool find_state(struct workspace *workspace, struct state_paths *paths, struct error *error)
{
    if (!state_find(workspace, paths, error))
        return false;
    remote_load(workspace, paths);
    return true;
}

// With the container running, this costs one query to the engine: whether the image has changed.
static bool connect_container(struct workspace *workspace, int *socket, struct error *error)
{
    struct state_paths paths;
    if (!find_state(workspace, &paths, error) || !consent_check(workspace, error))
        return false;
    if (!workspace->image_id && !docker_find_image(workspace, error))
        return false;
    struct shim_connection connection;
    if (!connection_open(workspace, &paths, &connection, error))
        return false;
    if (connection.socket < 0 || describe_changes(workspace, &paths, connection.setup)) {
        connection_close(&connection);
        if (!start(workspace, &paths, &connection, error))
            return false;
    }
    if (!state_claim(&paths, workspace->arena, error)) {
        connection_close(&connection);
        return false;
    }
    *socket = connection.socket;
    return true;
}

static bool inspect_container(struct workspace *workspace, struct container *found,
                              string_list *changes, struct error *error)
{
    struct state_paths paths;
    if (!find_state(workspace, &paths, error) || !find_container(workspace, found, error))
        return false;
    if (!found->id)
        return remote_find_host(workspace, error);
    struct error failure;
    if (docker_find_image(workspace, &failure))
        spec_changes(found->setup, spec_setup(workspace, paths.shared), changes, workspace->arena);
    else if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    else
        VEC_PUSH(changes, arena_copy(workspace->arena, str_from(failure.message)));
    return true;
}

static bool remove_containers(struct workspace *workspace, bool removes_kept, string_list *names,
                              struct error *error)
{
    const char *wanted = workspace->settings.name;
    container_list containers = {0};
    bool ok = docker_find_containers(workspace, &containers, error);
    for (size_t i = 0; ok && i < containers.count; i++) {
        const struct container *container = &containers.items[i];
        if (container->former_name && !removes_kept)
            continue;
        if (wanted && strcmp(text_or(container->former_name, container->name), wanted) != 0)
            continue;
        ok = DOCKER_RUN(workspace, error, "rm", "--force", container->id);
        VEC_PUSH(names, container->name);
    }
    VEC_FREE(&containers);
    return ok;
}

static bool plan_start(struct workspace *workspace, string_list *command, struct error *error)
{
    struct state_paths paths;
    if (!find_state(workspace, &paths, error) || !consent_check(workspace, error) ||
        !spec_check(workspace, error))
        return false;
    ARGV_ADD(command, engine_names[workspace->settings.engine]);
    spec_run_args(workspace, paths.shared, command);
    return true;
}

static bool plan_exec(const struct workspace *workspace, const char *directory,
                      const string_list *environment, string_list *command, struct error *error)
{
    (void)error;
    ARGV_ADD(command, engine_names[workspace->settings.engine], "exec", "-i", "-w", directory, "-e",
             ("HOME=" RELAY_FOLDER "/" RELAY_HOME));
    if (workspace->settings.engine == ENGINE_DOCKER)
        ARGV_ADD(command, arena_printf(workspace->arena, "--user=%u:%u", getuid(), getgid()));
    VEC_EACH (variable, environment)
        ARGV_ADD(command, "-e", *variable);
    ARGV_ADD(command, spec_name(workspace));
    return true;
}

static void plan_removal(const struct workspace *workspace, string_list *command)
{
    ARGV_ADD(command, engine_names[workspace->settings.engine], "rm", "--force",
             spec_name(workspace));
}

const struct engine docker_engine = {
    .connect = connect_container,
    .inspect = inspect_container,
    .remove = remove_containers,
    .plan_start = plan_start,
    .plan_exec = plan_exec,
    .plan_removal = plan_removal,
};
