// The texts that are made from a table of commands. Each is appended to `out`.
#pragma once

#include "common/formats/json.h"
#include "common/options/command.h"

// The list of the commands, or of those in `group` if that is not null.
void help_overview(const struct program *program, const char *group, struct buffer *out);
void help_command(const struct command *command, struct buffer *out);

// Every command and option, on one page.
void help_all(const struct program *program, struct buffer *out);

// The same, as roff for man.
void help_man(const struct program *program, struct buffer *out);

// As help.json has it: the command or the group called `name`, or all if that is null.
json_t *help_json(const struct program *program, const char *name);

void completions_bash(const struct program *program, struct buffer *out);
void completions_zsh(const struct program *program, struct buffer *out);
void completions_fish(const struct program *program, struct buffer *out);
