#include "common/options/completions.h"

// A word of a command's name: a whole name, or a group such as "graph".
struct subcommand {
    const char *word;
    const char *description; // for a group, the list of its commands
    bool is_group;
};
typedef VEC(struct subcommand) subcommand_list;

static struct subcommand *find_subcommand(subcommand_list *list, const char *word)
{
    VEC_EACH (subcommand, list)
        if (strcmp(subcommand->word, word) == 0)
            return subcommand;
    return NULL;
}

// The words that may follow `group`, or "kernkit" if that is null.
static subcommand_list list_subcommands(const struct program *program, const char *group,
                                        struct arena *arena)
{
    subcommand_list list = {0};
    COMMANDS_EACH (command, program) {
        if (group && !command_is_in_group(command, group))
            continue;
        str rest = str_from(command->name);
        if (group)
            rest = str_drop(rest, strlen(group) + 1);
        const char *word = arena_copy(arena, str_next(&rest, ' '));
        struct subcommand *known = find_subcommand(&list, word);
        if (known)
            known->description = arena_printf(arena, "%s, %s", known->description, rest.data);
        else if (rest.length)
            ARENA_PUSH(arena, &list, (struct subcommand){word, rest.data, true});
        else
            ARENA_PUSH(arena, &list, (struct subcommand){word, command->summary, false});
    }
    return list;
}

// The choices of an option that has some, separated by spaces.
static const char *spaced_choices(const struct command_option *option, struct arena *arena)
{
    char *choices = arena_copy(arena, str_from(option->choices));
    for (char *c = choices; *c; c++)
        if (*c == '|')
            *c = ' ';
    return choices;
}

// All of a command's operands complete alike, as one with all their traits and any choices.
static struct command_option merge_operands(const struct command *command)
{
    struct command_option merged = {.name = "operand"};
    OPTIONS_EACH (operand, command->operands) {
        merged.traits |= operand->traits;
        if (operand->choices)
            merged.choices = operand->choices;
    }
    return merged;
}

static bool takes_files(const struct command_option *option)
{
    return option->traits & (OPTION_PATH | OPTION_PROGRAM | OPTION_FLAGS | OPTION_TRAILING);
}

// --- bash
//
// The script does not depend on the bash-completion package. Its `case` sets a command's options,
// and the values for the current word: a list of words, ":files", ":folders", or ":" for none.

static const char bash_prologue[] =
    "# Completions of kernkit for bash, from `kernkit completions bash`.\n"
    "_kernkit() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local name='' at=1 options='' operands='' value=''\n"
    "    # bash makes a word of the = in --option=value.\n"
    "    [[ $word != = ]] || word=\n"
    "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ ${COMP_WORDS[1]} != help || $word == -* || $previous == -* ]] || ((COMP_CWORD < 2)) "
    "|| at=2\n"
    "    local first=$at\n"
    "    while :; do\n"
    "        case $name in\n";

static const char bash_epilogue[] =
    "        esac\n"
    "        if [[ -n $options ]] || ((at >= COMP_CWORD)); then break; fi\n"
    "        name=${name:+$name }${COMP_WORDS[at++]} operands=\n"
    "    done\n"
    "    COMPREPLY=()\n"
    "    [[ $first == 1 || -z $options ]] || return 0\n"
    "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" != *' -- '* ]] || value=:files\n"
    "    [[ -n $value || $word != -* ]] || value=\"$options --help\"\n"
    "    case ${value:=$operands} in\n"
    "    :files) compopt -o default ;;\n"
    "    :folders) compopt -o dirnames ;;\n"
    "    :) ;;\n"
    "    *) mapfile -t COMPREPLY < <(compgen -W \"$value\" -- \"$word\") ;;\n"
    "    esac\n"
    "}\n"
    "complete -F _kernkit kernkit\n";

static const char *bash_values(const struct command_option *option, struct arena *arena)
{
    if (option->choices)
        return spaced_choices(option, arena);
    if (takes_files(option))
        return ":files";
    if (option->traits & OPTION_FOLDER)
        return ":folders";
    return ":";
}

