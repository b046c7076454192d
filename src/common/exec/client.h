// Runs a command under a supervisor, in a container or on this machine. The command gets this
// program's own standard files, so nothing is copied and the streams stay separate.
#pragma once

#include "common/base/process.h"

// As process_run, in `directory`. `socket` leads to a container, and is closed; -1 stands for this
// machine. The result has no CPU time and no memory.
bool relay_run(int socket, const char *directory, const struct process_options *options,
               struct process_result *result, struct error *error);
