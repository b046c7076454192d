#include "mcp/command_line.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/suggest.h"
#include "common/base/utf8.h"

struct line {
    const struct policy *policy;
    string_list *words;
    string_list last; // for after "--"
    struct arena *arena;
    struct error *error;
};

// Models often fill in what they mean to leave out.
static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value)) ||
           (json_is_array(value) && !json_array_size(value));
}

static bool check_names(const struct tool *tool, const parameter_list *parameters, json_t *given,
                        struct line *line)
{
    for (void *member = json_object_iter(given); member;
         member = json_object_iter_next(given, member)) {
        const char *name = json_object_iter_key(member);
        const struct parameter *known = NULL;
        struct suggestion suggestion = {.typed = str_from(name)};
        VEC_EACH (parameter, parameters) {
            known = strcmp(parameter->name, name) == 0 ? parameter : known;
            suggestion_offer(&suggestion, parameter->name);
        }
        if (!known)
            return error_set(line->error, "%s has no argument `%.*s`%s", tool->name,
                             UTF8_ARG(name, 80), suggestion_hint(&suggestion, line->arena));
        if (known->is_withheld && !is_absent(json_object_iter_value(member)))
            return error_set(line->error,
                             "`%s` can run any program, so the user must allow it with `kernkit "
                             "mcp --allow-exec`",
                             name);
    }
    return true;
}

// Null if it is neither a string nor a number.
static const char *text_of(const json_t *value, struct arena *arena)
{
    return json_is_string(value) ? arena_copy(arena, str_from(json_string_value(value)))
           : json_is_integer(value)
               ? arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value))
           : json_is_real(value) ? arena_printf(arena, "%.15g", json_real_value(value))
                                 : NULL;
}

// The path as the command is to have it, or null. Some folders are taken from another root than
// ours.
static const char *checked_path(const struct command_option *option, const char *path,
                                struct line *line)
{
    const char *whole = path_join(line->arena, line->policy->root, path);
    if (strcmp(path, "-") == 0) {
        error_set(line->error, "'-' is no path here: a tool has no standard input or output");
        return NULL;
    }
    if (!policy_check_path(line->policy, path, line->arena, line->error))
        return NULL;
    if (option->traits & OPTION_PROGRAM && !file_exists(whole)) {
        error_system(line->error, "cannot read %s", path);
        return NULL;
    }
    return option->traits & OPTION_FOLDER ? whole
           : *path && strchr("-@", *path) ? arena_printf(line->arena, "./%s", path)
           : option->traits & OPTION_PROGRAM && !strchr(path, '/') && !file_is_regular(whole)
               ? whole
               : path;
}

static bool add_value(const struct parameter *parameter, const json_t *value, struct line *line)
{
    const struct command_option *option = parameter->option;
    const char *text = text_of(value, line->arena);
    if (!text)
        return error_set(line->error, "`%s` must be %s", parameter->name,
                         option->traits & OPTION_NUMBER    ? "a whole number"
                         : option->traits & OPTION_REPEATS ? "an array of strings"
                                                           : "a string");
    if (option->traits & OPTION_LAST) {
        ARENA_PUSH(line->arena, &line->last, text);
        return true;
    }
    if (option->traits & OPTION_FLAGS && *text == '-') {
        // With two dashes it could be one of the command's own options.
        if (text[1] == '-' && !str_starts(str_from(text), "--offload-"))
            return error_set(line->error, "`%s` takes no '%s'", parameter->name, text);
        if (!policy_check_flag(line->policy, text, line->arena, line->error))
            return false;
    } else if (option->traits & (OPTION_PATH | OPTION_FOLDER | OPTION_PROGRAM)) {
        text = checked_path(option, text, line);
        if (!text)
            return false;
    } else if (parameter->is_operand && *text == '-') {
        return error_set(line->error, "`%s` cannot start with a dash, as '%s' does",
                         parameter->name, text);
    } else if (option->traits & OPTION_PLAIN &&
               !policy_check_name(line->policy, text, line->error)) {
        return false;
    }
    ARENA_PUSH(line->arena, line->words,
               parameter->is_operand ? text
                                     : arena_printf(line->arena, "--%s=%s", option->name, text));
    return true;
}

static bool add_parameter(const struct parameter *parameter, const json_t *value, struct line *line)
{
    const struct command_option *option = parameter->option;
    // By itself the command might look above the root.
    if (is_absent(value) && parameter->is_operand && option->traits & OPTION_FOLDER)
        ARENA_PUSH(line->arena, line->words, ".");
    if (is_absent(value))
        return !(option->traits & OPTION_REQUIRED) ||
               error_set(line->error, "`%s` is required: %s", parameter->name, option->help);
    if (!option->value && !parameter->is_operand) {
        if (json_is_true(value))
            ARENA_PUSH(line->arena, line->words, arena_printf(line->arena, "--%s", option->name));
        return json_is_boolean(value) ||
               error_set(line->error, "`%s` must be true or false", parameter->name);
    }
    if (!json_is_array(value) || !(option->traits & OPTION_REPEATS))
        return add_value(parameter, value, line);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!add_value(parameter, json_array_get(value, i), line))
            return false;
    return true;
}

bool command_line_make(const struct tool *tool, json_t *given, const struct policy *policy,
                       string_list *words, struct arena *arena, struct error *error)
{
    struct line line = {policy, words, {0}, arena, error};
    parameter_list parameters = tool_parameters(tool, policy, arena);
    if (!check_names(tool, &parameters, given, &line))
        return false;
    for (str rest = str_from(tool->command->name); rest.length;)
        ARENA_PUSH(arena, words, arena_copy(arena, str_next(&rest, ' ')));
    if (!tool->writes)
        ARENA_PUSH(arena, words, "--format=json");
    VEC_EACH (parameter, &parameters)
        if (!add_parameter(parameter, json_object_get(given, parameter->name), &line))
            return false;
    if (line.last.count)
        ARENA_PUSH(arena, words, "--");
    VEC_EACH (word, &line.last)
        ARENA_PUSH(arena, words, *word);
    return true;
}
