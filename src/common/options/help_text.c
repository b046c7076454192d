// Help for the terminal.
#include "common/options/pages.h"
#include "common/report/width.h"

enum {
    PAGE_WIDTH = 100,
    EXAMPLE_WIDTH = 52,
    TERM_WIDTH = 26,
};

// Goes on from `column`, and starts each further line at `indent`.
static void put_wrapped(struct buffer *out, str text, size_t column, size_t indent)
{
    for (bool is_first = true; text.length; is_first = false) {
        str word = str_take(text, strcspn(text.data, " \n"));
        text = str_drop(text, word.length + 1);
        size_t width = width_of(word);
        if (!is_first && column + 1 + width > PAGE_WIDTH) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (!is_first) {
            buffer_putc(out, ' ');
            column++;
        }
        buffer_append(out, word);
        column += width;
    }
    buffer_putc(out, '\n');
}

// Ends a line that has a term from `start` on.
static void put_meaning(struct buffer *out, size_t start, str meaning)
{
    size_t width = out->length - start, gap = width < TERM_WIDTH ? TERM_WIDTH + 1 - width : 2;
    buffer_repeat(out, " ", gap);
    put_wrapped(out, meaning, width + gap, TERM_WIDTH + 1);
}

static void put_options(struct buffer *out, const struct command_option *options)
{
    OPTIONS_EACH (option, options) {
        size_t start = out->length;
        if (option->letter)
            buffer_printf(out, "  -%c, --%s", option->letter, option->name);
        else
            buffer_printf(out, "      --%s", option->name);
        if (option->value)
            buffer_printf(out, " %s", option->value);
        put_meaning(out, start, str_from(option->help));
    }
}

static void put_example(struct buffer *out, const struct example *example)
{
    buffer_printf(out, "  %-*s  # %s\n", EXAMPLE_WIDTH, example->line, example->meaning);
}

void help_overview(const struct program *program, const char *group, struct buffer *out)
{
    buffer_printf(out, "kernkit: %s\n\nExamples:\n", program->summary);
    COMMANDS_EACH (command, program)
        if (!group || command_is_in_group(command, group))
            put_example(out, &command->examples[0]);
    buffer_puts(out, "\nUsage: kernkit COMMAND [OPTIONS]\n       kernkit --version\n\nCommands:\n");
    COMMANDS_EACH (command, program)
        if (!group || command_is_in_group(command, group))
            buffer_printf(out, "  %-15s%s\n", command->name, command->summary);
    buffer_puts(
        out, "\n`kernkit help COMMAND` explains one, and `kernkit help --all` all on one page.\n");
}

void help_command(const struct command *command, struct buffer *out)
{
    buffer_printf(out, "kernkit %s: %s\n\nExamples:\n", command->name, command->summary);
    for (const struct example *example = command->examples; example->line; example++)
        put_example(out, example);
    buffer_putc(out, '\n');
    const char *lead = "Usage:";
    for (str forms = str_from(command->usage); forms.length; lead = "") {
        str form = str_next(&forms, '\n');
        buffer_printf(out, "%-6s kernkit %s %.*s\n", lead, command->name, STR_ARG(form));
    }
    buffer_putc(out, '\n');
    put_wrapped(out, str_from(command->description), 0, 0);
    buffer_puts(out, "\nOptions:\n");
    for (const struct command_option *const *group = command->options; *group; group++)
        put_options(out, *group);
}

// Its groups stand in its usage by name.
static void put_compact_command(const struct program *program, const struct command *command,
                                struct buffer *out, struct arena *arena)
{
    struct buffer groups = {0};
    for (const struct command_option *const *group = command->options; *group; group++)
        if (program_group_name(program, *group))
            buffer_printf(&groups, "%s%s", groups.length ? ", " : "      and the options of: ",
                          program_group_name(program, *group));
    buffer_putc(out, '\n');
    for (str forms = str_from(command->usage); forms.length;) {
        str form = str_next(&forms, '\n');
        buffer_printf(out, "kernkit %s %.*s\n", command->name, STR_ARG(form));
    }
    buffer_puts(out, "  ");
    put_wrapped(
        out, str_from(arena_printf(arena, "%s. %s", command->summary, command->description)), 2, 2);
    buffer_printf(out, "  $ %s\n", command->examples[0].line);
    for (const struct command_option *const *group = command->options; *group; group++)
        if (!program_group_name(program, *group))
            put_options(out, *group);
    if (groups.length)
        buffer_printf(out, "%.*s\n", STR_ARG(buffer_str(&groups)));
    buffer_free(&groups);
}

static void put_topic(const struct help_topic *topic, struct buffer *out)
{
    buffer_printf(out, "\n%s:\n", topic->title);
    for (str rest = str_from(topic->text); rest.length;) {
        str line = str_next(&rest, '\n');
        size_t start = out->length;
        buffer_puts(out, "  ");
        if (str_contains(line, "\t")) {
            buffer_append(out, str_next(&line, '\t'));
            put_meaning(out, start, line);
        } else {
            put_wrapped(out, line, 2, 2);
        }
    }
}

void help_all(const struct program *program, struct buffer *out)
{
    struct arena arena = {0};
    buffer_printf(out, "kernkit: %s\n", program->summary);
    for (const struct help_topic *topic = program->topics; topic->title; topic++)
        put_topic(topic, out);
    COMMANDS_EACH (command, program)
        put_compact_command(program, command, out, &arena);
    for (const struct option_group *group = program->groups; group->name; group++) {
        buffer_printf(out, "\nOptions of %s:\n", group->name);
        put_options(out, group->options);
    }
    arena_free(&arena);
}
