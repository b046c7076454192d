// Generates the help from the command table, in several formats. Text is appended to `out`.
#pragma once

#include "common/formats/json.h"
#include "common/options/command.h"

// The list of the commands, or of those in `group` if that is not null.
void help_overview(const struct program *program, const char *group, struct buffer *out);
void help_command(const struct command *command, struct buffer *out);

// Every command and option on one page, for a terminal and for man.
void help_all(const struct program *program, struct buffer *out);
void help_man(const struct program *program, struct buffer *out);

// Every command's usage and options, as in docs/options.md.
void help_markdown(const struct program *program, struct buffer *out);

// The command or the group called `name`, or all if that is null. See docs/schemas/help.json.
json_t *help_json(const struct program *program, const char *name);
