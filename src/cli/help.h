// Help, on standard output.
#pragma once

#include "cli/command.h"

void help_overview(void);
void help_command(const struct command *command);
