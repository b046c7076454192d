// What the commands that read a build share: their options, their inputs, and the full report.
#pragma once

#include "build_time/import/analyze.h"
#include "build_time/report/report.h"
#include "cli/output.h"

struct analysis {
    struct output output;
    struct report_options report;
    struct analyze_options reading;
    const char *snapshot, *timeline; // files to write too, or null
};

// For any command that reads traces; for one that shows lists; and for one that makes the report.
extern const struct command_option reading_options[], list_options[], report_options[];

// Also makes sure that the files can be written, before any long work is done.
bool analysis_choose(struct analysis *analysis, const struct arguments *arguments,
                     struct arena *arena, struct error *error);

// Reads the operands from `first` on or, if there are none, the project's last profile.
struct profile *analysis_read(const struct analysis *analysis, const struct arguments *arguments,
                              size_t first, struct arena *arena, struct error *error);
void analysis_release(struct profile *profile);

// From now on, analysis_read gives the profile that it gave last, while the files are the same.
void analysis_keep_profiles(void);

bool analysis_save(const struct profile *profile, const char *path, struct error *error);

// The report, and the other files that were asked for.
bool analysis_write(const struct analysis *analysis, const struct profile *profile,
                    struct error *error);

// Where `kernkit profile` keeps its results for the project at `root`. Null if the project's
// settings cannot be read.
const char *analysis_profile_folder(const struct arguments *arguments, const char *root,
                                    struct arena *arena, struct error *error);
