#include "common/options/command.h"

#include "common/base/suggest.h"

option_list command_options(const struct command *command, struct arena *arena)
{
    option_list options = {0};
    for (const struct command_option *const *group = command->options; *group; group++)
        OPTIONS_EACH (option, *group)
            ARENA_PUSH(arena, &options, option);
    return options;
}

bool command_is_in_group(const struct command *command, const char *group)
{
    str name = str_from(command->name);
    return str_cut_prefix(&name, group) && str_starts(name, " ");
}

bool command_is_group(const struct program *program, const char *word)
{
    COMMANDS_EACH (command, program)
        if (command_is_in_group(command, word))
            return true;
    return false;
}

const struct command *command_find(const struct program *program, const string_list *words,
                                   size_t *length, struct arena *arena, struct error *error)
{
    const char *first = words->items[0];
    *length = words->count > 1 && command_is_group(program, first) ? 2 : 1;
    const char *name = *length == 2 ? arena_printf(arena, "%s %s", first, words->items[1]) : first;
    struct suggestion whole = {.typed = str_from(name)}, group = whole;
    COMMANDS_EACH (command, program) {
        str member = str_from(command->name);
        if (str_is(member, name))
            return command;
        suggestion_offer(&whole, command->name);
        suggestion_offer(&group, arena_copy(arena, str_next(&member, ' ')));
        if (str_is(member, name))
            group = (struct suggestion){.typed = group.typed, .best = command->name};
    }
    const char *best = *length == 2 ? whole.best : group.best;
    if (best)
        error_set(error, "unknown command '%s'; did you mean '%s'?", name, best);
    else
        error_set(error, "unknown command '%s'; `kernkit help` lists them", name);
    return NULL;
}

const char *program_group_name(const struct program *program, const struct command_option *options)
{
    const struct option_group *group = program->groups;
    while (group->name && group->options != options)
        group++;
    return group->name;
}

bool option_allows(const struct command_option *option, str value)
{
    for (str rest = str_from(option->choices ? option->choices : ""); rest.length;)
        if (str_equal(str_next(&rest, '|'), value))
            return true;
    return !option->choices;
}
