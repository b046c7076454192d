// Turns the profile's passes into its units, links, architectures and totals.
#pragma once

#include "build_time/model/profile.h"

void units_build(struct profile *profile);
