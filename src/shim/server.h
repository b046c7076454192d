// The first process of a workspace's container.
#pragma once

#include "common/base/error.h"

// Becomes the user, and then gives each connection to the socket a supervisor, until it is told to
// stop. `setup` is only passed on to whoever connects. Returns false if it could not begin.
// An empty setup marks a trial of the container, which ends before the socket is touched.
bool server_run(const char *user, const char *setup, struct error *error);
