// The options, setup and reporting shared by `configure`, `build`, `test` and `clean`.
#pragma once

#include <unistd.h>

#include "cli/workspace.h"
#include "workspace/cmake/builder.h"

struct building {
    struct workspace workspace;
    struct builder builder;
    struct output output;
    int output_fd;    // where the tools' own output goes
    int output_errno; // set if writing to it failed
};

// --build-dir, and the options that are passed to CMake.
extern const struct command_option folder_options[], configuration_options[];

// Fills in the builder's folders and settings, from flags, variables and kernkit.toml.
bool building_read_settings(struct builder *builder, const struct arguments *arguments,
                            struct error *error);

// Call building_end whether or not it succeeds.
bool building_begin(struct building *building, struct context *context,
                    const struct arguments *arguments, struct error *error);

// The first errors of a step that failed.
finding_list building_errors(const struct building *building);

// The "result" object of docs/schemas/workspace.json. The caller owns it.
json_t *building_json(const struct building *building);

// Prints the names one to a line, or as JSON under `key`, and frees them.
bool building_list(const struct building *building, const char *key, string_list *names,
                   struct error *error);

// Reports the result of a configuration or a build. After a failed one, it leaves a summary in
// `error` even though it succeeds.
bool building_report(const struct building *building, struct error *error);

// Saves the log, frees everything, and returns the exit status.
int building_end(struct building *building, bool ok);
