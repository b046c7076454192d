// Finds data that the profile lacks, and adds findings that say how to get it.
#pragma once

#include "build_time/model/profile.h"

// Fills the profile's findings and untraced_objects, and each unit's missing_archs and is_stale.
void missing_data_find(struct profile *profile);
