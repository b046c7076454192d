// What the user chose for CMake. kernkit.toml is overridden by what `kernkit configure` was given,
// which the build folder holds, and that by the flags and variables of this command.
#pragma once

#include "workspace/container/workspace.h"

struct cmake_choices {
    const char *preset, *type, *launcher, *gpu; // may be null
    string_list definitions;                    // NAME=VALUE
    // The environment variables that CMake caches: NAME=VALUE, or a fingerprint for -e NAME.
    string_list variables;
};

enum choice_source {
    CHOSEN_IN_FILE,
    CHOSEN_BY_CONFIGURE,
    CHOSEN_BY_COMMAND,
    CHOICE_SOURCE_COUNT,
};

void choices_free(struct cmake_choices *choices);

// Whether it has anything but variables.
bool choices_name_any(const struct cmake_choices *choices);

void choices_read_file(const struct workspace *workspace, struct cmake_choices *choices);

// The choices that a build folder holds. One with none gives none.
bool choices_load(const char *folder, struct cmake_choices *choices, struct arena *arena,
                  struct error *error);
bool choices_save(const struct workspace *workspace, const char *folder,
                  const struct cmake_choices *choices, struct error *error);

// Adds the variables that CMake caches, such as CXX: those of our own environment that reach it,
// or those that -e set.
void choices_add_inherited_variables(const struct workspace *workspace, string_list *variables);
void choices_add_given_variables(const struct workspace *workspace, string_list *variables);

// The functions below take one set of choices for each source.

// The preset and the architectures that take precedence, or null.
const char *choices_preset(const struct cmake_choices *all);
const char *choices_gpu(const struct cmake_choices *all);

// Adds NAME=VALUE for all but the preset. Later ones take precedence.
bool choices_add_definitions(const struct workspace *workspace, const struct cmake_choices *all,
                             string_list *definitions, struct error *error);

// Tells the user of each setting of kernkit.toml that an earlier `kernkit configure` overrides.
void choices_report_overrides(const struct workspace *workspace, const struct cmake_choices *all);
