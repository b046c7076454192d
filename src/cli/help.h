// Help, on standard output.
#pragma once

#include "cli/command.h"

// Of all commands, or with a `group` of those in it.
void help_overview(const char *group);
void help_command(const struct command *command);
