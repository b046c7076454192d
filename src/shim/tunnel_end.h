// The inner end of a tunnel (common/exec/tunnel.h), which an engine's `exec` runs as the
// container's root. It asks the container's server for one command.
#pragma once

#include "common/base/error.h"

// Returns when the command has ended, or kernkit has gone.
bool tunnel_end_run(struct error *error);
