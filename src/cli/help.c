// `kernkit help`.
#include "common/options/help.h"

#include "cli/output.h"
#include "cli/program.h"

static const struct command_option options[] = {
    {"all", 0, NULL, .help = "show every command and option on one page"},
    {"man", 0, NULL, .help = "print the man page"},
    {"markdown", 0, NULL, .help = "print the option reference as Markdown"},
    {"version", 'V', NULL, .help = "print only kernkit's version"},
    {0},
};

// What the operands name. With no operands, both are null.
struct help_subject {
    const struct command *command;
    const char *name; // of the command, or of a group of commands
};

static bool find_subject(struct help_subject *subject, const string_list *operands,
                         struct arena *arena, struct error *error)
{
    *subject = (struct help_subject){0};
    if (!operands->count)
        return true;
    if (operands->count == 1 && command_is_group(&kernkit, operands->items[0])) {
        subject->name = operands->items[0];
        return true;
    }
    size_t length = 0;
    subject->command = command_find(&kernkit, operands, &length, arena, error);
    if (!subject->command)
        return false;
    subject->name = subject->command->name;
    return true;
}

static bool write_help(const struct output *output, const struct help_subject *subject,
                       const struct arguments *arguments, struct error *error)
{
    bool only_version = arguments_value(arguments, "version");
    if (output->format == FORMAT_JSON) {
        // No command is called "", which leaves only the version.
        const char *name = only_version ? "" : subject->name;
        return output_json(output, help_json(&kernkit, name), error);
    }
    struct buffer text = {0};
    if (only_version)
        buffer_puts(&text, "kernkit " KERNKIT_VERSION "\n");
    else if (arguments_value(arguments, "man"))
        help_man(&kernkit, &text);
    else if (arguments_value(arguments, "markdown"))
        help_markdown(&kernkit, &text);
    else if (subject->command)
        help_command(subject->command, &text);
    else if (arguments_value(arguments, "all"))
        help_all(&kernkit, &text);
    else
        help_overview(&kernkit, subject->name, &text);
    return output_text(output, &text, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct help_subject subject;
    struct output output;
    if (!find_subject(&subject, &arguments->operands, context->arena, error) ||
        !output_choose_json(&output, context, arguments, error) ||
        !write_help(&output, &subject, arguments, error))
        return EXIT_USAGE;
    return EXIT_SUCCESS;
}

const struct command command_help = {
    .name = "help",
    .summary = "Explain a command, or all of them",
    .usage = "[OPTIONS] [COMMAND]",
    .description = "With no COMMAND, it lists the commands. As JSON, it prints the table of "
                   "commands and options.",
    .examples = (const struct example[]){{"kernkit help --all", "everything, on one page"},
                                         {"kernkit help profile", "the options of one command"},
                                         {0}},
    .options = (const struct command_option *const[]){options, json_options, NULL},
    .schema = "help",
    .effect = EFFECT_NOT_A_TOOL,
    .run = run,
};
