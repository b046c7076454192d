// Decides which passes make up one unit.
#pragma once

#include "build_time/model/profile.h"

// Creates the profile's units, with their sources, and sets `unit` in every pass but the links.
// A command that left no trace gets a pass made from its record.
void grouping_assign(struct profile *profile);
