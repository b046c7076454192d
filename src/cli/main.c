#include <stdio.h>

#include "base/json.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/terminal.h"

static int run_command(int count, char **words, struct error *error)
{
    const struct command *command = command_find(words[0], error);
    if (!command)
        return EXIT_USAGE;
    struct arena arena = {0};
    struct arguments arguments;
    int status = arguments_parse(&arguments, command, count - 1, words + 1, error) ? EXIT_SUCCESS
                                                                                   : EXIT_USAGE;
    if (status == EXIT_SUCCESS && arguments.wants_help)
        help_command(command);
    else if (status == EXIT_SUCCESS)
        status = command->run(&arguments, &arena, error);
    arguments_free(&arguments);
    arena_free(&arena);
    return status;
}

int main(int count, char **words)
{
    struct error error = {""};
    int status = EXIT_SUCCESS;
    json_setup();
    if (count < 2 || STR_IS_ANY(str_from(words[1]), "--help", "-h"))
        help_overview();
    else if (STR_IS_ANY(str_from(words[1]), "--version", "-V"))
        puts("kernkit " KERNKIT_VERSION);
    else
        status = run_command(count - 1, words + 1, &error);

    if (status != EXIT_SUCCESS && *error.message)
        terminal_say("error: %s", error.message);
    return status;
}
