// Reads the profile's input files into passes, rows and records, and lists those it had to skip.
// A file adds either all that it holds or nothing.
#pragma once

#include "compile/profile.h"
#include "trace/reader.h"

void intake_files(struct profile *profile, const struct trace_options *options);
