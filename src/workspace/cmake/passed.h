// Variables that reached CMake through -e NAME. CMake may cache such a value, and the build print
// it, in a later command that has no -e. kernkit stores only a fingerprint, "NAME LENGTH DIGEST",
// by which it finds the value again in the environment or in CMake's cache.
#pragma once

#include "workspace/cmake/builder.h"

const char *passed_fingerprint(const char *name, const char *value, struct arena *arena);

// As opposed to NAME=VALUE.
static inline bool passed_is_fingerprint(const char *variable)
{
    return !strchr(variable, '=');
}

// Notes this command's variables in the build folder, after CMake has run.
bool passed_record(const struct builder *builder, struct error *error);

// Makes secrets of those that the folder has noted.
void passed_mask_earlier(const struct builder *builder);

// Passes those whose values are in the folder's cache to this command too, which copies that cache.
void passed_restore_cached(const struct builder *builder);

// Passes the variable to this command too. If its value is not found, one in our environment takes
// its place and changes the fingerprint. Failing that it becomes the builder's `missing_variable`.
void passed_restore(struct builder *builder, const char **fingerprint);
