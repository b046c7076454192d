// The script serves both as the file _kernkit on fpath, and when it is sourced.
#include "common/options/completions.h"

static const char beginning[] =
    "#compdef kernkit\n"
    "# Completions of kernkit for zsh, from `kernkit completions zsh`.\n"
    "_kernkit() {\n"
    "    local name= asks=\n"
    "    local -a next\n"
    "    if [[ $words[2] == help && $CURRENT -gt 2 && "
    "$words[CURRENT] != -* && $words[CURRENT-1] != -* ]]; then\n"
    "        asks=yes\n"
    "        shift words\n"
    "        (( CURRENT-- ))\n"
    "    fi\n"
    "    while :; do\n"
    "        case $name in\n";

static const char ending[] = "        *) return 1 ;;\n"
                             "        esac\n"
                             "        if (( CURRENT == 2 )); then\n"
                             "            _describe command next\n"
                             "            return\n"
                             "        fi\n"
                             "        name=${name:+$name }$words[2]\n"
                             "        shift words\n"
                             "        (( CURRENT-- ))\n"
                             "    done\n"
                             "}\n"
                             "if [[ $funcstack[1] == _kernkit ]]; then\n"
                             "    _kernkit \"$@\"\n"
                             "else\n"
                             "    compdef _kernkit kernkit\n"
                             "fi\n";

// Inside single quotes, with a backslash before each of `special`.
static void put_quoted(struct buffer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        buffer_puts(out, *text == '\'' ? "'\\'" : strchr(special, *text) ? "\\" : "");
        buffer_putc(out, *text);
    }
}

static void put_value(struct buffer *out, const char *name, const struct command_option *option,
                      struct arena *arena)
{
    buffer_putc(out, ':');
    put_quoted(out, name, ":");
    if (option->choices)
        buffer_printf(out, ":(%s)", completions_choices(option, arena));
    else
        buffer_puts(out, completions_wants_files(option)  ? ":_files"
                         : option->traits & OPTION_FOLDER ? ":_files -/"
                                                          : ": ");
}

static void put_option(struct buffer *out, const struct command_option *option, struct arena *arena)
{
    buffer_printf(out, " \\\n                %s", option->traits & OPTION_REPEATS ? "'*'" : "");
    if (option->letter)
        buffer_printf(out, "{-%c%s,--%s%s}'[", option->letter, option->value ? "+" : "",
                      option->name, option->value ? "=" : "");
    else
        buffer_printf(out, "'--%s%s[", option->name, option->value ? "=" : "");
    put_quoted(out, option->help, "[]:\\");
    buffer_putc(out, ']');
    if (option->value)
        put_value(out, option->value, option, arena);
    buffer_putc(out, '\'');
}

static void put_command(const struct command *command, struct buffer *out, struct arena *arena)
{
    option_list options = command_options(command, arena);
    struct command_option operands = completions_operands(command);
    buffer_printf(out,
                  "        '%s')\n            [[ -z $asks ]] && _arguments -S '--help[explain the "
                  "command]'",
                  command->name);
    VEC_EACH (option, &options)
        put_option(out, *option, arena);
    if (command->takes_bare_command) {
        buffer_puts(out, " \\\n                '*::command:_normal'");
    } else if (command->operands) {
        buffer_puts(out, " \\\n                '*");
        put_value(out, operands.name, &operands, arena);
        buffer_putc(out, '\'');
    }
    buffer_puts(out, "\n            return ;;\n");
}

static void put_group(const struct program *program, const char *group, struct buffer *out,
                      struct arena *arena)
{
    next_word_list words = completions_next_words(program, group, arena);
    buffer_printf(out, "        '%s') next=(\n", group ? group : "");
    VEC_EACH (word, &words) {
        buffer_printf(out, "            '%s:", word->word);
        put_quoted(out, word->meaning, "");
        buffer_puts(out, "'\n");
    }
    buffer_puts(out, "            ) ;;\n");
    VEC_EACH (word, &words)
        if (word->is_group)
            put_group(program, word->word, out, arena);
}

void completions_zsh(const struct program *program, struct buffer *out)
{
    struct arena arena = {0};
    buffer_puts(out, beginning);
    put_group(program, NULL, out, &arena);
    COMMANDS_EACH (command, program)
        put_command(command, out, &arena);
    buffer_puts(out, ending);
    arena_free(&arena);
}
