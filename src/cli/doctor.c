#include "workspace/container/doctor.h"

#include "cli/workspace.h"

static json_t *checks_json(const check_list *checks, bool is_well)
{
    json_t *array = json_array();
    VEC_EACH (check, checks)
        json_array_append_new(array,
                              json_pack("{ss ss so so}", "name", check->name, "status",
                                        check->status, "detail", json_text_or_null(check->detail),
                                        "fix", json_text_or_null(check->fix)));
    return json_pack("{si sb so}", "schema", 1, "ok", is_well, "checks", array);
}

static bool write_checks(const struct output *output, const check_list *checks, struct error *error)
{
    struct document document = {.title = "Doctor"};
    struct table *facts = document_facts(&document);
    VEC_EACH (check, checks)
        table_fact(facts, arena_printf(&document.arena, "%-7s  %s", check->status, check->name),
                   "%s%s%s", check->detail, check->fix ? ". " : "", check->fix ? check->fix : "");
    return output_document(output, &document, error);
}

// Settings that cannot be read are a thing to mend like any other.
static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct workspace workspace;
    struct output output;
    check_list checks = {0};
    if (!arguments_expect_none(arguments, error) ||
        !output_choose(&output, context, arguments, error))
        return EXIT_USAGE;
    if (workspace_begin(&workspace, NULL, context, arguments, error))
        doctor_examine(&workspace, &checks);
    else
        VEC_PUSH(&checks, (struct check){"Settings", "error", "cannot be used",
                                         arena_copy(context->arena, str_from(error->message))});
    *error->message = '\0';
    bool is_well = true;
    VEC_EACH (check, &checks)
        is_well &= strcmp(check->status, "error") != 0;
    bool ok = output.format == FORMAT_JSON
                  ? output_json(&output, checks_json(&checks, is_well), error)
                  : write_checks(&output, &checks, error);
    VEC_FREE(&checks);
    return workspace_end(&workspace, &output,
                         !ok       ? EXIT_USAGE
                         : is_well ? EXIT_SUCCESS
                                   : EXIT_GATE);
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Check the compilers, CMake, the engine and the GPU",
    .usage = "[OPTIONS]",
    .description = "Says how to mend each problem. With an image, it starts the container and "
                   "looks in there. The exit status is 1 if something would stop a build.",
    .examples =
        (const struct example[]){{"kernkit doctor", "what is missing, and what to do"}, {0}},
    .options = (const struct command_option *const[]){workspace_options, output_options, NULL},
    .schema = "workspace#doctor",
    .effect = EFFECT_RUNS,
    .run = run,
};
