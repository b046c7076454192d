// Runs the docker or podman client.
#pragma once

#include "workspace/container/engine.h"

typedef VEC(struct container) container_list;

// Runs the client with `args`, which end with null. The error quotes its output, and is
// ERROR_ALREADY_EXISTS if a container's name is taken.
bool docker_run(const struct workspace *workspace, const char *const *args, struct error *error);
#define DOCKER_RUN(workspace, error, ...)                                                          \
    docker_run(workspace, (const char *const[]){__VA_ARGS__, NULL}, error)

// The same, and `output` always gets what it printed.
bool docker_query(const struct workspace *workspace, const char *const *args, str *output,
                  struct error *error);

// The name of the daemon's machine, or null if that is this one.
bool docker_find_other_host(const struct workspace *workspace, const char **host,
                            struct error *error);

// Sets the workspace's `image_id`. A missing image is pulled first if the workspace allows that.
bool docker_find_image(struct workspace *workspace, struct error *error);

// Adds this user's containers for the checkout, found by their labels.
bool docker_find_containers(const struct workspace *workspace, container_list *containers,
                            struct error *error);

// Fills in all but the id from the output of `container inspect`. False if it is not kernkit's.
bool docker_read_container(str output, struct container *container, struct arena *arena);

// The last lines that a container printed.
bool docker_logs(const struct workspace *workspace, const char *id, str *logs, struct error *error);
