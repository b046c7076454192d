// Reads a project's targets through CMake's file API.
#pragma once

#include "workspace/cmake/builder.h"

struct cmake_target {
    const char *name;
    const char *details; // the path of the reply file that describes it
};

typedef VEC(struct cmake_target) target_list;

// Writes the queries that the next configuration answers.
bool targets_request(const struct builder *builder, struct error *error);

// The configuration to build and test under a generator such as Ninja Multi-Config. Otherwise null.
const char *targets_configuration(const struct builder *builder);

// Replaces the content of `targets`, sorted by name. A folder that kernkit did not configure is
// regenerated first, and has no targets if that fails. Returns false only if it was interrupted.
bool targets_read(struct builder *builder, target_list *targets, struct error *error);

// The same, but always regenerates, for a target that was added since the last configuration.
bool targets_refresh(struct builder *builder, target_list *targets, struct error *error);

// Null if there is no such target.
const struct cmake_target *targets_find(const target_list *targets, const char *name);

// The absolute path of the file that the target builds. Null if it builds none, or if it is not of
// that `type`, which may be null for any.
const char *targets_artifact(const struct builder *builder, const struct cmake_target *target,
                             const char *type);

// The absolute path of the program that the target builds. Null if there is no such target or it
// builds none.
const char *targets_program(const struct builder *builder, const target_list *targets,
                            const char *name);
