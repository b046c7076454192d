#include "common/options/arguments.h"

#include <inttypes.h>

#include "common/base/cpu.h"
#include "common/base/suggest.h"

static const struct command_option *find_option(const struct command *command, str word,
                                                struct error *error)
{
    str name = word;
    bool is_long = str_cut_prefix(&name, "--");
    name = is_long ? str_next(&name, '=') : str_drop(name, 1);
    struct suggestion suggestion = {.typed = name};
    for (const struct command_option *const *group = command->options; *group; group++) {
        OPTIONS_EACH (option, *group) {
            if (is_long ? str_is(name, option->name) : name.data[0] == option->letter)
                return option;
            suggestion_offer(&suggestion, option->name);
        }
    }
    word = str_next(&word, '=');
    if (suggestion.best)
        error_set(error, "unknown option '%.*s'; did you mean '--%s'?", STR_ARG(word),
                  suggestion.best);
    else
        error_set(error, "unknown option '%.*s'; `kernkit %s --help` lists them", STR_ARG(word),
                  command->name);
    return NULL;
}

// A near miss counts as the command's own, so that it gets a suggestion.
static bool is_compiler_flag(const struct command *command, str word)
{
    if (!command->takes_compiler_flags || !str_cut_prefix(&word, "--"))
        return command->takes_compiler_flags;
    struct suggestion suggestion = {.typed = str_next(&word, '=')};
    for (const struct command_option *const *group = command->options; *group; group++)
        OPTIONS_EACH (option, *group)
            suggestion_offer(&suggestion, option->name);
    return !suggestion.best;
}

// Reads the option at `*index`, and moves past its value if that is a word of its own.
static bool take_option(struct arguments *arguments, const struct command *command, int count,
                        const char *const *words, int *index, struct error *error)
{
    const char *word = words[*index];
    const struct command_option *option = find_option(command, str_from(word), error);
    if (!option)
        return false;
    const char *equals = strchr(word, '=');
    const char *value = word[1] == '-' ? (equals ? equals + 1 : NULL) : (word[2] ? word + 2 : NULL);
    if (!option->value && value)
        return error_set(error, "--%s takes no value", option->name);
    if (option->value && !value && *index + 1 < count && strcmp(words[*index + 1], "--") != 0)
        value = words[++*index];
    if (option->value && (!value || !*value))
        return error_set(error, "--%s needs a value: --%s %s", option->name, option->name,
                         option->value);
    VEC_PUSH(&arguments->options, (struct given_option){option, value ? value : ""});
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct command *command, int count,
                     const char *const *words, struct error *error)
{
    *arguments = (struct arguments){.command_name = command->name};
    int i = 0;
    for (; i < count && strcmp(words[i], "--") != 0; i++) {
        if (command->takes_bare_command && words[i][0] != '-') {
            i--;
            break;
        }
        if (STR_IS_ANY(str_from(words[i]), "--help", "-h"))
            arguments->wants_help = true;
        else if (words[i][0] != '-' || !words[i][1] ||
                 is_compiler_flag(command, str_from(words[i])))
            VEC_PUSH(&arguments->operands, words[i]);
        else if (!take_option(arguments, command, count, words, &i, error))
            return false;
    }
    if (command->takes_command && i + 1 == count)
        return error_set(error, "a command must follow '--'");
    string_list *rest = command->takes_command ? &arguments->command : &arguments->operands;
    for (i++; i < count; i++)
        VEC_PUSH(rest, words[i]);
    return true;
}

void arguments_free(struct arguments *arguments)
{
    VEC_FREE(&arguments->options);
    VEC_FREE(&arguments->operands);
    VEC_FREE(&arguments->command);
}

const char *arguments_value(const struct arguments *arguments, const char *name)
{
    const char *value = NULL;
    VEC_EACH (given, &arguments->options)
        value = strcmp(given->option->name, name) == 0 ? given->value : value;
    return value;
}

void arguments_values(const struct arguments *arguments, const char *name, string_list *values)
{
    VEC_EACH (given, &arguments->options)
        if (strcmp(given->option->name, name) == 0)
            VEC_PUSH(values, given->value);
}

bool arguments_definitions(const struct arguments *arguments, string_list *definitions,
                           struct error *error)
{
    arguments_values(arguments, "define", definitions);
    VEC_EACH (definition, definitions)
        if (!strchr(*definition, '='))
            return error_set(error, "-D takes NAME=VALUE, not '%s'", *definition);
    return true;
}

bool arguments_expect_none(const struct arguments *arguments, struct error *error)
{
    return !arguments->operands.count ||
           error_set(error, "this command takes only options, not '%s'",
                     arguments->operands.items[0]);
}

static struct option_default find_default(const struct arguments *arguments, const char *name)
{
    for (const struct option_default *entry = arguments->defaults; entry && entry->name; entry++)
        if (strcmp(entry->name, name) == 0)
            return *entry;
    return (struct option_default){0};
}

// KERNKIT_BUILD_DIR for "build-dir".
static const char *variable_name(const char *option, struct arena *arena)
{
    char *variable = arena_printf(arena, "KERNKIT_%s", option);
    for (char *c = variable; *c; c++) {
        if (*c == '-')
            *c = '_';
        else if (*c >= 'a' && *c <= 'z')
            *c = (char)(*c - 'a' + 'A');
    }
    return variable;
}

struct setting arguments_setting(const struct arguments *arguments, const char *name,
                                 struct arena *arena)
{
    const char *value = arguments_value(arguments, name);
    if (value)
        return (struct setting){value, arena_printf(arena, "--%s", name)};
    struct option_default fallback = find_default(arguments, name);
    const char *own_variable = variable_name(name, arena);
    const char *variables[] = {text_or(fallback.variable, own_variable), own_variable};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        value = getenv(variables[i]);
        if (value && *value)
            return (struct setting){value, variables[i]};
    }
    return (struct setting){fallback.value, own_variable};
}

bool setting_number(struct setting setting, int64_t least, int64_t most, int64_t *number,
                    struct error *error)
{
    if (!setting.value ||
        (str_to_count(str_from(setting.value), number) && *number >= least && *number <= most))
        return true;
    return error_set(error, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                     setting.origin, least, most, setting.value);
}

bool arguments_threads(const struct arguments *arguments, int *threads, struct arena *arena,
                       struct error *error)
{
    enum {
        MAX_THREADS = 1024
    };
    int64_t number = cpu_count();
    bool ok = setting_number(arguments_setting(arguments, "threads", arena), 1, MAX_THREADS,
                             &number, error);
    *threads = ok ? (int)number : 1;
    return ok;
}
