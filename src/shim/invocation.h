// What a compiler's command line asks for, as far as that is known without running the compiler.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

struct shim_invocation {
    string_list args;    // without the compiler, and with response files expanded
    string_list sources; // absolute; none for a link
    const char *directory;
    const char *output; // absolute, or ""
    // It compiles or links, and is not a query, preprocessing, or a configure script's probe.
    bool is_build_step;
};

// `command` starts with the compiler.
void invocation_read(struct shim_invocation *invocation, const string_list *command,
                     struct arena *arena);
void invocation_free(struct shim_invocation *invocation);

// Adds `flags` after the command's own options, which is before any "--".
void invocation_add_flags(string_list *command, const string_list *flags);
