// Runs a command on a compute node through srun, inside the current allocation if there is one.
#pragma once

#include "workspace/slurm/request.h"

struct srun_streams {
    bool has_input;        // otherwise srun would swallow what a later command is to read
    struct buffer *output; // if set, collects standard output
};

// Sets the command's `status`. Fails if the command did not run to its own end: the job was
// refused, Slurm stopped it, or kernkit was interrupted. No job is left in any case.
bool srun_run(const struct slurm_request *request, struct srun_streams streams, int *status,
              struct error *error);
