// Starts, replaces and removes a workspace's container.
#pragma once

#include "workspace/container/engine.h"

// Starts the container if necessary, and sets aside one that no longer matches the settings.
// `socket` is then connected to a supervisor inside it, and the caller must close it.
bool container_connect(struct workspace *workspace, int *socket, struct error *error);

// The folder that is mounted inside, or null with the cause in `error`.
const char *container_shared_folder(const struct workspace *workspace, struct error *error);

// Finds the container without starting it, and describes how it differs from the settings. Its `id`
// is null if there is none.
bool container_inspect(struct workspace *workspace, struct container *found, string_list *changes,
                       struct error *error);

// Removes the container with the name in the settings or, with no name, all of the checkout's.
// Those that were set aside go only with `removes_kept`. Adds their names.
bool container_remove(struct workspace *workspace, bool removes_kept, string_list *names,
                      struct error *error);

// Removes the state folder, and adds its path if it existed. The container must be gone.
bool container_remove_state(struct workspace *workspace, string_list *removed, struct error *error);

// Whether the checkout may have a container. A native workspace may, if one was started with flags:
// it then switches to that container's engine.
bool container_select_engine(struct workspace *workspace);
