// A profile as a SQLite database. It keeps the passes and rows as they were read, so that loading
// groups them into units just as reading the traces did, and several snapshots simply add up.
#pragma once

#include "build_time/model/profile.h"
#include "build_time/model/query.h"
#include "common/base/error.h"

// Whether a regular file is a SQLite database.
bool snapshot_recognizes(const char *path);

// Whether a file that starts with these bytes is a snapshot, and not another program's database.
bool snapshot_has_header(str head);

// The profile must keep detail. The file appears whole or not at all.
bool snapshot_save(const struct profile *profile, const char *path, struct error *error);

struct snapshot_options {
    // For a profile that does not keep detail: load it for the template that this matches.
    const struct query *focus;
    bool skips_templates; // load only their families
};

// Adds only the snapshots' lists of files to an empty profile.
bool snapshot_load_files(struct profile *profile, const string_list *paths, struct error *error);

// Two keys by which a file is known again: where and when it was written, and what it holds. The
// second needs its digest.
uint64_t input_file_identity(const struct input_file *file);
uint64_t input_file_content(const struct input_file *file);

// Adds snapshots to a profile whose units have not been built yet.
bool snapshot_load(struct profile *profile, const string_list *paths,
                   const struct snapshot_options *options, struct error *error);
