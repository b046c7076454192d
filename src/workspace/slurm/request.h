// What Slurm is asked for: the [slurm] table of kernkit.toml, as options of srun and sbatch.
#pragma once

#include "workspace/container/workspace.h"

struct slurm_request {
    struct workspace *workspace; // only its project need be open
    string_list given;           // the user's own options, which override the table
    string_list command;         // for the compute node
};

bool slurm_has_table(const struct project *project);

// The id of the allocation that this process is in, or null.
const char *slurm_allocation(void);

// Adds the options for one task on one node. `is_step` leaves out the table, for a step in an
// allocation, whose resources are settled.
void slurm_add_options(const struct slurm_request *request, bool is_step, const char *job_name,
                       string_list *argv);

// Whether the request may be given to `program`, which is srun or sbatch. The table needs the
// user's consent.
bool slurm_check_request(const struct slurm_request *request, const char *program, bool is_step,
                         struct error *error);
