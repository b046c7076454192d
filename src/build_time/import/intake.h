// Reads files from the disk into an empty profile: their passes, rows, records and schedules.
#pragma once

#include "build_time/model/profile.h"
#include "common/json_stream/reader.h"

// What cannot be used is listed as skipped. The texts of `walk` must live as long as the profile.
void intake_files(struct profile *profile, const struct walk *walk,
                  const struct trace_options *options);
