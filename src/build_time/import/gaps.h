// Finds what the figures leave out, and says how to get it.
#pragma once

#include "build_time/model/profile.h"

// Fills the profile's findings and untraced_objects, and each unit's missing_archs and is_stale.
void gaps_find(struct profile *profile);
