#include "workspace/container/state.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/exec/message.h"
#include "workspace/container/docker_client.h"
#include "workspace/container/spec.h"
#include "workspace/container/stored.h"

// A socket's address is limited to about 100 bytes, so it is reached through a descriptor.
static int connect_through(int node)
{
    struct stat status;
    if (fstat(node, &status) != 0 || !S_ISSOCK(status.st_mode))
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", node);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

// The container can write to the folder, so a link in the socket's place is not followed.
int state_connect(const struct state_paths *paths, struct arena *arena)
{
    int node = open(path_join(arena, paths->shared, RELAY_SOCKET), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (node < 0)
        return -1;
    int fd = connect_through(node);
    close(node);
    return fd;
}

// A variable that chooses the daemon is part of the folder's name already.
static const char *current_context(const struct workspace *workspace)
{
    struct arena *arena = workspace->arena;
    if (workspace->settings.engine != ENGINE_DOCKER || *text_or(getenv("DOCKER_HOST"), "") ||
        *text_or(getenv("DOCKER_CONTEXT"), ""))
        return NULL;
    const char *path = path_of_user(arena, "DOCKER_CONFIG", ".docker", "config.json");
    json_t *config = NULL;
    if (path && file_is_regular(path))
        config = json_load_file(path, 0, NULL);
    const char *context = json_member_text(config, "currentContext", arena);
    json_decref(config);
    return *context ? context : "default";
}

static void set_folder(struct state_paths *paths, const char *folder, struct arena *arena)
{
    paths->folder = folder;
    paths->in_project = NULL;
    paths->shared = path_join(arena, folder, STORED_SHARED_FOLDER);
}

// Version 0.1.0 marked no folder. One is another daemon's if a container that this daemon does not
// have is running on it.
static bool check_other_daemon(const struct workspace *workspace, const struct state_paths *paths,
                               bool *is_other, struct error *error)
{
    str owner;
    struct error ignored;
    if (file_read(path_join(workspace->arena, paths->folder, STORED_CONTEXT_FILE), workspace->arena,
                  &owner, &ignored)) {
        *is_other = !str_is(owner, paths->context);
        return true;
    }
    int socket = workspace_is_dry_run(workspace) ? -1 : state_connect(paths, workspace->arena);
    *is_other = socket >= 0;
    if (socket < 0)
        return true;
    close(socket);
    container_list containers = {0};
    bool ok = docker_find_containers(workspace, &containers, error);
    VEC_EACH (container, &containers)
        if (strcmp(container->key, spec_key(workspace)) == 0)
            *is_other = false;
    VEC_FREE(&containers);
    return ok;
}

// The first context to use a folder keeps it, and each other gets its own.
static bool find_folder(const struct workspace *workspace, struct state_paths *paths,
                        struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *state = settings_state_folder(arena, error);
    if (!state)
        return false;
    static const enum stored_engine engines[] = {[ENGINE_DOCKER] = STORED_ENGINE_DOCKER,
                                                 [ENGINE_PODMAN] = STORED_ENGINE_PODMAN,
                                                 [ENGINE_APPTAINER] = STORED_ENGINE_APPTAINER};
    const char *name =
        stored_state_folder(spec_key(workspace), engines[workspace->settings.engine], arena);
    set_folder(paths, path_join(arena, state, name), arena);
    paths->context = current_context(workspace);
    if (!paths->context)
        return true;
    const char *own = stored_context_folder(paths->folder, paths->context, arena);
    bool needs_own = file_exists(own);
    if (!needs_own && !check_other_daemon(workspace, paths, &needs_own, error))
        return false;
    if (needs_own)
        set_folder(paths, own, arena);
    return true;
}

// A project or its container could plant a link there.
static bool use_project(const struct workspace *workspace, struct state_paths *paths,
                        struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root;
    const char *name =
        path_join(arena, STORED_PROJECT_STATE_FOLDER, path_name(str_from(paths->folder)).data);
    if (!file_check_direct(root, path_join(arena, name, STORED_SHARED_FOLDER), error))
        return false;
    paths->in_project = path_join(arena, root, name);
    paths->shared = path_join(arena, paths->in_project, STORED_SHARED_FOLDER);
    return true;
}

bool state_find(const struct workspace *workspace, struct state_paths *paths, struct error *error)
{
    if (!find_folder(workspace, paths, error))
        return false;
    if (file_exists(path_join(workspace->arena, paths->folder, STORED_IN_PROJECT_FILE)))
        return use_project(workspace, paths, error);
    return true;
}

bool state_create(const struct state_paths *paths, struct arena *arena, struct error *error)
{
    const char *parent = text_or(paths->in_project, paths->folder);
    if (!folder_create(path_join(arena, paths->shared, RELAY_HOME), error))
        return false;
    if (chmod(parent, 0700) != 0)
        return error_system(error, "cannot protect %s", parent);
    if (paths->in_project)
        return file_write_below(parent, ".gitignore", STR("*\n"), error);
    return true;
}

bool state_move_into_project(const struct workspace *workspace, struct state_paths *paths,
                             struct error *error)
{
    return use_project(workspace, paths, error) &&
           file_write_below(paths->folder, STORED_IN_PROJECT_FILE, STR(""), error);
}

bool state_claim(const struct state_paths *paths, struct arena *arena, struct error *error)
{
    const char *path = path_join(arena, paths->folder, STORED_CONTEXT_FILE);
    if (!paths->context || file_exists(path))
        return true;
    return file_write_below(paths->folder, STORED_CONTEXT_FILE, str_from(paths->context), error);
}
