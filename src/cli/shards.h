// What `test --shards` and `profile --shards` share. A first job plans the shards, an array runs
// them, and the kernkit that the user started joins their results.
#pragma once

#include "cli/slurm.h"
#include "workspace/slurm/array.h"

bool shards_are_wanted(const struct arguments *arguments);

// The value of --shards.
bool shards_count(const struct arguments *arguments, size_t *count, struct error *error);

// --- On the login node

// Checks, before any job, all that would keep the array from being submitted.
bool shards_check(const struct submission *submission, struct error *error);

// The plan that --retry is to finish, or null with the cause in `error`. The caller owns it.
json_t *shards_find_plan(const struct submission *submission, const char *folder,
                         struct error *error);

// Runs the first job. `plan` stays null if the node has reported a failure, with that `status`.
bool shards_make_plan(const struct submission *submission, const char *folder, json_t **plan,
                      int *status, struct error *error);

bool shards_run(const struct submission *submission, struct shard_array *array,
                struct error *error);

// --- On a compute node

// Takes `plan`.
bool shards_write_plan(const struct arguments *arguments, const char *folder, json_t *plan,
                       struct arena *arena, struct error *error);

// The plan, and the `number` of this node's part of it. Null on failure. The caller owns it.
json_t *shards_find_part(const struct context *context, const struct arguments *arguments,
                         const char *folder, size_t *number, struct error *error);
