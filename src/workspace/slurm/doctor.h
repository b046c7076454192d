// What `kernkit doctor` says of Slurm. It submits no job.
#pragma once

#include "workspace/container/doctor.h"

// Adds nothing where Slurm is neither installed nor the default. Where it is the default, this
// machine's errors among the `checks` so far become warnings. Fails only if it is interrupted.
bool slurm_examine(struct workspace *workspace, bool is_default, check_list *checks,
                   struct error *error);
