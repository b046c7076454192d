// The checks of `kernkit doctor`: whether the project can be built and run here, and how to fix
// what is wrong.
#pragma once

#include "common/report/finding.h"
#include "workspace/container/workspace.h"

struct doctor_check {
    const char *name;
    const char *status; // "ok", "note", "warning" or "error"
    const char *detail;
    const char *fix; // prose, or null
};

typedef VEC(struct doctor_check) check_list;

// With an image, it starts the container and looks for the tools inside. Fails only if it
// is interrupted.
bool doctor_examine(struct workspace *workspace, check_list *checks, struct error *error);

// The line with the version number, in what a tool prints for --version.
str doctor_version_line(str output);
