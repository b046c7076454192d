// The program's kernels and device variables, looked up by their host addresses.
#pragma once

#include "graph_run/runtime/core/hip.h"

enum {
    CUDA_SHARED_BYTES = 48 * 1024, // that a block may have unless the program asks for more
    CUDA_MAX_BLOCK_DEPTH = 64,
};

struct device_symbol {
    const struct hiprt_module *module;
    const struct hiprt_kernel *kernel; // null for a variable
    char *address;                     // on the first device
    size_t size;
    size_t shared_limit; // of a CUDA kernel: static and dynamic together
};

// Each returns null if the address is not registered. The result is valid while the API lock is
// held.
const struct device_symbol *module_kernel(const void *function);
const struct device_symbol *module_variable(const void *shadow);

// Describes the emulated GPU.
struct hiprt_device module_device(void);
size_t module_shared_limit(void);

// The function must be registered.
void module_set_shared_limit(const void *function, size_t bytes);

// Stops a CUDA program that has kernels of HIP, since a process follows one set of rules.
void module_require_one_vendor(void);
