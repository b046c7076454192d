// What a module offers: its __all__.
#pragma once

#include "kernel_docs/python/resolve.h"

// Fills in the `exports` of each module. Call it once, when all are added.
void py_read_exports(struct py_program *program);

// Whether "from module import *" would bring `name`, if the module has it.
bool py_star_gives(const struct py_module *module, str name);

// Whether it binds names in ways that cannot be read: with __getattr__ or globals().
bool py_makes_names(const struct py_module *module);
