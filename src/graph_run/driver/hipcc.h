// A replacement for hipcc that builds for the CPU. When clang itself fails, the error's kind is
// ERROR_COMMAND_FAILED and the toolchain has its exit status.
#pragma once

#include "common/base/progress.h"
#include "graph_run/driver/invocation.h"
#include "graph_run/driver/toolchain.h"

// Builds what the command line asks for.
bool hipcc_run(struct toolchain *toolchain, struct hipcc_invocation *invocation,
               struct error *error);

// Builds a program from the sources, or finds it in the cache. The path lasts as long as the
// toolchain, and is null on failure.
const char *hipcc_cached_program(struct toolchain *toolchain, struct hipcc_invocation *invocation,
                                 const struct progress *progress, struct error *error);

// Whether a file is a program for a real GPU: it registers kernels, but none with kernkit's
// runtime.
bool hipcc_is_gpu_program(const char *path);
