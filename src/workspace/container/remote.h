// A docker or podman daemon in a virtual machine or on another host. It has its own GPUs, and sees
// only the folders that are shared with it.
#pragma once

#include "workspace/container/state.h"

// Sets the workspace's `daemon_host` and GPUs from the last survey, if there was one.
void remote_load(struct workspace *workspace, const struct state_paths *paths);

// With no survey, a daemon that is elsewhere gets its `daemon_host` and no GPUs. Starts nothing.
bool remote_find_host(struct workspace *workspace, struct error *error);

// Finds out whether the daemon is elsewhere, and if so what it has, for remote_load. Fails if it
// cannot see the project. If it cannot see the shared folder, that moves into the project.
// Needs the state folder's lock.
bool remote_survey(struct workspace *workspace, struct state_paths *paths, struct error *error);
