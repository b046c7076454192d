#include "workspace/container/container.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/exec/message.h"
#include "common/shim_api/shim_path.h"
#include "common/shim_api/shim_protocol.h"
#include "workspace/container/consent.h"
#include "workspace/container/recipe.h"
#include "workspace/container/stored.h"

enum {
    HELLO_MS = 5000,
    RETRY_MS = 10,
    RETRIES_BETWEEN_LOOKS = 50,
    MAX_RETRIES = 3000,
};

struct place {
    const char *folder, *shared;
};

struct greeting {
    int socket; // -1 if nobody answered
    bool is_busy;
    const char *setup;
};

static bool find_place(const struct workspace *workspace, struct place *place, struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *state = settings_state_folder(arena, error);
    if (!state)
        return false;
    enum stored_engine engine = STORED_ENGINE_DOCKER;
    if (workspace->settings.engine == ENGINE_PODMAN)
        engine = STORED_ENGINE_PODMAN;
    place->folder = arena_printf(arena, "%s/%s", state,
                                 stored_state_folder(recipe_key(workspace), engine, arena));
    place->shared = path_join(arena, place->folder, "shared");
    return true;
}

// The address of a socket is short, so it is reached through a descriptor. The container can write
// to the folder, so a link in the socket's place is not followed.
static int dial(const struct place *place, struct arena *arena)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    int node = open(path_join(arena, place->shared, RELAY_SOCKET), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (node < 0)
        return -1;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", node);
    int fd = fstat(node, &status) == 0 && S_ISSOCK(status.st_mode)
                 ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)
                 : -1;
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        fd = -1;
    }
    close(node);
    return fd;
}

static void hang_up(struct greeting *greeting)
{
    if (greeting->socket >= 0)
        close(greeting->socket);
    greeting->socket = -1;
}

static struct greeting greet(const struct place *place, struct arena *arena)
{
    struct greeting greeting = {dial(place, arena), false, ""};
    struct message hello = {0};
    if (greeting.socket >= 0 &&
        poll(&(struct pollfd){greeting.socket, POLLIN, 0}, 1, HELLO_MS) > 0 &&
        message_receive(greeting.socket, &hello) && hello.type == MESSAGE_HELLO) {
        greeting.is_busy = str_starts(buffer_str(&hello.content), "1");
        greeting.setup = arena_copy(arena, str_drop(buffer_str(&hello.content), 1));
    } else {
        hang_up(&greeting);
    }
    buffer_free(&hello.content);
    return greeting;
}

// Empty if the container is as wanted.
static const char *describe_changes(const struct workspace *workspace, const struct place *place,
                                    const char *setup)
{
    string_list changes = {0};
    struct buffer text = {0};
    recipe_changes(setup, recipe_setup(workspace, place->shared), &changes, workspace->arena);
    VEC_EACH (change, &changes)
        buffer_printf(&text, "%s%s", text.length ? "; " : "", *change);
    VEC_FREE(&changes);
    return buffer_finish(&text, workspace->arena);
}

static bool find_own(struct workspace *workspace, struct container *found, struct error *error)
{
    container_list containers = {0};
    *found = (struct container){0};
    bool ok = engine_find_containers(workspace, &containers, error);
    VEC_EACH (container, &containers)
        *found = strcmp(container->key, recipe_key(workspace)) == 0 ? *container : *found;
    VEC_FREE(&containers);
    return ok;
}

// A copy outlasts an upgrade or a rebuild of kernkit. It is put in place by renaming, so that a
// link that a container left there is not written through.
static bool furnish(const struct workspace *workspace, const struct place *place,
                    struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *shim = shim_path_find(arena, error),
               *copy = path_join(arena, place->folder, SHIM_PROGRAM);
    return shim && file_copy(shim, copy, error) &&
           ((chmod(copy, 0755) == 0 &&
             rename(copy, path_join(arena, place->shared, SHIM_PROGRAM)) == 0) ||
            error_system(error, "cannot put " SHIM_PROGRAM " in %s", place->shared));
}

static bool check_still_running(struct workspace *workspace, struct error *error)
{
    struct container own;
    if (!find_own(workspace, &own, error))
        return false;
    if (own.id && strcmp(own.state, "running") == 0)
        return true;
    str logs = STR("it was removed");
    if (own.id && !engine_logs(workspace, own.id, &logs, error))
        return false;
    return error_set(error, "the container of %s exited as soon as it started: %.*s",
                     workspace->settings.image, STR_ARG(logs));
}

