// Keeps the last profile that was read, so that further questions about it need no reading.
#pragma once

#include "build_time/import/analyze.h"

// A zeroed one is empty.
struct profile_cache {
    struct profile *profile;
    uint64_t stamp;     // of what it was read from
    struct arena arena; // the paths, which the profile borrows
    string_list paths;
};

// As analyze_paths, but the profile has all the detail that any question needs. It is the keeper's,
// and lasts until the next call. It is read again if a file has come, gone, or changed in size or
// time.
struct profile *profile_cache_read(struct profile_cache *keeper, const string_list *paths,
                                   const struct analyze_options *options, struct error *error);
