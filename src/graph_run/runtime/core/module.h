// The program's kernels and device variables, looked up by their host addresses.
#pragma once

#include "graph_run/runtime/core/hip.h"

struct device_symbol {
    const struct hiprt_module *module;
    const struct hiprt_kernel *kernel; // null for a variable
    char *address;
    size_t size;
    char *initial_value; // null if the variable starts as zeros
};

// Each returns null if the address is not registered. The result is valid while the API lock is
// held.
const struct device_symbol *module_kernel(const void *function);
const struct device_symbol *module_variable(const void *shadow);

// Restores every variable's initial value.
void module_reset_variables(void);

// Describes the emulated GPU.
struct hiprt_device module_device(void);
size_t module_shared_limit(void);
