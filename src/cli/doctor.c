// kernkit doctor
#include "workspace/container/doctor.h"

#include "cli/slurm.h"
#include "workspace/slurm/doctor.h"

static json_t *checks_json(const check_list *checks, bool is_healthy)
{
    json_t *array = json_array();
    VEC_EACH (check, checks)
        json_array_append_new(array,
                              json_pack("{ss ss so so}", "name", check->name, "status",
                                        check->status, "detail", json_text_or_null(check->detail),
                                        "fix", json_text_or_null(check->fix)));
    return json_pack("{si sb so}", "schema", 1, "ok", is_healthy, "checks", array);
}

static bool write_checks(const struct output *output, const check_list *checks, struct error *error)
{
    struct document document = {.title = "Doctor"};
    struct table *facts = document_facts(&document);
    VEC_EACH (check, checks) {
        const char *label = arena_printf(&document.arena, "%-7s  %s", check->status, check->name);
        if (check->fix)
            table_fact(facts, label, "%s. %s", check->detail, check->fix);
        else
            table_fact(facts, label, "%s", check->detail);
    }
    return output_document(output, &document, error);
}

static int report(const struct output *output, const check_list *checks, struct error *error)
{
    bool is_healthy = true;
    VEC_EACH (check, checks)
        if (strcmp(check->status, "error") == 0)
            is_healthy = false;
    bool ok;
    if (output->format == FORMAT_JSON)
        ok = output_json(output, checks_json(checks, is_healthy), error);
    else
        ok = write_checks(output, checks, error);
    if (!ok)
        return EXIT_USAGE;
    return is_healthy ? EXIT_SUCCESS : EXIT_GATE;
}

// Invalid settings are reported as one more problem, not as an error of this command.
static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct output output;
    if (!arguments_expect_none(arguments, error) ||
        !output_choose(&output, context, arguments, error))
        return EXIT_USAGE;
    struct workspace workspace;
    struct error failure;
    check_list checks = {0};
    bool ok = true;
    bool uses_slurm = false;
    if (workspace_begin(&workspace, NULL, context, arguments, &failure) &&
        slurm_read_default(arguments, &uses_slurm, context->arena, &failure))
        ok = doctor_examine(&workspace, &checks, error) &&
             slurm_examine(&workspace, uses_slurm, &checks, error);
    else
        VEC_PUSH(&checks,
                 (struct doctor_check){"Settings", "error", "cannot be used",
                                       arena_copy(context->arena, str_from(failure.message))});
    int status = EXIT_USAGE;
    if (ok)
        status = report(&output, &checks, error);
    VEC_FREE(&checks);
    return workspace_end(&workspace, &output, status);
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Check the compilers, CMake, the engine and the GPU",
    .usage = "[OPTIONS]",
    .description = "Explains how to fix each problem. With an image, it starts the container and "
                   "checks inside it. The exit status is 1 if something would stop a build.",
    .examples =
        (const struct example[]){{"kernkit doctor", "show what is missing, and what to do"}, {0}},
    .options = (const struct command_option *const[]){workspace_options, output_options, NULL},
    .schema = "workspace#doctor",
    .effect = EFFECT_RUNS,
    .run = run,
};
