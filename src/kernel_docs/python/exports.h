// Reads each module's __all__.
#pragma once

#include "kernel_docs/python/resolve.h"

// Fills in the `exports` of each module. Call it once, after adding all modules.
void py_read_exports(struct py_program *program);

// Whether "from module import *" would import `name`, if the module binds it.
bool py_star_imports(const struct py_module *module, str name);

// Whether the module creates names at run time, through __getattr__ or globals().
bool py_has_dynamic_names(const struct py_module *module);
