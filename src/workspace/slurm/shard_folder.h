// The folder through which the nodes of a sharded run work together:
//
//     plan.json    {"id": ..., "signature": ..., "shards": [...], ...}, from the first job
//     N.json       the result of part N, with the plan's id; shards count from 1
//     N.log        a shard's output
//
// A file appears whole, by a rename. NFS may remember that a name was missing until the folder is
// opened again, so readers list the folder first.
#pragma once

#include "common/base/error.h"
#include "common/formats/json.h"

enum {
    MAX_SHARDS = 1000 // Slurm's default MaxArraySize
};

// The path of "N" and an extension such as ".log".
const char *shard_folder_path(const char *folder, size_t part, const char *extension,
                              struct arena *arena);

// Takes `plan`, which has "shards", and gives it an id and the signature of the command.
bool shard_folder_write_plan(const char *folder, json_t *plan, const char *signature,
                             struct error *error);
// Null if there is none. The caller owns it.
json_t *shard_folder_read_plan(const char *folder, struct arena *arena);

// Takes `result`.
bool shard_folder_write_result(const char *folder, const json_t *plan, size_t part, json_t *result,
                               struct error *error);

// Makes the results that other nodes have written visible.
void shard_folder_refresh(const char *folder);

// Null if there is none for this plan: a node that was given up may still write an older one's.
json_t *shard_folder_read_result(const char *folder, const json_t *plan, size_t part);
