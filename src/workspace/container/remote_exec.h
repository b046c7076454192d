// The outer end of a tunnel (common/exec/tunnel.h): a process that behaves as a container's socket
// does, and reaches the real one through the engine's `exec`.
#pragma once

#include "workspace/container/workspace.h"

// Replaces the workspace's link. The caller must close `socket`, which ends at once if the
// container cannot be reached. The link's log then says why.
bool remote_exec_connect(struct workspace *workspace, const char *container, int *socket,
                         struct error *error);
