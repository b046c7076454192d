// Configures, builds and tests a CMake project in its workspace.
#pragma once

#include "common/report/finding.h"
#include "workspace/cmake/choices.h"
#include "workspace/cmake/presets.h"

enum builder_step {
    STEP_NONE,
    STEP_CONFIGURE,
    STEP_BUILD,
    STEP_TEST,
};

extern const char *const builder_step_names[]; // null for STEP_NONE

struct builder {
    struct workspace *workspace;
    const char *source, *folder;                       // absolute
    struct cmake_choices choices[CHOICE_SOURCE_COUNT]; // the caller sets the command's
    int64_t jobs;
    bool is_verbose, has_color;
    void (*show)(void *context, str output); // called as output arrives
    void *context;
    struct preset_values preset;  // of the chosen one, except in a dry run
    const char *missing_variable; // one that the folder holds, whose value was not found
    bool is_locked;
    int lock;

    // The results so far. No step follows one whose status is not 0.
    enum builder_step step; // the last that ran
    int status;
    bool was_interrupted;
    int64_t wall_ns;
    struct buffer log;
    size_t step_start; // in the log
    bool did_work;     // false if everything was up to date
};

// The functions that run a step return false if it could not be run, and otherwise set `status`.

enum configure_mode {
    CONFIGURE_NEVER,      // only loads the folder's settings, while other shards use it
    CONFIGURE_IF_MISSING, // the folder has no configuration, or this command names a setting
    CONFIGURE_IF_NEEDED,  // the folder has no finished configuration, or one with other settings
    CONFIGURE_ALWAYS,
    CONFIGURE_AND_HOLD, // always, and this command's settings hold for later ones
    CONFIGURE_FRESH,    // the same, and deletes all of CMake's cache first
};

bool builder_configure(struct builder *builder, enum configure_mode mode, struct error *error);

// Waits until no other kernkit configures or builds in the folder, and keeps them out until tests
// run or the builder is finished. Neither CMake nor ninja does that.
void builder_lock(struct builder *builder);

// Makes the build folder if it is missing, and marks it as kernkit's.
bool builder_create_folder(const struct builder *builder, struct error *error);

// Whether kernkit made the build folder, for this project.
bool builder_owns_folder(const struct builder *builder);

// An unknown target is an error, which suggests similar names.
bool builder_build(struct builder *builder, const string_list *targets, bool cleans_first,
                   struct error *error);

// Runs one step's command, and keeps its output. Frees the command. `variable` is NAME=VALUE or
// null.
bool builder_run(struct builder *builder, enum builder_step step, const char *directory,
                 string_list *command, const char *variable, struct error *error);

// Shows output, and keeps it for the log. `context` is the builder.
void builder_take_output(void *context, str output);

// A file of the build folder. Empty if it cannot be read.
str builder_read_file(const struct builder *builder, const char *name);

// The output of the last step.
static inline str builder_output(const struct builder *builder)
{
    return str_drop(buffer_str(&builder->log), builder->step_start);
}

// Saves the output for `kernkit logs`, if there was work, and frees the builder.
void builder_finish(struct builder *builder);

// Adds NAME=VALUE for the GPU architectures and for build.defines. Without `detects_gpus`, only
// architectures that the user named are added.
bool builder_add_project_defaults(struct workspace *workspace, bool detects_gpus,
                                  string_list *definitions, struct error *error);

// The same for the architectures alone: those that the user named, or else this machine's.
bool builder_add_archs(struct workspace *workspace, string_list *definitions, struct error *error);

// The preset, or null, and the definitions with which a build would configure a new folder.
bool builder_describe(struct builder *builder, const char **preset, string_list *definitions,
                      struct error *error);

const char *builder_log_path(const char *root, struct arena *arena);

// Removes the build folder if kernkit made it, the logs and the profile. Adds the folders that it
// removed, and those that it kept because they are the user's.
bool builder_clean(const struct builder *builder, const char *profile, string_list *removed,
                   string_list *kept, struct error *error);
