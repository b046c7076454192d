// CMake's command lines, for `kernkit profile` and for the workspace's builds. The caller runs
// them. Arguments that are made here live in the arena.
#pragma once

#include "common/base/process.h"

struct cmake_configuration {
    const char *source, *build;     // folders
    const char *preset, *generator; // may be null
    string_list inherited;          // NAME:TYPE=VALUE, for the caller to start the cache with
    string_list definitions;        // NAME=VALUE. Later ones take precedence.
};

void cmake_configuration_free(struct cmake_configuration *configuration);

// For a first configuration with no preset: chooses Ninja if `runner` can run it. `is_local` says
// that the runner passes on our environment, where CMAKE_GENERATOR may have chosen already.
// Fails only if it is interrupted.
bool cmake_choose_generator(struct cmake_configuration *configuration, const struct runner *runner,
                            bool is_local, struct arena *arena, struct error *error);

void cmake_configure_command(const struct cmake_configuration *configuration, string_list *command,
                             struct arena *arena);

struct cmake_build {
    const char *folder;
    const char *configuration; // for a multi-configuration generator; otherwise null
    string_list targets;       // empty for the default target
    int64_t jobs;              // 0 leaves it to the build tool
    bool cleans_first, is_verbose;
};

void cmake_build_command(const struct cmake_build *build, string_list *command,
                         struct arena *arena);

// The command that lists the presets of the folder in which it runs, and the names in its output.
void cmake_list_presets_command(string_list *command);
void cmake_read_presets(str output, string_list *names, struct arena *arena);
