// Keeps the last profile that was read, so that further queries need no reading.
#pragma once

#include "build_time/import/analyze.h"

// A zeroed one is empty.
struct profile_cache {
    struct profile *profile;
    uint64_t stamp;     // a checksum of the names, sizes and times of its inputs
    struct arena arena; // the paths, which the profile borrows
    string_list paths;
};

// As analyze_paths, but with all the detail that any query needs. The cache owns the profile, which
// lasts until the next call. It is read again if a file was added, removed or modified.
struct profile *profile_cache_read(struct profile_cache *cache, const string_list *paths,
                                   const struct analyze_options *options, struct error *error);
