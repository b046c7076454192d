// Finds a container's state folder on the host:
//
//     lock       held while the container is created or replaced
//     context    the name of the docker context that uses the folder
//     survey, remote-container, in-project    for a daemon elsewhere: see stored.h
//     shared/    mounted inside: a copy of kernkit-shim, its socket, and the user's HOME
#pragma once

#include "workspace/container/workspace.h"

struct state_paths {
    const char *folder, *shared;
    const char *in_project; // null, or the folder in the project that has `shared`
    const char *context;    // null unless `docker context use` chooses the daemon
};

bool state_find(const struct workspace *workspace, struct state_paths *paths, struct error *error);

// Creates the folders, with HOME, for the user alone.
bool state_create(const struct state_paths *paths, struct arena *arena, struct error *error);

// From now on the shared folder is a new one in the project, for a daemon that sees nothing else.
bool state_move_into_project(const struct workspace *workspace, struct state_paths *paths,
                             struct error *error);

// Marks the folder as that of the current context, unless it is marked already.
bool state_claim(const struct state_paths *paths, struct arena *arena, struct error *error);

// A socket that is connected to the container's shim, or -1.
int state_connect(const struct state_paths *paths, struct arena *arena);