static void bash_put_group(const struct program *program, const char *group, struct buffer *out,
                           struct arena *arena)
{
    subcommand_list words = list_subcommands(program, group, arena);
    buffer_printf(out, "        '%s') operands='", text_or(group, ""));
    VEC_EACH (word, &words) {
        if (word != words.items)
            buffer_putc(out, ' ');
        buffer_puts(out, word->word);
    }
    buffer_puts(out, "' ;;\n");
    VEC_EACH (word, &words)
        if (word->is_group)
            bash_put_group(program, word->word, out, arena);
}

static void bash_put_command(const struct command *command, struct buffer *out, struct arena *arena)
{
    option_list options = command_options(command, arena);
    struct command_option operands = merge_operands(command);
    buffer_printf(out, "        '%s')\n            operands='%s' options='", command->name,
                  bash_values(&operands, arena));
    VEC_EACH (option, &options) {
        if (option != options.items)
            buffer_putc(out, ' ');
        buffer_printf(out, "--%s", (*option)->name);
    }
    buffer_puts(out, "'\n            case $previous in\n");
    VEC_EACH (at, &options) {
        const struct command_option *option = *at;
        if (!option->value)
            continue;
        buffer_printf(out, "            --%s", option->name);
        if (option->letter)
            buffer_printf(out, " | -%c", option->letter);
        buffer_printf(out, ") value='%s' ;;\n", bash_values(option, arena));
    }
    buffer_puts(out, "            esac\n            ;;\n");
}

void completions_bash(const struct program *program, struct buffer *out)
{
    struct arena arena = {0};
    buffer_puts(out, bash_prologue);
    bash_put_group(program, NULL, out, &arena);
    COMMANDS_EACH (command, program)
        bash_put_command(command, out, &arena);
    buffer_puts(out, bash_epilogue);
    arena_free(&arena);
}

// --- zsh
//
// The script works both as the file _kernkit on fpath and when it is sourced.

static const char zsh_prologue[] =
    "#compdef kernkit\n"
    "# Completions of kernkit for zsh, from `kernkit completions zsh`.\n"
    "_kernkit() {\n"
    "    local name= is_help=\n"
    "    local -a next\n"
    "    if [[ $words[2] == help && $CURRENT -gt 2 && "
    "$words[CURRENT] != -* && $words[CURRENT-1] != -* ]]; then\n"
    "        is_help=yes\n"
    "        shift words\n"
    "        (( CURRENT-- ))\n"
    "    fi\n"
    "    while :; do\n"
    "        case $name in\n";

static const char zsh_epilogue[] = "        *) return 1 ;;\n"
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
static void zsh_put_quoted(struct buffer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            buffer_puts(out, "'\\'");
        else if (strchr(special, *text))
            buffer_putc(out, '\\');
        buffer_putc(out, *text);
    }
}

static void zsh_put_value(struct buffer *out, const char *name, const struct command_option *option,
                          struct arena *arena)
{
    buffer_putc(out, ':');
    zsh_put_quoted(out, name, ":");
    if (option->choices)
        buffer_printf(out, ":(%s)", spaced_choices(option, arena));
    else if (takes_files(option))
        buffer_puts(out, ":_files");
    else if (option->traits & OPTION_FOLDER)
        buffer_puts(out, ":_files -/");
    else
        buffer_puts(out, ": ");
}

static void zsh_put_option(struct buffer *out, const struct command_option *option,
                           struct arena *arena)
{
    buffer_puts(out, " \\\n                ");
    if (option->traits & OPTION_REPEATS)
        buffer_puts(out, "'*'");
    // For _arguments, "+" and "=" mean that a value follows, in the same word or the next.
    const char *short_suffix = option->value ? "+" : "";
    const char *long_suffix = option->value ? "=" : "";
    if (option->letter)
        buffer_printf(out, "{-%c%s,--%s%s}'[", option->letter, short_suffix, option->name,
                      long_suffix);
    else
        buffer_printf(out, "'--%s%s[", option->name, long_suffix);
    zsh_put_quoted(out, option->help, "[]:\\");
    buffer_putc(out, ']');
    if (option->value)
        zsh_put_value(out, option->value, option, arena);
    buffer_putc(out, '\'');
}

