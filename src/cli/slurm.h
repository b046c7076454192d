// Runs a command on a compute node. kernkit starts itself there with the same arguments, over the
// shared file system, so the node's engine and GPUs are found as they would be here.
#pragma once

#include "cli/workspace.h"
#include "workspace/slurm/request.h"

// The first argument of the kernkit on the node.
#define SLURM_NODE_OPTION "--on-node"

extern const struct command_option slurm_options[], shard_options[];

// Whether a command with no flag for it goes to Slurm, by KERNKIT_SLURM and kernkit.toml.
bool slurm_read_default(const struct arguments *arguments, bool *is_default, struct arena *arena,
                        struct error *error);

// Sets the context's `uses_slurm`.
bool slurm_choose(struct context *context, const struct command *command,
                  const struct arguments *arguments, struct error *error);

// Whether the command's own `run` decides what to submit. Any other goes to slurm_forward.
bool slurm_can_shard(const struct command *command);

// In place of the command's `run`.
int slurm_forward(struct context *context, const struct arguments *arguments, struct error *error);

struct submission {
    struct context *context;
    const struct arguments *arguments;
    struct workspace *workspace;
};

// The request for the command, or for one part of it. It lives in the arena.
struct slurm_request slurm_describe(const struct submission *submission, enum node_role role);

// Runs that through srun, and sets the `status` of the kernkit on the node, which has then
// reported its own result or error. A part that succeeds reports nothing.
bool slurm_submit(const struct submission *submission, enum node_role role, int *status,
                  struct error *error);

// Turns the arguments that follow SLURM_NODE_OPTION back into the user's, and enters their folder.
bool slurm_enter_node(string_list *args, struct dispatch_options *options, struct error *error);
