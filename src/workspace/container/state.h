// Finds a container's state folder on the host:
//
//     lock       held while the container is created or replaced
//     context    the name of the docker context that uses the folder
//     shared/    mounted inside: a copy of kernkit-shim, its socket, and the user's HOME
#pragma once

#include "workspace/container/workspace.h"

struct state_paths {
    const char *folder, *shared;
    const char *context; // null unless `docker context use` chooses the daemon
};

bool state_find(const struct workspace *workspace, struct state_paths *paths, struct error *error);

// Marks the folder as that of the current context, unless it is marked already.
bool state_claim(const struct state_paths *paths, struct arena *arena, struct error *error);

// A socket that is connected to the container's shim, or -1.
int state_connect(const struct state_paths *paths, struct arena *arena);