static void zsh_put_command(const struct command *command, struct buffer *out, struct arena *arena)
{
    option_list options = command_options(command, arena);
    struct command_option operands = merge_operands(command);
    buffer_printf(out,
                  "        '%s')\n            [[ -z $is_help ]] && _arguments -S '--help[show "
                  "help]'",
                  command->name);
    VEC_EACH (option, &options)
        zsh_put_option(out, *option, arena);
    if (command->takes_bare_command) {
        buffer_puts(out, " \\\n                '*::command:_normal'");
    } else if (command->operands) {
        buffer_puts(out, " \\\n                '*");
        zsh_put_value(out, operands.name, &operands, arena);
        buffer_putc(out, '\'');
    }
    buffer_puts(out, "\n            return ;;\n");
}

static void zsh_put_group(const struct program *program, const char *group, struct buffer *out,
                          struct arena *arena)
{
    subcommand_list words = list_subcommands(program, group, arena);
    buffer_printf(out, "        '%s') next=(\n", text_or(group, ""));
    VEC_EACH (word, &words) {
        buffer_printf(out, "            '%s:", word->word);
        zsh_put_quoted(out, word->description, "");
        buffer_puts(out, "'\n");
    }
    buffer_puts(out, "            ) ;;\n");
    VEC_EACH (word, &words)
        if (word->is_group)
            zsh_put_group(program, word->word, out, arena);
}

void completions_zsh(const struct program *program, struct buffer *out)
{
    struct arena arena = {0};
    buffer_puts(out, zsh_prologue);
    zsh_put_group(program, NULL, out, &arena);
    COMMANDS_EACH (command, program)
        zsh_put_command(command, out, &arena);
    buffer_puts(out, zsh_epilogue);
    arena_free(&arena);
}

// --- fish

static const char fish_prologue[] =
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
    "complete -c kernkit -s h -l help -d 'show help'\n";

static void fish_put_description(struct buffer *out, const char *text)
{
    buffer_puts(out, " -d '");
    for (; *text; text++) {
        if (*text == '\'' || *text == '\\')
            buffer_putc(out, '\\');
        buffer_putc(out, *text);
    }
    buffer_puts(out, "'\n");
}

static void fish_put_values(struct buffer *out, const struct command_option *option,
                            struct arena *arena)
{
    if (option->choices)
        buffer_printf(out, " -f -a '%s'", spaced_choices(option, arena));
    else if (takes_files(option))
        buffer_puts(out, " -F");
    else if (option->traits & OPTION_FOLDER)
        buffer_puts(out, " -f -a '(__fish_complete_directories)'");
    else
        buffer_puts(out, " -f");
}

static void fish_put_group(const struct program *program, const char *group, struct buffer *out,
                           struct arena *arena)
{
    subcommand_list words = list_subcommands(program, group, arena);
    VEC_EACH (word, &words) {
        buffer_printf(out, "complete -c kernkit -n '__kernkit_at %s' -a %s", text_or(group, ""),
                      word->word);
        fish_put_description(out, word->description);
        if (word->is_group)
            fish_put_group(program, word->word, out, arena);
    }
}

static void fish_put_command(const struct command *command, struct buffer *out, struct arena *arena)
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
            fish_put_values(out, option, arena);
        }
        fish_put_description(out, option->help);
    }
    struct command_option operands = merge_operands(command);
    if (operands.choices || takes_files(&operands) || operands.traits & OPTION_FOLDER) {
        buffer_puts(out, start);
        fish_put_values(out, &operands, arena);
        buffer_putc(out, '\n');
    }
}

void completions_fish(const struct program *program, struct buffer *out)
{
    struct arena arena = {0};
    buffer_puts(out, fish_prologue);
    fish_put_group(program, NULL, out, &arena);
    COMMANDS_EACH (command, program)
        fish_put_command(command, out, &arena);
    arena_free(&arena);
}
