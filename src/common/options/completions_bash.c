// The script needs nothing of the package bash-completion. Its table gives a command's options and
// what may follow a word: some words, or "files", "folders" or nothing after a colon.
#include "common/options/completions.h"

static const char beginning[] =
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

static const char ending[] =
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

static const char *values_of(const struct command_option *option, struct arena *arena)
{
    return option->choices                   ? completions_choices(option, arena)
           : completions_wants_files(option) ? ":files"
           : option->traits & OPTION_FOLDER  ? ":folders"
                                             : ":";
}

static void put_group(const struct program *program, const char *group, struct buffer *out,
                      struct arena *arena)
{
    next_word_list words = completions_next_words(program, group, arena);
    buffer_printf(out, "        '%s') operands='", group ? group : "");
    VEC_EACH (word, &words)
        buffer_printf(out, "%s%s", word == words.items ? "" : " ", word->word);
    buffer_puts(out, "' ;;\n");
    VEC_EACH (word, &words)
        if (word->is_group)
            put_group(program, word->word, out, arena);
}

static void put_command(const struct command *command, struct buffer *out, struct arena *arena)
{
    option_list options = command_options(command, arena);
    struct command_option operands = completions_operands(command);
    buffer_printf(out, "        '%s')\n            operands='%s' options='", command->name,
                  values_of(&operands, arena));
    VEC_EACH (option, &options)
        buffer_printf(out, "%s--%s", option == options.items ? "" : " ", (*option)->name);
    buffer_puts(out, "'\n            case $previous in\n");
    VEC_EACH (at, &options) {
        const struct command_option *option = *at;
        if (!option->value)
            continue;
        buffer_printf(out, "            --%s", option->name);
        if (option->letter)
            buffer_printf(out, " | -%c", option->letter);
        buffer_printf(out, ") value='%s' ;;\n", values_of(option, arena));
    }
    buffer_puts(out, "            esac\n            ;;\n");
}

void completions_bash(const struct program *program, struct buffer *out)
{
    struct arena arena = {0};
    buffer_puts(out, beginning);
    put_group(program, NULL, out, &arena);
    COMMANDS_EACH (command, program)
        put_command(command, out, &arena);
    buffer_puts(out, ending);
    arena_free(&arena);
}
