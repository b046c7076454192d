// The life of a workspace's container. kernkit keeps a folder for each:
//
//     lock       held while the container is made or removed
//     shared/    mounted inside: a copy of kernkit-shim, its socket, and the user's HOME
#pragma once

#include "workspace/container/engine.h"

// Starts the container if need be, or replaces one that is no longer what the settings ask for.
// `socket` then leads to a supervisor in it, and is the caller's.
bool container_connect(struct workspace *workspace, int *socket, struct error *error);

// The folder that is mounted inside, or null with the cause in `error`.
const char *container_shared_folder(const struct workspace *workspace, struct error *error);

// Finds the container without starting it. Its `id` is null if there is none.
bool container_inspect(struct workspace *workspace, struct container *found, string_list *changes,
                       struct error *error);

// Removes the container of that name, or with no name all of the checkout's. Adds their names.
bool container_remove(struct workspace *workspace, string_list *names, struct error *error);

// Removes what is kept for it, and adds that folder if there was one. The container must be gone.
bool container_forget(struct workspace *workspace, string_list *removed, struct error *error);

// For a native workspace: takes the engine in which the checkout has had a container, if any.
bool container_adopt_engine(struct workspace *workspace);