static bool await_greeting(struct workspace *workspace, const struct place *place,
                           struct greeting *greeting, struct error *error)
{
    for (int retry = 1; retry <= MAX_RETRIES; retry++) {
        *greeting = greet(place, workspace->arena);
        if (greeting->socket >= 0)
            return true;
        poll(NULL, 0, RETRY_MS);
        if (retry % RETRIES_BETWEEN_LOOKS == 0 && !check_still_running(workspace, error))
            return false;
    }
    return error_set(
        error,
        "the container is running, but its socket in %s does not respond. The engine must run on "
        "this machine's own kernel, not in a virtual machine or on another host",
        place->shared);
}

// Frees `args`.
static bool run_container(struct workspace *workspace, string_list *args, struct error *error)
{
    VEC_PUSH(args, NULL);
    bool ok = recipe_check(workspace, error) && engine_run(workspace, args->items, error);
    VEC_FREE(args);
    return ok;
}

// The engine keeps a container that it could create but not start. `error` says why it could not,
// and changes only if the removal is interrupted.
static void remove_failed(struct workspace *workspace, struct error *error)
{
    struct container failed;
    struct error cleanup = {0};
    if (find_own(workspace, &failed, &cleanup) && failed.id)
        ENGINE_RUN(workspace, &cleanup, "rm", "--force", failed.id);
    if (cleanup.kind == ERROR_INTERRUPTED)
        *error = cleanup;
}

static bool create(struct workspace *workspace, const struct place *place,
                   struct greeting *greeting, struct error *error)
{
    string_list args = {0};
    recipe_command(workspace, place->shared, &args);
    if (run_container(workspace, &args, error) && await_greeting(workspace, place, greeting, error))
        return true;
    if (error->kind == ERROR_ALREADY_EXISTS)
        return error_wrap(error,
                          "the name %s belongs to a container that is not this checkout's; choose "
                          "another with --name",
                          recipe_name(workspace));
    remove_failed(workspace, error);
    return false;
}

// What was installed in the old container is lost, so a trial of the new one must start first.
static bool replace(struct workspace *workspace, const struct place *place,
                    const struct container *old, const char *reason, struct greeting *greeting,
                    struct error *error)
{
    string_list args = {0};
    recipe_trial(workspace, place->shared, &args);
    if (!run_container(workspace, &args, error))
        return error_wrap(error, "%s, but a new container failed to start, so %s is kept. %s",
                          reason, old->name, error->message);
    progress_message(
        &workspace->progress,
        arena_printf(workspace->arena, "Replacing the container %s: %s", old->name, reason));
    if (!ENGINE_RUN(workspace, error, "rm", "--force", old->id))
        return false;
    return create(workspace, place, greeting, error);
}

static bool restart(struct workspace *workspace, const struct place *place,
                    const struct container *own, struct greeting *greeting, struct error *error)
{
    const char *verb = strcmp(own->state, "paused") == 0 ? "unpause" : "start";
    struct error failure;
    if (ENGINE_RUN(workspace, &failure, verb, own->id))
        return await_greeting(workspace, place, greeting, error);
    if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    return replace(workspace, place, own, "it failed to restart", greeting, error);
}

// The lock is held. Another kernkit may have done the work while we waited for it.
static bool bring_up(struct workspace *workspace, const struct place *place,
                     struct greeting *greeting, struct error *error)
{
    struct arena *arena = workspace->arena;
    struct container own;
    if (!find_own(workspace, &own, error))
        return false;
    const char *changes = own.id ? describe_changes(workspace, place, own.setup) : "";
    if (own.id && strcmp(own.state, "running") == 0)
        *greeting = greet(place, arena);
    if (greeting->socket >= 0 && !*changes)
        return true;
    if (own.id && strcmp(own.state, "running") == 0 && greeting->socket < 0)
        return error_set(error,
                         "the container %s does not answer, and may be running other commands. "
                         "`kernkit stop` removes it",
                         own.name);
    hang_up(greeting);
    if (*changes && greeting->is_busy)
        return error_set(
            error,
            "%s, but the container %s is running other commands. Wait for them, or end them with "
            "`kernkit stop`",
            changes, own.name);
    if (!furnish(workspace, place, error))
        return false;
    if (!own.id) {
        progress_message(&workspace->progress,
                         arena_printf(arena, "Starting the container %s, from %s",
                                      recipe_name(workspace), workspace->settings.image));
        return create(workspace, place, greeting, error);
    }
    if (*changes)
        return replace(workspace, place, &own, changes, greeting, error);
    return restart(workspace, place, &own, greeting, error);
}

