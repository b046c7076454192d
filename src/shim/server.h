// The first process of a workspace's container.
#pragma once

#include "common/base/error.h"

// Switches to the user, and then forks a supervisor for each connection to the socket, until
// SIGTERM or SIGINT. `setup` is only forwarded to each client. Returns false if it could not start.
// An empty setup marks a trial container, which exits before it opens the socket.
bool server_run(const char *user, const char *setup, struct error *error);

// The same for connections that arrive as files on standard input, until that ends.
void server_run_on_stdin(void);
