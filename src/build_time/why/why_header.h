// Which programs pay for one header, and what the build would save without it.
#pragma once

#include "build_time/model/profile.h"
#include "common/formats/json.h"
#include "common/report/document.h"

enum header_reader {
    READER_PREPROCESSOR,
    READER_CUDAFE,
    READER_CICC,
    READER_HOST_COMPILER,
    READER_GCC,
    READER_CLANG,
    READER_COUNT,
};

struct header_cost {
    int64_t reader_ns[READER_COUNT]; // they add up to the header's total time
    int64_t apportioned_ns;
    int64_t saved_ns;    // if no file included it
    bool is_upper_bound; // the includes that guards skipped are not known
    index_list sources;  // the units whose source file includes it
};

// One for each row of the profile's headers.
struct header_cost *header_costs_find(const struct profile *profile, struct arena *arena);
void header_cost_add_facts(const struct header_cost *cost, const struct profile *profile,
                           struct table *facts);
json_t *header_cost_json(const struct header_cost *cost);
