// What an assistant may reach, as it was decided when the server started.
#pragma once

#include "common/options/command.h"

struct policy {
    const char *root;    // the project, and the working folder
    string_list folders; // the root and the others that paths may lead to, with links resolved
    bool allows_exec;
};

// Whether a path leads to one of the folders, however it is followed. It need not exist.
bool policy_check_path(const struct policy *policy, const char *path, struct arena *arena,
                       struct error *error);

// Whether make and the shell would take a value for a name, or a list of names, and nothing else.
bool policy_check_name(const struct policy *policy, const char *name, struct error *error);

// Whether a compiler's flag can neither run a program, nor write a file, nor name a folder
// elsewhere.
bool policy_check_flag(const struct policy *policy, const char *flag, struct arena *arena,
                       struct error *error);
