// Help for the terminal.
#include "common/options/help.h"
#include "common/report/prose.h"
#include "common/report/width.h"

enum {
    PAGE_WIDTH = 100,
    EXAMPLE_WIDTH = 52,
    TERM_WIDTH = 26,
};

// Continues a line at `column`, and starts each further line at `indent`.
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

// Completes a line that starts at offset `start` of `out`, and so far has a term.
static void put_definition(struct buffer *out, size_t start, str definition)
{
    size_t width = out->length - start;
    size_t gap = 2;
    if (width < TERM_WIDTH)
        gap = TERM_WIDTH + 1 - width;
    buffer_repeat(out, " ", gap);
    put_wrapped(out, definition, width + gap, TERM_WIDTH + 1);
}

static void put_options(struct buffer *out, const struct command_option *options)
{
    OPTIONS_EACH (option, options) {
        size_t start = out->length;
        buffer_puts(out, option->letter ? "  " : "      ");
        option_put_synopsis(option, out);
        put_definition(out, start, str_from(option->help));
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
    buffer_puts(out, "\n`kernkit help COMMAND` explains a command. `kernkit help --all` shows them "
                     "all on one page.\n");
}

void help_command(const struct command *command, struct buffer *out)
{
    buffer_printf(out, "kernkit %s: %s\n\nExamples:\n", command->name, command->summary);
    for (const struct example *example = command->examples; example->line; example++)
        put_example(out, example);
    buffer_putc(out, '\n');
    const char *prefix = "Usage:";
    for (str forms = str_from(command->usage); forms.length; prefix = "") {
        str form = str_next(&forms, '\n');
        buffer_printf(out, "%-6s kernkit %s %.*s\n", prefix, command->name, STR_ARG(form));
    }
    buffer_putc(out, '\n');
    put_wrapped(out, str_from(command->description), 0, 0);
    buffer_puts(out, "\nOptions:\n");
    OPTION_GROUPS_EACH (group, command)
        put_options(out, *group);
}

// Shared groups of options are only named.
static void put_compact_command(const struct program *program, const struct command *command,
                                struct buffer *out, struct arena *arena)
{
    buffer_putc(out, '\n');
    for (str forms = str_from(command->usage); forms.length;) {
        str form = str_next(&forms, '\n');
        buffer_printf(out, "kernkit %s %.*s\n", command->name, STR_ARG(form));
    }
    buffer_puts(out, "  ");
    put_wrapped(
        out, str_from(arena_printf(arena, "%s. %s", command->summary, command->description)), 2, 2);
    buffer_printf(out, "  $ %s\n", command->examples[0].line);
    OPTION_GROUPS_EACH (group, command)
        if (!program_group_name(program, *group))
            put_options(out, *group);
    string_list shared = command_shared_groups(program, command, arena);
    if (shared.count)
        buffer_printf(out, "      Shared options: %s\n", prose_join(arena, &shared, ", "));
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
            put_definition(out, start, line);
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
        buffer_printf(out, "\nShared options, %s:\n", group->name);
        put_options(out, group->options);
    }
    arena_free(&arena);
}