// Returns the lock, or -1. The folder may be removed while we wait for it.
static int take_lock(const struct place *place, struct arena *arena, struct error *error)
{
    for (struct stat status = {0};;) {
        if (!folder_create(place->folder, error))
            return -1;
        int fd = chmod(place->folder, 0700) == 0 ? open(path_join(arena, place->folder, "lock"),
                                                        O_RDWR | O_CREAT | O_CLOEXEC, 0600)
                                                 : -1;
        if (fd < 0) {
            error_system(error, "cannot lock %s", place->folder);
            return -1;
        }
        if (flock(fd, LOCK_EX) != 0 || fstat(fd, &status) != 0 || status.st_nlink)
            return fd;
        close(fd);
    }
}

static bool bring_up_alone(struct workspace *workspace, const struct place *place,
                           struct greeting *greeting, struct error *error)
{
    struct error ignored;
    int lock = take_lock(place, workspace->arena, error);
    if (lock < 0)
        return false;
    bool is_new = !file_exists(place->shared);
    *greeting = (struct greeting){.socket = -1};
    bool ok = folder_create(path_join(workspace->arena, place->shared, RELAY_HOME), error) &&
              bring_up(workspace, place, greeting, error);
    if (!ok && is_new)
        folder_remove(place->folder, &ignored);
    close(lock);
    return ok;
}

// With the container running, this costs one query to the engine: whether the image has changed.
bool container_connect(struct workspace *workspace, int *socket, struct error *error)
{
    struct place place;
    if (!find_place(workspace, &place, error) || !consent_check(workspace, error))
        return false;
    if (!workspace->image_id && !engine_find_image(workspace, error))
        return false;
    struct greeting greeting = greet(&place, workspace->arena);
    if (greeting.socket < 0 || *describe_changes(workspace, &place, greeting.setup)) {
        hang_up(&greeting);
        if (!bring_up_alone(workspace, &place, &greeting, error))
            return false;
    }
    *socket = greeting.socket;
    return true;
}

const char *container_shared_folder(const struct workspace *workspace, struct error *error)
{
    struct place place;
    if (!find_place(workspace, &place, error))
        return NULL;
    return place.shared;
}

bool container_inspect(struct workspace *workspace, struct container *found, string_list *changes,
                       struct error *error)
{
    struct place place;
    if (!find_place(workspace, &place, error) || !find_own(workspace, found, error))
        return false;
    if (!found->id)
        return true;
    struct error failure;
    if (engine_find_image(workspace, &failure))
        recipe_changes(found->setup, recipe_setup(workspace, place.shared), changes,
                       workspace->arena);
    else if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    else
        VEC_PUSH(changes, arena_copy(workspace->arena, str_from(failure.message)));
    return true;
}

bool container_remove(struct workspace *workspace, string_list *names, struct error *error)
{
    container_list containers = {0};

    bool ok = engine_find_containers(workspace, &containers, error);
    VEC_EACH (container, &containers) {
        if (!ok ||
            (workspace->settings.name && strcmp(container->name, workspace->settings.name) != 0))
            continue;
        ok = ENGINE_RUN(workspace, error, "rm", "--force", container->id);
        VEC_PUSH(names, container->name);
    }
    VEC_FREE(&containers);
    return ok;
}

bool container_adopt_engine(struct workspace *workspace)
{
    struct place place;
    struct error ignored;
    for (enum engine engine = ENGINE_DOCKER; engine <= ENGINE_PODMAN; engine++) {
        workspace->settings.engine = engine;
        if (find_place(workspace, &place, &ignored) && file_exists(place.folder))
            return true;
    }
    workspace->settings.engine = ENGINE_NATIVE;
    return false;
}

bool container_forget(struct workspace *workspace, string_list *removed, struct error *error)
{
    struct place place;
    if (!find_place(workspace, &place, error))
        return false;
    if (file_exists(place.folder))
        VEC_PUSH(removed, place.folder);
    return workspace->runner->remove(place.folder, error);
}
