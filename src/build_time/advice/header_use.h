// Traces do not say which declarations a unit uses. But a library's templates and functions are
// mostly named after its header or its folder, and newer traces say where a template is defined.
#pragma once

#include "build_time/model/profile.h"

// For each row, whether it seems to come from one header.
struct signs {
    bool *families, *function_families;
    int64_t count; // of the families that do
};

struct signs signs_find(const struct profile *profile, uint32_t header, struct arena *arena);

// `header_ns` is what the unit spent on parsing the header.
bool signs_show_use(const struct signs *signs, const struct profile *profile,
                    const struct unit *unit, int64_t header_ns);
