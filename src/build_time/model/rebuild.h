// What touching a header recompiles. The traces show only the headers that took longer than the
// granularity; ninja's dependency log, where there is one, has them all.
#pragma once

#include "build_time/model/profile.h"

struct rebuild {
    name_id header;
    int64_t compiles, total_ns;
    index_list steps; // of the first schedule, that include it
};

struct rebuilds {
    struct rebuild *items; // costliest first
    size_t count, capacity;
    struct map by_header;
};

struct rebuilds rebuilds_find(const struct profile *profile);

// Null if nothing includes it.
const struct rebuild *rebuilds_get(const struct rebuilds *rebuilds, name_id header);

// The wall time of those compiles and of the links after them, or 0 if that is unknown.
int64_t rebuild_wall_ns(const struct profile *profile, const struct rebuild *rebuild);

// The wall time needs a replay of the build, so it is optional.
json_t *rebuild_json(const struct profile *profile, const struct rebuild *rebuild, bool with_wall);

void rebuilds_free(struct rebuilds *rebuilds);
