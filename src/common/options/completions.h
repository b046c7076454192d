// What the three shells' completions share.
#pragma once

#include "common/options/pages.h"

// A word that can stand where a command's name does.
struct next_word {
    const char *word, *meaning;
    bool is_group;
};
typedef VEC(struct next_word) next_word_list;

// Those that follow `group`, or "kernkit" if that is null. In the arena.
next_word_list completions_next_words(const struct program *program, const char *group,
                                      struct arena *arena);

// The choices with spaces between, or null.
const char *completions_choices(const struct command_option *option, struct arena *arena);

// What completes the command's operands: one with choices, or else all their traits together.
struct command_option completions_operands(const struct command *command);

static inline bool completions_wants_files(const struct command_option *option)
{
    return option->traits & (OPTION_PATH | OPTION_PROGRAM | OPTION_FLAGS | OPTION_LAST);
}
