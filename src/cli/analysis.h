// What the commands that read a build share: their options, their inputs, and the full report.
#pragma once

#include "build_time/import/analyze.h"
#include "build_time/report/report.h"
#include "cli/reporting.h"

struct analysis {
    struct context *context;
    const char *command; // for a page's title
    struct output output;
    struct report_options report;
    struct analyze_options import;
    const char *snapshot, *timeline; // more files to write, or null
    bool extends_snapshot;           // that snapshot is one of the inputs
    struct profile *owned_profile;   // what analysis_read returned, unless the cache owns that
};

// For a command that writes the full report.
extern const struct command_option report_options[];

bool analysis_choose(struct analysis *analysis, struct context *context,
                     const struct arguments *arguments, struct error *error);

// Says which paths the commands that the report suggests must be given.
void analysis_name_inputs(struct analysis *analysis, const string_list *paths);

// Reads the operands from `first` on or, if there are none, the project's last profile. Uses the
// context's profile cache if there is one. The result is borrowed, and valid until analysis_free.
const struct profile *analysis_read(struct analysis *analysis, const struct arguments *arguments,
                                    size_t first, struct error *error);
void analysis_free(struct analysis *analysis);

bool analysis_save(struct context *context, const struct profile *profile, const char *path,
                   struct error *error);

// Writes a document about the build, and frees it.
bool analysis_write_document(const struct analysis *analysis, const struct profile *profile,
                             struct document *document, struct error *error);

// Writes the report, and the other files that were asked for.
bool analysis_write(const struct analysis *analysis, const struct profile *profile,
                    struct error *error);
