// The command table as JSON.
#include "common/options/help.h"

static json_t *option_json(const struct command_option *option)
{
    return json_pack("{ss so ss? ss sb so}", "name", option->name, "letter",
                     option->letter ? json_stringn(&option->letter, 1) : json_null(), "value",
                     option->value, "help", option->help, "repeats",
                     option->traits & OPTION_REPEATS, "choices", json_split(option->choices, '|'));
}

// "why.json", or "workspace.json#/$defs/build".
static json_t *schema_json(const char *schema)
{
    if (!schema)
        return json_null();
    str definition = str_from(schema);
    str file = str_next(&definition, '#');
    if (!definition.length)
        return json_sprintf("%s.json", schema);
    return json_sprintf("%.*s.json#/$defs/%.*s", STR_ARG(file), STR_ARG(definition));
}

static json_t *command_json(const struct command *command)
{
    json_t *options = json_array();
    json_t *examples = json_array();
    OPTION_GROUPS_EACH (group, command)
        OPTIONS_EACH (option, *group)
            json_array_append_new(options, option_json(option));
    for (const struct example *example = command->examples; example->line; example++)
        json_array_append_new(
            examples, json_pack("{ss ss}", "line", example->line, "meaning", example->meaning));
    return json_pack("{ss ss so ss so so so}", "name", command->name, "summary", command->summary,
                     "usage", json_split(command->usage, '\n'), "description", command->description,
                     "options", options, "examples", examples, "json_schema",
                     schema_json(command->schema));
}

json_t *help_json(const struct program *program, const char *name)
{
    json_t *commands = json_array();
    COMMANDS_EACH (command, program)
        if (!name || strcmp(command->name, name) == 0 || command_is_in_group(command, name))
            json_array_append_new(commands, command_json(command));
    return json_pack("{si ss so}", "schema", 1, "version", KERNKIT_VERSION, "commands", commands);
}
