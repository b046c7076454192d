#include "common/options/completions.h"

static const char beginning[] =
    "# Completions of kernkit for fish, from `kernkit completions fish`.\n"
    "# Whether the words so far are just these, which may follow `help`.\n"
    "function __kernkit_at\n"
    "    set -l words (commandline -opc)[2..]\n"
    "    test \"$words[1]\" = help; and set -e words[1]\n"
    "    test \"$words\" = \"$argv\"\n"
    "end\n"
    "# Whether they start with these.\n"
    "function __kernkit_in\n"
    "    set -l words (commandline -opc)[2..]\n"
    "    string match -q -- \"$argv *\" \"$words \"\n"
    "end\n"
    "complete -c kernkit -f\n"
    "complete -c kernkit -s h -l help -d 'explain the command'\n";

static void put_meaning(struct buffer *out, const char *text)
{
    buffer_puts(out, " -d '");
    for (; *text; text++)
        buffer_printf(out, "%s%c", strchr("'\\", *text) ? "\\" : "", *text);
    buffer_puts(out, "'\n");
}

static void put_values(struct buffer *out, const struct command_option *option, struct arena *arena)
{
    if (option->choices)
        buffer_printf(out, " -f -a '%s'", completions_choices(option, arena));
    else
        buffer_puts(out, completions_wants_files(option)  ? " -F"
                         : option->traits & OPTION_FOLDER ? " -f -a '(__fish_complete_directories)'"
                                                          : " -f");
}

static void put_group(const struct program *program, const char *group, struct buffer *out,
                      struct arena *arena)
{
    next_word_list words = completions_next_words(program, group, arena);
    VEC_EACH (word, &words) {
        buffer_printf(out, "complete -c kernkit -n '__kernkit_at %s' -a %s", group ? group : "",
                      word->word);
        put_meaning(out, word->meaning);
        if (word->is_group)
            put_group(program, word->word, out, arena);
    }
}

static void put_command(const struct command *command, struct buffer *out, struct arena *arena)
{
    const char *start =
        arena_printf(arena, "complete -c kernkit -n '__kernkit_in %s'", command->name);
    option_list options = command_options(command, arena);
    VEC_EACH (at, &options) {
        const struct command_option *option = *at;
        buffer_printf(out, "%s -l %s", start, option->name);
        if (option->letter)
            buffer_printf(out, " -s %c", option->letter);
        if (option->value) {
            buffer_puts(out, " -r");
            put_values(out, option, arena);
        }
        put_meaning(out, option->help);
    }
    struct command_option operands = completions_operands(command);
    if (operands.choices || completions_wants_files(&operands) || operands.traits & OPTION_FOLDER) {
        buffer_puts(out, start);
        put_values(out, &operands, arena);
        buffer_putc(out, '\n');
    }
}

void completions_fish(const struct program *program, struct buffer *out)
{
    struct arena arena = {0};
    buffer_puts(out, beginning);
    put_group(program, NULL, out, &arena);
    COMMANDS_EACH (command, program)
        put_command(command, out, &arena);
    arena_free(&arena);
}
