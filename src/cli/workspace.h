// The options and setup shared by the commands that use a workspace.
#pragma once

#include "cli/output.h"
#include "workspace/container/workspace.h"

// The options that choose where commands run, and --dry-run.
extern const struct command_option workspace_options[], dry_options[];

// Opens the workspace of the project at `root`, or at the working folder if that is null.
// Call workspace_end whether or not it succeeds.
bool workspace_begin(struct workspace *workspace, const char *root, struct context *context,
                     const struct arguments *arguments, struct error *error);

// Prints the commands of a dry run, closes the workspace, and returns the exit status.
int workspace_end(struct workspace *workspace, const struct output *output, int status);

// A setting from a flag, a variable, or that table of kernkit.toml.
struct setting workspace_setting(const struct arguments *arguments, const struct project *project,
                                 const char *name, const char *table, const char *key,
                                 struct arena *arena);
