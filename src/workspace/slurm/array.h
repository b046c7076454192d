// Runs the shards of a plan as a job array. Slurm schedules them; this only watches.
#pragma once

#include "workspace/slurm/request.h"
#include "workspace/slurm/shard_folder.h"

#define SHARD_RETRY_ADVICE "Repeat the command with --retry to run only what is missing."

struct array_shard {
    json_t *result;   // null until it has finished
    const char *loss; // why it never will, or null
    int64_t shown_bytes;
};

struct shard_array {
    const char *folder;
    const json_t *plan;
    VEC(struct array_shard) shards;          // the first is number 1
    void (*show)(void *context, str output); // gets whole lines, each after its shard's number
    void *context;
};

// Fills `shards`, and submits those that have no result yet. Each then has a result or a loss,
// unless this fails: the array was refused, or kernkit was interrupted. No job is left in any case.
// Call array_free whether or not it succeeds.
bool array_run(struct shard_array *array, const struct slurm_request *request, struct error *error);

// Fails, and names them, if shards were lost.
bool array_check_losses(const struct shard_array *array, struct error *error);

void array_free(struct shard_array *array);
