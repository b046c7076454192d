// `kernkit profile --shards`. cli/profile.c reports the traces, as for any other profile.
#pragma once

#include "build_time/record/capture.h"
#include "cli/slurm.h"

// On the login node, in place of capture_build. It also fails if the first job has reported a
// failure, which leaves no message. A lost shard leaves one in `error` although this succeeds.
bool profile_shards_join(const struct submission *submission, const struct capture_options *options,
                         struct capture *capture, struct error *error);

// On a compute node. The build's status is in the part's result.
bool profile_shards_run(const struct context *context, const struct arguments *arguments,
                        const struct capture_options *options, struct error *error);
