// Does hipcc's work for the CPU. A failure of the compiler itself leaves its status in the
// toolchain.
#pragma once

#include "common/base/progress.h"
#include "graph_run/driver/invocation.h"
#include "graph_run/driver/toolchain.h"

// Makes what the command line asks for.
bool hipcc_run(struct toolchain *toolchain, struct invocation *invocation, struct error *error);

// Makes a program of the sources, or finds it in the cache. The path lasts as long as the
// toolchain, and is null on failure.
const char *hipcc_cached_program(struct toolchain *toolchain, struct invocation *invocation,
                                 const struct progress *progress, struct error *error);

// Whether a file is a program for a real GPU: it registers kernels, but none with our runtime.
bool hipcc_is_gpu_program(const char *path);
