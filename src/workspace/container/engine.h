// docker and podman, through their clients.
#pragma once

#include "workspace/container/workspace.h"

// A container that kernkit made.
struct container {
    const char *id, *name;
    const char *state; // "running", "exited", "paused", ...
    const char *key, *setup;
};

typedef VEC(struct container) container_list;

// Runs the client with `args`, which end with null. The error quotes its output, and is
// ERROR_ALREADY_EXISTS if a container's name is taken.
bool engine_run(const struct workspace *workspace, const char *const *args, struct error *error);
#define ENGINE_RUN(workspace, error, ...)                                                          \
    engine_run(workspace, (const char *const[]){__VA_ARGS__, NULL}, error)

// Sets the workspace's `image_id`, after pulling the image if that was asked for.
bool engine_find_image(struct workspace *workspace, struct error *error);

// Adds this user's containers for the checkout, found by their labels.
bool engine_find_containers(struct workspace *workspace, container_list *containers,
                            struct error *error);

// Fills in all but the id from the client's answer about a container, if that is one of ours.
bool engine_read_container(str said, struct container *container, struct arena *arena);

// The last of what a container has printed.
bool engine_logs(struct workspace *workspace, const char *id, str *logs, struct error *error);
