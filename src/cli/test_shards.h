// `kernkit test --shards`. cli/test.c reports the results, as for any other run.
#pragma once

#include "cli/building.h"
#include "cli/slurm.h"
#include "workspace/cmake/tester.h"

// On the login node. The builder's step stays STEP_NONE if the first job has reported a failure.
// A lost shard is a failed result, and leaves its message in `error` although this succeeds.
bool test_shards_join(struct building *building, const struct submission *submission,
                      result_list *results, struct error *error);

// On a compute node: builds, and plans the shards unless the builder has a status.
bool test_shards_plan(struct builder *builder, const struct arguments *arguments,
                      struct test_options wanted, struct error *error);

// On a compute node: runs one shard, whose status is in its result.
bool test_shards_run(struct builder *builder, const struct context *context,
                     const struct arguments *arguments, struct test_options wanted,
                     struct error *error);
