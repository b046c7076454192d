#include "mcp/tools.h"

#include "mcp/excerpt.h"
#include "mcp/schemas.h"

static const char *identifier(const char *name, const char *suffix, struct arena *arena)
{
    char *text = arena_printf(arena, "%s%s", name, suffix);
    for (char *c = text; (c = strpbrk(c, " -"));)
        *c = '_';
    return text;
}

tool_list tools_offered(const struct program *program, const struct policy *policy,
                        struct arena *arena)
{
    tool_list tools = {0};
    COMMANDS_EACH (command, program) {
        if (command->effect == EFFECT_PERSONAL ||
            (command->effect == EFFECT_ANYTHING && !policy->allows_exec))
            continue;
        ARENA_PUSH(arena, &tools,
                   (struct tool){identifier(command->name, "", arena), command, false});
        if (command->writing)
            ARENA_PUSH(arena, &tools,
                       (struct tool){identifier(command->name, "_write", arena), command, true});
    }
    return tools;
}

parameter_list tool_parameters(const struct tool *tool, const struct policy *policy,
                               struct arena *arena)
{
    option_list options = {0}, named = command_options(tool->command, arena);
    OPTIONS_EACH (operand, tool->command->operands)
        ARENA_PUSH(arena, &options, operand);
    size_t operand_count = options.count;
    VEC_EACH (option, &named)
        ARENA_PUSH(arena, &options, *option);

    parameter_list parameters = {0};
    unsigned hidden = OPTION_PERSONAL | (tool->writes ? 0 : OPTION_WRITES);
    for (size_t i = 0; i < options.count; i++) {
        const struct command_option *option = options.items[i];
        if (!(option->traits & hidden))
            ARENA_PUSH(arena, &parameters,
                       (struct parameter){identifier(option->name, "", arena), option,
                                          i < operand_count,
                                          option->traits & OPTION_TRUSTED && !policy->allows_exec});
    }
    return parameters;
}

static json_t *parameter_schema(const struct parameter *parameter)
{
    const struct command_option *option = parameter->option;
    bool has_value = option->value || parameter->is_operand;
    json_t *schema = json_pack("{ss}", "type",
                               !has_value                       ? "boolean"
                               : option->traits & OPTION_NUMBER ? "integer"
                                                                : "string");
    if (option->choices)
        json_object_set_new(schema, "enum", json_pieces(option->choices, '|'));
    if (option->traits & OPTION_REPEATS)
        schema = json_pack("{ss so}", "type", "array", "items", schema);
    // The help may speak of the value by its name.
    json_object_set_new(schema, "description",
                        option->value ? json_sprintf("%s: %s", option->value, option->help)
                                      : json_string(option->help));
    return schema;
}

static json_t *input_schema(const struct tool *tool, const struct policy *policy,
                            struct arena *arena)
{
    json_t *properties = json_object(), *required = json_array();
    parameter_list parameters = tool_parameters(tool, policy, arena);
    VEC_EACH (parameter, &parameters) {
        if (!parameter->is_withheld)
            json_object_set_new(properties, parameter->name, parameter_schema(parameter));
        if (parameter->option->traits & OPTION_REQUIRED)
            json_array_append_new(required, json_string(parameter->name));
    }
    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

// What a build replaces was derived, and can be made again. So building is not destructive.
static json_t *hints_json(enum effect effect)
{
    return json_pack("{sb sb sb sb}", "readOnlyHint", effect == EFFECT_READS, "destructiveHint",
                     effect == EFFECT_REMOVES || effect == EFFECT_ANYTHING, "idempotentHint",
                     effect == EFFECT_READS, "openWorldHint",
                     effect == EFFECT_RUNS || effect == EFFECT_ANYTHING);
}

static json_t *description_json(const struct tool *tool, const struct policy *policy,
                                struct arena *arena)
{
    const struct command *command = tool->command;
    struct buffer text = {0};
    if (tool->writes)
        buffer_printf(&text, "%s. It is `%s` with the options that write files.", command->writing,
                      identifier(command->name, "", arena));
    else
        buffer_printf(&text, "%s. %s", command->summary, command->description);
    const char *lead = " Only if the user starts the server with --allow-exec does it take ";
    parameter_list parameters = tool_parameters(tool, policy, arena);
    VEC_EACH (parameter, &parameters) {
        if (parameter->is_withheld) {
            buffer_printf(&text, "%s`%s`", lead, parameter->name);
            lead = ", ";
        }
    }
    buffer_puts(&text, *lead == ',' ? "." : "");
    return json_string(buffer_finish(&text, arena));
}

static json_t *tool_json(const struct tool *tool, const struct policy *policy,
                         const json_t *schemas, struct arena *arena)
{
    const struct command *command = tool->command;
    return json_pack("{ss ss so so so so}", "name", tool->name, "title",
                     tool->writes ? command->writing : command->summary, "description",
                     description_json(tool, policy, arena), "inputSchema",
                     input_schema(tool, policy, arena), "outputSchema",
                     schemas_of_result(schemas, tool->writes ? "written" : command->schema),
                     "annotations", hints_json(tool->writes ? EFFECT_REMOVES : command->effect));
}

static json_t *more_json(const json_t *schemas)
{
    json_t *input = json_pack(
        "{ss s{s{ss ss} s{ss ss} s{ss ss}} s[ss] sb}", "type", "object", "properties", "result",
        "type", "string", "description", "the `more.result` of a result that was cut", "pointer",
        "type", "string", "description",
        "a JSON pointer into that result, such as /families or /templates/3/name", "offset", "type",
        "integer", "description",
        "the first item of an array, or byte of a string, to give (default 0)", "required",
        "result", "pointer", "additionalProperties", false);
    return json_pack("{ss ss ss so so so}", "name", EXCERPT_TOOL, "title",
                     "Read on in a result that was cut", "description",
                     "Gives the next items of an array, or the whole of a string, from one of the "
                     "last results that were cut. Nothing is run again.",
                     "inputSchema", input, "outputSchema", schemas_of_result(schemas, "more"),
                     "annotations", hints_json(EFFECT_READS));
}

json_t *tools_json(const tool_list *tools, const struct policy *policy, enum revision revision)
{
    struct arena arena = {0};
    json_t *list = json_array(), *schemas = schemas_load();
    VEC_EACH (tool, tools)
        json_array_append_new(list, tool_json(tool, policy, schemas, &arena));
    json_array_append_new(list, more_json(schemas));
    for (size_t i = 0; i < json_array_size(list) && revision < REVISION_STRUCTURE; i++) {
        json_t *tool = json_array_get(list, i);
        json_object_del(tool, "title");
        json_object_del(tool, "outputSchema");
        if (revision < REVISION_HINTS)
            json_object_del(tool, "annotations");
    }
    json_decref(schemas);
    arena_free(&arena);
    return list;
}
