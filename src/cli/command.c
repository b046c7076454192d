#include "cli/command.h"

#include "base/suggest.h"

const struct command *const commands[] = {&command_profile,
                                          &command_analyze,
                                          &command_why,
                                          &command_whatif,
                                          &command_diff,
                                          &command_merge,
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
                                          &command_help,
                                          NULL};

const struct command *command_find(const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = str_from(name)};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggestion_offer(&suggestion, (*command)->name);
    }
    if (suggestion.best)
        error_set(error, "unknown command '%s'; did you mean '%s'?", name, suggestion.best);
    else
        error_set(error, "unknown command '%s'; `kernkit help` lists them", name);
    return NULL;
}
