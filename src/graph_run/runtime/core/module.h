// The program's kernels and device variables, looked up by their host addresses.
#pragma once

#include "graph_run/runtime/core/hip.h"

struct device_symbol {
    const struct hiprt_module *module;
    const struct hiprt_kernel *kernel; // null for a variable
    char *address;                     // on the first device
    size_t size;
};

// Each returns null if the address is not registered. The result is valid while the API lock is
// held.
const struct device_symbol *module_kernel(const void *function);
const struct device_symbol *module_variable(const void *shadow);

// Describes the emulated GPU.
struct hiprt_device module_device(void);
size_t module_shared_limit(void);
