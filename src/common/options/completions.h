// Generates the shells' completion scripts from the command table. Each appends to `out`.
#pragma once

#include "common/base/buffer.h"
#include "common/options/command.h"

void completions_bash(const struct program *program, struct buffer *out);
void completions_zsh(const struct program *program, struct buffer *out);
void completions_fish(const struct program *program, struct buffer *out);
