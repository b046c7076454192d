// Joins the build tool's schedule to the compilers' traces.
#pragma once

#include "compile/profile.h"

// Adds a schedule for each of the inputs in `logs`, and for the launcher's records where no log
// covers them. It looks only at what is on the disk, so call it before snapshots are added.
void wall_read_schedules(struct profile *profile, const index_list *logs);

// Once the units are known: finishes the schedules, finds each unit's step, and shares out the
// wall time among the units and rows.
void wall_share_out(struct profile *profile);
