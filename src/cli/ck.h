// The names of Composable Kernel's scripts (ck-docker, ck-exec and ck-build-analysis) as other
// names for kernkit. Each has its own defaults, and a few arguments that kernkit spells otherwise.
#pragma once

#include "common/options/arguments.h"

struct workspace_defaults;

// What a program name changes. Null members leave kernkit's own defaults.
struct program_defaults {
    const char *name;
    const struct option_default *options;
    const struct workspace_defaults *workspace;
};

// If `program` is one of those names, translates `args` into kernkit's and returns its defaults.
struct program_defaults ck_translate(const char *program, string_list *args, struct arena *arena);

// The defaults alone, for arguments that have been translated.
struct program_defaults ck_defaults(const char *program);
