// Turns the profile's passes into its units, links, architectures and totals.
#pragma once

#include "build_time/model/profile.h"

void units_build(struct profile *profile);

// Whether a trace begins at a precompiled module or at bitcode. clang writes the traces of both
// steps of such a compile to one file, and only the second is left.
bool unit_lacks_front_end(const struct profile *profile, const struct unit *unit);
