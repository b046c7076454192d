#include "cli/command.h"

#include "base/suggest.h"

// clang-format off
const struct command *const commands[] = {
    &command_profile,
    &command_analyze,
    &command_why,
    &command_whatif,
    &command_diff,
    &command_merge,
    &command_graph_advise,
    &command_graph_compare,
    &command_configure,
    &command_build,
    &command_test,
    &command_exec,
    &command_shell,
    &command_logs,
    &command_clean,
    &command_start,
    &command_stop,
    &command_status,
    &command_doctor,
    &command_docs,
    &command_graph_run,
    &command_graph_cc,
    &command_help,
    NULL,
};
// clang-format on

bool command_is_in_group(const struct command *command, const char *group)
{
    str name = str_from(command->name);
    return str_cut_prefix(&name, group) && str_starts(name, " ");
}

bool command_is_group(const char *word)
{
    for (const struct command *const *command = commands; *command; command++)
        if (command_is_in_group(*command, word))
            return true;
    return false;
}

const struct command *command_find(const string_list *words, size_t *length, struct arena *arena,
                                   struct error *error)
{
    const char *first = words->items[0];
    *length = words->count > 1 && command_is_group(first) ? 2 : 1;
    const char *name = *length == 2 ? arena_printf(arena, "%s %s", first, words->items[1]) : first;
    struct suggestion whole = {.typed = str_from(name)}, group = whole;
    for (const struct command *const *command = commands; *command; command++) {
        str member = str_from((*command)->name);
        if (str_is(member, name))
            return *command;
        suggestion_offer(&whole, (*command)->name);
        suggestion_offer(&group, arena_copy(arena, str_next(&member, ' ')));
        if (str_is(member, name))
            group = (struct suggestion){.typed = group.typed, .best = (*command)->name};
    }
    const char *best = *length == 2 ? whole.best : group.best;
    if (best)
        error_set(error, "unknown command '%s'; did you mean '%s'?", name, best);
    else
        error_set(error, "unknown command '%s'; `kernkit help` lists them", name);
    return NULL;
}
