#include "cli/help.h"

#include <stdio.h>

#include "cli/arguments.h"

enum {
    EXAMPLE_WIDTH = 52,
    OPTION_WIDTH = 26,
};

static void print_example(const struct example *example)
{
    printf("  %-*s  # %s\n", EXAMPLE_WIDTH, example->line, example->meaning);
}

void help_overview(const char *group)
{
    puts("kernkit: the workbench for people who write HIP and CUDA kernels\n\nExamples:");
    for (const struct command *const *command = commands; *command; command++)
        if (!group || command_is_in_group(*command, group))
            print_example(&(*command)->examples[0]);
    puts("\nUsage: kernkit COMMAND [OPTIONS]\n       kernkit --version\n\nCommands:");
    for (const struct command *const *command = commands; *command; command++)
        if (!group || command_is_in_group(*command, group))
            printf("  %-15s%s\n", (*command)->name, (*command)->summary);
}

static void print_option(const struct option *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->value ? option->value : "");
    printf("%*s %s\n", MAX(OPTION_WIDTH - width, 0), "", option->help);
}

void help_command(const struct command *command)
{
    printf("kernkit %s: %s\n\nExamples:\n", command->name, command->summary);
    for (const struct example *example = command->examples; example->line; example++)
        print_example(example);
    putchar('\n');
    const char *lead = "Usage:";
    for (str forms = str_from(command->usage); forms.length; lead = "") {
        str form = str_next(&forms, '\n');
        printf("%-6s kernkit %s %.*s\n", lead, command->name, STR_ARG(form));
    }
    printf("\n%s\n%s", command->description, command->options[0] ? "\nOptions:\n" : "");
    for (const struct option *const *group = command->options; *group; group++)
        for (const struct option *option = *group; option->name; option++)
            print_option(option);
}

static int run(const struct arguments *arguments, struct arena *arena, struct error *error)
{
    const string_list *words = &arguments->operands;
    if (!words->count || (words->count == 1 && command_is_group(words->items[0]))) {
        help_overview(words->count ? words->items[0] : NULL);
        return EXIT_SUCCESS;
    }
    size_t length = 0;
    const struct command *command = command_find(words, &length, arena, error);
    if (command)
        help_command(command);
    return command ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_help = {
    .name = "help",
    .summary = "Explain a command",
    .usage = "[COMMAND]",
    .description = "Without a command, lists them all.",
    .examples =
        (const struct example[]){{"kernkit help profile", "the options of one command"}, {0}},
    .options = (const struct option *const[]){NULL},
    .run = run,
};
