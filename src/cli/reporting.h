// The options of every command that reads traces and writes a report, whatever its product.
#pragma once

#include "cli/output.h"
#include "common/json_stream/reader.h"
#include "common/report/top.h"

struct reporting {
    struct output output;
    size_t top; // --top, or REPORT_DEFAULT_TOP
    struct trace_options trace_options;
};

// These have --threads and --top.
extern const struct command_option reading_options[], list_options[];

bool reporting_choose(struct reporting *reporting, struct context *context,
                      const struct arguments *arguments, struct error *error);
