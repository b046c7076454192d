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

// Also checks the report's path, so that a mistake shows before any long work is done.
bool reporting_choose(struct reporting *reporting, struct context *context,
                      const struct arguments *arguments, struct error *error);

// Checks that a report can be written to `path` without replacing an operand or a snapshot.
bool reporting_check_path(const char *path, const struct arguments *arguments, struct error *error);

// Checks that `path` is not one of the operands.
bool reporting_check_not_input(const char *path, const struct arguments *arguments,
                               struct error *error);
