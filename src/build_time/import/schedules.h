// Reads a profile's schedules from ninja's logs and the launcher's records, and joins them to its
// units.
#pragma once

#include "build_time/model/profile.h"

// Adds the schedule of one log, unless it has no steps. `cores` is 0 if unknown.
bool schedules_add_log(struct profile *profile, const char *path, int64_t cores,
                       struct error *error);

// Adds a schedule for each of the inputs in `logs` that has none yet, and for the launcher's
// records where no log covers them. It looks only at what is on the disk, so call it before
// snapshots are added.
void schedules_read(struct profile *profile, const index_list *logs);

// Finishes the schedules, finds each unit's step, and divides the wall time among the units and
// rows. Call it after units_build.
void schedules_attribute_wall_time(struct profile *profile);
