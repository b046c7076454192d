// Finds the project that a folder belongs to, and reads its kernkit.toml.
#pragma once

#include "common/base/error.h"
#include "common/formats/json.h"

#define PROJECT_SETTINGS_FILE "kernkit.toml"

struct project {
    const char *root; // absolute
    json_t *settings; // the content of kernkit.toml, or null
};

// The nearest folder at or above `folder` with kernkit.toml or .ck-project-root, else the git root,
// else the outermost with a CMakeLists.txt, else `folder` itself.
const char *project_find_root(const char *folder, struct arena *arena);

// The outermost folder with a CMakeLists.txt from `folder` up to `root`, or null.
const char *project_find_cmake(const char *folder, const char *root, struct arena *arena);

// Refuses a CMakeLists.txt that is a broken link, which CMake would report as missing. Also refuses
// one, or a presets file, that is a pipe or a device, on which CMake would hang.
bool project_check_cmake(const char *folder, struct arena *arena, struct error *error);

// Reads the settings of the project at `root`. A setting that kernkit does not know is an error.
bool project_open(struct project *project, const char *root, struct arena *arena,
                  struct error *error);

// The setting as text, or null if it is not set or is empty.
const char *project_setting(const struct project *project, const char *table, const char *key,
                            struct arena *arena);

// Appends the members of a list. Those of a table come as NAME=VALUE.
void project_list(const struct project *project, const char *table, const char *key,
                  struct arena *arena, string_list *texts);

bool project_flag(const struct project *project, const char *table, const char *key);

void project_close(struct project *project);
