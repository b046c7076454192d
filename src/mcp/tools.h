// The tools that a table of commands makes.
#pragma once

#include "mcp/policy.h"
#include "mcp/revision.h"

struct tool {
    const char *name;
    const struct command *command;
    bool writes; // it has the options that write files, and gives their names as its result
};
typedef VEC(struct tool) tool_list;

// An option or an operand, as a member of a tool's arguments.
struct parameter {
    const char *name;
    const struct command_option *option;
    bool is_operand;
    bool is_withheld; // for want of --allow-exec
};
typedef VEC(struct parameter) parameter_list;

// Both are in the arena.
tool_list tools_offered(const struct program *program, const struct policy *policy,
                        struct arena *arena);
parameter_list tool_parameters(const struct tool *tool, const struct policy *policy,
                               struct arena *arena);

// As `tools/list` has them, with the tool that gives more of a result.
json_t *tools_json(const tool_list *tools, const struct policy *policy, enum revision revision);
