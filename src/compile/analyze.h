// From traces to a profile.
#pragma once

#include "compile/profile.h"
#include "trace/reader.h"

// Reads the files and folders in `paths`. Null if a path does not exist or no trace is usable.
// The caller releases the result with profile_free, and must keep `paths` alive until then.
struct profile *analyze_paths(const string_list *paths, const struct trace_options *options,
                              struct error *error);
