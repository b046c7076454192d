// Connects to the shim of a docker or podman container: through its socket or, where that cannot
// be reached from here, through the engine's `exec`.
#pragma once

#include "workspace/container/state.h"

// With what the shim said in its greeting.
struct shim_connection {
    int socket;        // -1 if it did not answer, which is no error
    bool is_busy;      // with other commands
    const char *setup; // the value of the setup label
};

// The workspace has a link only while `exec` is the way in.
struct shim_connection connection_open_socket(struct workspace *workspace,
                                              const struct state_paths *paths);

// In the way that worked last.
bool connection_open(struct workspace *workspace, const struct state_paths *paths,
                     struct shim_connection *connection, struct error *error);

// Tries both ways to the running container with that ID, and notes the one that works.
bool connection_discover(struct workspace *workspace, const struct state_paths *paths,
                         const char *id, struct shim_connection *connection, struct error *error);

void connection_close(struct shim_connection *connection);
