// Whether this project can be built and run here, and how to mend what is in the way.
#pragma once

#include "common/report/finding.h"
#include "workspace/container/workspace.h"

struct check {
    const char *name;
    const char *status; // "ok", "note", "warning" or "error"
    const char *detail;
    const char *fix; // prose, or null
};

typedef VEC(struct check) check_list;

// Starts the container if there is one to start, and looks for the tools in there. Fails only if it
// is interrupted.
bool doctor_examine(struct workspace *workspace, check_list *checks, struct error *error);

// The line of a tool's answer to --version that has the number.
str doctor_version_line(str answer);
