// The importer's entry point: builds a profile from traces, ninja's files and snapshots.
#pragma once

#include "build_time/model/profile.h"
#include "build_time/snapshot/snapshot.h"
#include "common/json_stream/reader.h"

struct analyze_options {
    struct trace_options reading;
    struct snapshot_options snapshots;
    bool is_for_saving; // keep all the detail that a snapshot holds
    int64_t cores;      // that ran the build, if the user gave them; or 0
};

// Reads the files and folders in `paths`; a snapshot is read only if it is named there. Null if a
// path does not exist, a snapshot cannot be read, or there is neither a usable trace nor a log.
// The caller releases the result with profile_free, and must keep `paths` alive until then.
struct profile *analyze_paths(const string_list *paths, const struct analyze_options *options,
                              struct error *error);
