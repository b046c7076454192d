#include "common/options/command.h"

#include "common/base/suggest.h"

option_list command_options(const struct command *command, struct arena *arena)
{
    option_list options = {0};
    OPTION_GROUPS_EACH (group, command)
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

const struct command *command_find(const struct program *program, const string_list *argv,
                                   size_t *length, struct arena *arena, struct error *error)
{
    const char *name = argv->items[0];
    bool has_group = argv->count > 1 && command_is_group(program, name);
    *length = has_group ? 2 : 1;
    if (has_group)
        name = arena_printf(arena, "%s %s", argv->items[0], argv->items[1]);

    struct suggestion suggestion = {.typed = str_from(name)};
    COMMANDS_EACH (command, program) {
        if (strcmp(command->name, name) == 0)
            return command;
        if (has_group) {
            suggestion_offer(&suggestion, command->name);
            continue;
        }
        str second_word = str_from(command->name);
        str first_word = str_next(&second_word, ' ');
        suggestion_offer(&suggestion, arena_copy(arena, first_word));
        // "advise" suggests "graph advise".
        if (str_is(second_word, name))
            suggestion = (struct suggestion){.typed = suggestion.typed, .best = command->name};
    }
    if (suggestion.best)
        error_set(error, "unknown command '%s'; did you mean '%s'?", name, suggestion.best);
    else
        error_set(error, "unknown command '%s'; `kernkit help` lists the commands", name);
    return NULL;
}

const char *program_group_name(const struct program *program, const struct command_option *options)
{
    const struct option_group *group = program->groups;
    while (group->name && group->options != options)
        group++;
    return group->name;
}

string_list command_shared_groups(const struct program *program, const struct command *command,
                                  struct arena *arena)
{
    string_list names = {0};
    OPTION_GROUPS_EACH (group, command) {
        const char *name = program_group_name(program, *group);
        if (name)
            ARENA_PUSH(arena, &names, name);
    }
    return names;
}

void option_put_synopsis(const struct command_option *option, struct buffer *out)
{
    if (option->letter)
        buffer_printf(out, "-%c, ", option->letter);
    buffer_printf(out, "--%s", option->name);
    if (option->value)
        buffer_printf(out, " %s", option->value);
}

bool option_allows(const struct command_option *option, str value)
{
    if (!option->choices)
        return true;
    for (str rest = str_from(option->choices); rest.length;) {
        str choice = str_next(&rest, '|');
        if (str_equal(choice, value))
            return true;
    }
    return false;
}
