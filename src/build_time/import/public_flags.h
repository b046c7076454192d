// A command's flags in a form that can be shared in a snapshot or a report.
#pragma once

#include "common/base/arena.h"
#include "common/compiler/flags.h"

// The flag without any path, and without a value that could be a secret: "-DTOKEN=…". Null if it
// only names a file or a folder, which differs from one checkout to another.
const char *public_flag(const struct flag *flag, const string_list *args, struct arena *arena);

// A command line in which each NAME=VALUE that is named like a secret has lost its value.
const char *public_command(const char *command, struct arena *arena);
