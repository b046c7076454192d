// What `analyze` and `profile` share: reading traces and writing their report.
#pragma once

#include "cli/output.h"
#include "compile/report.h"
#include "trace/reader.h"

struct analysis {
    struct output output;
    struct report_options report;
    struct trace_options reading;
};

extern const struct option analysis_options[];

bool analysis_choose(struct analysis *analysis, const struct arguments *arguments,
                     struct arena *arena, struct error *error);

bool analysis_write(const struct analysis *analysis, const struct profile *profile,
                    struct error *error);
