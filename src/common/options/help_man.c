// The man page, in roff with the man macros.
#include "common/options/pages.h"

// One line of text, in which a dash can be copied and nothing is taken for a request.
static void put_text(struct buffer *out, str text)
{
    buffer_puts(out, str_starts(text, ".") ? "\\&" : "");
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        const char *spelling = c == '\\'   ? "\\e"
                               : c == '-'  ? "\\-"
                               : c == '\'' ? "\\(aq"
                               : c == '`'  ? "\\(ga"
                               : c == '~'  ? "\\(ti"
                               : c == '\n' ? " "
                                           : NULL;
        buffer_append(out, spelling ? str_from(spelling) : (str){&c, 1});
    }
}

static void put_line(struct buffer *out, const char *before, str text, const char *after)
{
    buffer_puts(out, before);
    put_text(out, text);
    buffer_puts(out, after);
}

static void put_options(struct buffer *out, const struct command_option *options)
{
    OPTIONS_EACH (option, options) {
        buffer_puts(out, ".TP\n");
        if (option->letter)
            buffer_printf(out, "\\fB\\-%c\\fR, ", option->letter);
        put_line(out, "\\fB\\-\\-", str_from(option->name), "\\fR");
        if (option->value)
            put_line(out, " \\fI", str_from(option->value), "\\fR");
        put_line(out, "\n", str_from(option->help), "\n");
    }
}

static void put_command(const struct program *program, const struct command *command,
                        struct buffer *out)
{
    buffer_printf(out, ".SS \"%s\"\n", command->name);
    for (str forms = str_from(command->usage); forms.length;) {
        buffer_printf(out, "\\fBkernkit %s\\fR", command->name);
        put_line(out, " ", str_next(&forms, '\n'), "\n");
        buffer_puts(out, forms.length ? ".br\n" : "");
    }
    put_line(out, ".PP\n", str_from(command->summary), ".\n");
    put_line(out, "", str_from(command->description), "\n");
    for (const struct command_option *const *group = command->options; *group; group++)
        if (!program_group_name(program, *group))
            put_options(out, *group);
    bool has_groups = false;
    for (const struct command_option *const *group = command->options; *group; group++) {
        if (program_group_name(program, *group)) {
            buffer_printf(out, "%s\\fB%s\\fR",
                          has_groups ? ", " : ".PP\nIt takes the shared options of ",
                          program_group_name(program, *group));
            has_groups = true;
        }
    }
    buffer_puts(out, has_groups ? ".\n" : "");
    for (const struct example *example = command->examples; example->line; example++) {
        put_line(out, ".TP\n$ \\fB", str_from(example->line), "\\fR\n");
        put_line(out, "", str_from(example->meaning), "\n");
    }
}

static void put_topic(const struct help_topic *topic, struct buffer *out)
{
    buffer_puts(out, ".SH \"");
    for (const char *c = topic->title; *c; c++)
        buffer_putc(out, (char)(*c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c));
    buffer_puts(out, "\"\n");
    const char *lead = "";
    for (str rest = str_from(topic->text); rest.length; lead = ".PP\n") {
        str line = str_next(&rest, '\n');
        bool has_term = str_contains(line, "\t");
        if (has_term)
            put_line(out, ".TP\n\\fB", str_next(&line, '\t'), "\\fR\n");
        put_line(out, has_term ? "" : lead, line, "\n");
    }
}

void help_man(const struct program *program, struct buffer *out)
{
    buffer_puts(out, ".TH KERNKIT 1 \"\" \"kernkit " KERNKIT_VERSION "\" \"User Commands\"\n"
                     ".nh\n.ad l\n.SH NAME\n");
    put_line(out, "kernkit \\- ", str_from(program->summary), "\n");
    buffer_puts(out, ".SH SYNOPSIS\n\\fBkernkit\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.br\n"
                     "\\fBkernkit \\-\\-version\\fR\n");
    const struct help_topic *topic = program->topics;
    put_topic(topic, out);
    buffer_puts(out, ".SH COMMANDS\n");
    COMMANDS_EACH (command, program)
        put_command(program, command, out);
    buffer_puts(out, ".SH \"SHARED OPTIONS\"\n");
    for (const struct option_group *group = program->groups; group->name; group++) {
        buffer_printf(out, ".SS \"%s\"\n", group->name);
        put_options(out, group->options);
    }
    for (topic++; topic->title; topic++)
        put_topic(topic, out);
}
