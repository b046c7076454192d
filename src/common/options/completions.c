#include "common/options/completions.h"

next_word_list completions_next_words(const struct program *program, const char *group,
                                      struct arena *arena)
{
    next_word_list words = {0};
    COMMANDS_EACH (command, program) {
        if (group && !command_is_in_group(command, group))
            continue;
        str rest = str_drop(str_from(command->name), group ? strlen(group) + 1 : 0);
        const char *word = arena_copy(arena, str_next(&rest, ' '));
        struct next_word *known = NULL;
        VEC_EACH (other, &words)
            known = strcmp(other->word, word) == 0 ? other : known;
        if (known)
            known->meaning = arena_printf(arena, "%s, %s", known->meaning, rest.data);
        else
            ARENA_PUSH(arena, &words,
                       (struct next_word){word, rest.length ? rest.data : command->summary,
                                          rest.length != 0});
    }
    return words;
}

const char *completions_choices(const struct command_option *option, struct arena *arena)
{
    char *choices = option->choices ? arena_copy(arena, str_from(option->choices)) : NULL;
    for (char *bar = choices; bar && (bar = strchr(bar, '|'));)
        *bar = ' ';
    return choices;
}

struct command_option completions_operands(const struct command *command)
{
    struct command_option all = {.name = "operand"};
    OPTIONS_EACH (operand, command->operands) {
        all.traits |= operand->traits;
        all.choices = operand->choices ? operand->choices : all.choices;
    }
    return all;
}
