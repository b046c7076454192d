// What `configure`, `build`, `test` and `clean` share.
#pragma once

#include <unistd.h>

#include "cli/workspace.h"
#include "workspace/cmake/builder.h"

struct building {
    struct workspace workspace;
    struct builder builder;
    struct output output;
    int output_fd;    // where the tools' own output goes
    int output_errno; // why some of it did not get there
};

// The first has the build folder. The second has the rest of a configuration.
extern const struct command_option folder_options[], configuration_options[];

// Call building_end in any case.
bool building_begin(struct building *building, struct context *context,
                    const struct arguments *arguments, struct error *error);

// The first errors of a step that failed.
finding_list building_errors(const struct building *building);

// What docs/schemas/workspace.json calls a result. The caller owns it.
json_t *building_json(const struct building *building);

// Prints the names one to a line, or as JSON under `key`, and frees them.
bool building_list(const struct building *building, const char *key, string_list *names,
                   struct error *error);

// Says how a configuration or a build ended.
bool building_report(const struct building *building, struct error *error);

// Returns the status to end with.
int building_end(struct building *building, bool ok);
