#include "cli/output.h"
#include "cli/program.h"
#include "common/options/pages.h"

static const struct command_option options[] = {
    {"all", 0, NULL, .help = "every command and option, on one page"},
    {"man", 0, NULL, .help = "the same, as a page for man"},
    {"version", 'V', NULL, .help = "only kernkit's version"},
    {0},
};

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    const string_list *words = &arguments->operands;
    bool is_list =
        !words->count || (words->count == 1 && command_is_group(&kernkit, words->items[0]));
    size_t length = 0;
    const struct command *command =
        is_list ? NULL : command_find(&kernkit, words, &length, context->arena, error);
    struct output output;
    if ((!is_list && !command) || !output_choose_json(&output, context, arguments, error))
        return EXIT_USAGE;
    const char *name = command ? command->name : words->count ? words->items[0] : NULL;
    if (output.format == FORMAT_JSON)
        return output_json(&output,
                           help_json(&kernkit, arguments_value(arguments, "version") ? "" : name),
                           error)
                   ? EXIT_SUCCESS
                   : EXIT_USAGE;

    struct buffer text = {0};
    if (arguments_value(arguments, "version"))
        buffer_puts(&text, "kernkit " KERNKIT_VERSION "\n");
    else if (arguments_value(arguments, "man"))
        help_man(&kernkit, &text);
    else if (command)
        help_command(command, &text);
    else if (arguments_value(arguments, "all"))
        help_all(&kernkit, &text);
    else
        help_overview(&kernkit, name, &text);
    return output_text(&output, &text, error) ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_help = {
    .name = "help",
    .summary = "Explain a command, or all of them",
    .usage = "[OPTIONS] [COMMAND]",
    .description =
        "Without a command, it lists them. As JSON, it gives the table of commands and options.",
    .examples = (const struct example[]){{"kernkit help --all", "everything, on one page"},
                                         {"kernkit help profile", "the options of one command"},
                                         {0}},
    .options = (const struct command_option *const[]){options, json_options, NULL},
    .schema = "help",
    .effect = EFFECT_PERSONAL,
    .run = run,
};
