// The kernels and variables of the program, by the host's addresses for them.
#pragma once

#include "graph_run/runtime/core/hip.h"

struct symbol {
    const struct hiprt_module *module;
    const struct hiprt_kernel *kernel; // null for a variable
    char *address;
    size_t size;
    char *first_value; // of a variable that does not start as zeros
};

// Null if it is not registered. Valid while the lock of the calls is held.
const struct symbol *module_kernel(const void *function);
const struct symbol *module_variable(const void *shadow);

// Gives each variable its first value again.
void module_reset_variables(void);

// The GPU that the devices behave as.
struct hiprt_device module_device(void);
size_t module_shared_limit(void);
