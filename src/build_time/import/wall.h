// Joins the build tool's schedule to the compilers' traces.
#pragma once

#include "build_time/model/profile.h"

// Once the units are known: finishes the schedules, finds each unit's step, and shares out the
// wall time among the units and rows.
void wall_share_out(struct profile *profile);
