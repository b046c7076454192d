// The man page, in roff with the man macros.
#include <ctype.h>

#include "common/options/help.h"
#include "common/report/prose.h"

// Null if the character stands for itself. roff would print the others as typographic ones, which
// cannot be pasted into a shell.
static const char *roff_escape(char c)
{
    switch (c) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '`':
        return "\\(ga";
    case '~':
        return "\\(ti";
    case '\n':
        return " ";
    default:
        return NULL;
    }
}

static void put_text(struct buffer *out, str text)
{
    // A line that starts with a dot would be a request.
    if (str_starts(text, "."))
        buffer_puts(out, "\\&");
    for (size_t i = 0; i < text.length; i++) {
        const char *escape = roff_escape(text.data[i]);
        if (escape)
            buffer_puts(out, escape);
        else
            buffer_putc(out, text.data[i]);
    }
}

static void put_between(struct buffer *out, const char *before, str text, const char *after)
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
        put_between(out, "\\fB\\-\\-", str_from(option->name), "\\fR");
        if (option->value)
            put_between(out, " \\fI", str_from(option->value), "\\fR");
        put_between(out, "\n", str_from(option->help), "\n");
    }
}

static void put_command(const struct program *program, const struct command *command,
                        struct buffer *out)
{
    buffer_printf(out, ".SS \"%s\"\n", command->name);
    for (str forms = str_from(command->usage); forms.length;) {
        buffer_printf(out, "\\fBkernkit %s\\fR", command->name);
        str form = str_next(&forms, '\n');
        put_between(out, " ", form, "\n");
        if (forms.length)
            buffer_puts(out, ".br\n");
    }
    put_between(out, ".PP\n", str_from(command->summary), ".\n");
    put_between(out, "", str_from(command->description), "\n");
    OPTION_GROUPS_EACH (group, command)
        if (!program_group_name(program, *group))
            put_options(out, *group);
    struct arena arena = {0};
    string_list shared = command_shared_groups(program, command, &arena);
    if (shared.count)
        buffer_printf(out, ".PP\nShared options: \\fB%s\\fR.\n",
                      prose_join(&arena, &shared, "\\fR, \\fB"));
    arena_free(&arena);
    for (const struct example *example = command->examples; example->line; example++) {
        put_between(out, ".TP\n$ \\fB", str_from(example->line), "\\fR\n");
        put_between(out, "", str_from(example->meaning), "\n");
    }
}

static void put_topic(const struct help_topic *topic, struct buffer *out)
{
    buffer_puts(out, ".SH \"");
    for (const char *c = topic->title; *c; c++)
        buffer_putc(out, (char)toupper((unsigned char)*c));
    buffer_puts(out, "\"\n");
    bool is_first = true;
    for (str rest = str_from(topic->text); rest.length; is_first = false) {
        str line = str_next(&rest, '\n');
        if (str_contains(line, "\t")) {
            str term = str_next(&line, '\t');
            put_between(out, ".TP\n\\fB", term, "\\fR\n");
        } else if (!is_first) {
            buffer_puts(out, ".PP\n");
        }
        put_between(out, "", line, "\n");
    }
}

void help_man(const struct program *program, struct buffer *out)
{
    buffer_puts(out, ".TH KERNKIT 1 \"\" \"kernkit " KERNKIT_VERSION "\" \"User Commands\"\n"
                     ".nh\n.ad l\n.SH NAME\n");
    put_between(out, "kernkit \\- ", str_from(program->summary), "\n");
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
