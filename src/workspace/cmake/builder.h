// Configures, builds and tests a CMake project in its workspace.
#pragma once

#include "common/report/finding.h"
#include "workspace/container/workspace.h"

enum builder_step {
    STEP_NONE,
    STEP_CONFIGURE,
    STEP_BUILD,
    STEP_TEST,
};

extern const char *const builder_step_names[]; // null for STEP_NONE

struct builder {
    struct workspace *workspace;
    const char *source, *folder; // absolute
    const char *type, *preset;   // may be null
    string_list definitions;     // NAME=VALUE, from the user
    int64_t jobs;
    bool is_verbose, has_color;
    void (*show)(void *context, str output); // as it comes
    void *context;

    // What has happened. All stops after a step whose status is not 0.
    enum builder_step step; // the last that ran
    int status;
    int64_t wall_ns;
    struct buffer log;
    size_t step_start; // in the log
    bool did_work;     // not only to find that all is up to date
};

// Each returns false if the step could not be run at all, and otherwise sets `status`.

enum configure_mode {
    CONFIGURE_IF_NEEDED, // the folder has no finished configuration, or one with other settings
    CONFIGURE_ALWAYS,
    CONFIGURE_FRESH, // deletes CMake's cache first
};

bool builder_configure(struct builder *builder, enum configure_mode mode, struct error *error);

// Whether kernkit made the build folder, for this project.
bool builder_owns_folder(const struct builder *builder);

// A target that does not exist is an error that has the nearest names.
bool builder_build(struct builder *builder, const string_list *targets, bool cleans_first,
                   struct error *error);

// Runs one step's command, and keeps its output. Frees the command. `variable` is NAME=VALUE or
// null.
bool builder_run(struct builder *builder, enum builder_step step, const char *directory,
                 string_list *command, const char *variable, struct error *error);

// The output of the last step.
static inline str builder_output(const struct builder *builder)
{
    return str_drop(buffer_str(&builder->log), builder->step_start);
}

// Keeps the output for `kernkit logs`, if there was work, and frees the builder.
void builder_finish(struct builder *builder);

// NAME=VALUE for what the workspace and the project's file say about a configuration of it.
// Unless it `detects`, only architectures that the user named are among them.
bool builder_add_project_defaults(struct workspace *workspace, bool detects_gpus,
                                  string_list *definitions, struct error *error);

// Adds the workspace's defaults for a first configuration with no preset.
bool builder_add_first_defaults(struct workspace *workspace, string_list *definitions,
                                struct error *error);

const char *builder_log_path(const char *root, struct arena *arena);

// Removes the build folder if kernkit made it, the logs and the profile. Adds what it removed, and
// what it left because it is the user's.
bool builder_clean(const struct builder *builder, const char *profile, string_list *removed,
                   string_list *kept, struct error *error);
