// Reads files into an empty profile: their passes, rows, records and schedules.
//
// Every file first goes through the parallel JSON reader. Its events become spans (event_table.h),
// which are collected by process and thread (parsed_trace.h). Each process becomes a pass
// (trace_format.h) and is added to the rows (aggregate.h). A file that turns out to be out of
// order, nvcc's table or ninja's log is read again afterwards.
#pragma once

#include "build_time/model/profile.h"
#include "common/json_stream/reader.h"

// What cannot be used is listed as skipped. The texts of `walk` must live as long as the profile.
void read_files(struct profile *profile, const struct walk *walk,
                const struct trace_options *options);
