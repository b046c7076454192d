// Turns the arguments of a tool call into a kernkit command line.
#pragma once

#include "mcp/tools.h"

// `arguments` is an object or null. `argv` is allocated in the arena, and lacks the program's name.
// Every value is checked against the policy, and none can be parsed as an option.
bool command_line_build(const struct mcp_tool *tool, json_t *arguments, const struct policy *policy,
                        string_list *argv, struct arena *arena, struct error *error);
