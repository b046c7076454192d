// Whether a command line builds HIP or CUDA. The GPU in its flags decides, or else the first source
// that includes HIP's headers or CUDA's. With no such source, a .cu file means CUDA.
#pragma once

#include "graph_run/driver/invocation.h"
#include "graph_run/driver/toolchain.h"

// Sets up the toolchain and the invocation for that platform. The invocation then has a GPU.
bool platform_choose(struct toolchain *toolchain, struct hipcc_invocation *invocation,
                     struct error *error);
