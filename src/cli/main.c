#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/arguments.h"
#include "cli/ck.h"
#include "cli/help.h"
#include "cli/terminal.h"

static int run_command(const string_list *words, bool is_ck, struct arena *arena,
                       struct error *error)
{
    size_t skipped = 0;
    const struct command *command = command_find(words, &skipped, arena, error);
    if (!command)
        return EXIT_USAGE;
    struct arguments arguments;
    int status = arguments_parse(&arguments, command, (int)(words->count - skipped),
                                 words->items + skipped, error)
                     ? EXIT_SUCCESS
                     : EXIT_USAGE;
    arguments.is_ck = is_ck;
    if (status == EXIT_SUCCESS && arguments.wants_help)
        help_command(command);
    else if (status == EXIT_SUCCESS)
        status = command->run(&arguments, arena, error);
    arguments_free(&arguments);
    return status;
}

static bool wants_list(const string_list *words, size_t place)
{
    return words->count == place || STR_IS_ANY(str_from(words->items[place]), "--help", "-h");
}

// Otherwise the next file to be opened would take a closed one's place, and be handed to commands.
// Each is opened the wrong way round, so that using it still fails.
static void fill_standard_files(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **given)
{
    struct error error = {""};
    struct arena arena = {0};
    string_list words = {0};
    int status = EXIT_SUCCESS;
    fill_standard_files();
    json_setup();
    for (int i = 1; i < count; i++)
        VEC_PUSH(&words, given[i]);
    bool is_ck = count && ck_translate(given[0], &words, &arena);
    if (wants_list(&words, 0))
        help_overview(NULL);
    else if (command_is_group(words.items[0]) && wants_list(&words, 1))
        help_overview(words.items[0]);
    else if (STR_IS_ANY(str_from(words.items[0]), "--version", "-V"))
        puts("kernkit " KERNKIT_VERSION);
    else
        status = run_command(&words, is_ck, &arena, &error);

    if (status != EXIT_SUCCESS && *error.message)
        terminal_say("error: %s", error.message);
    VEC_FREE(&words);
    arena_free(&arena);
    return status;
}
