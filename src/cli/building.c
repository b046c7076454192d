#include "cli/building.h"

#include <errno.h>

#include "cli/terminal.h"
#include "common/base/cpu.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "workspace/cmake/diagnostics.h"

const struct command_option folder_options[] = {
    {"build-dir", 'B', "DIR", .help = "the build folder, from the project's root (default: build)",
     OPTION_FOLDER},
    {0},
};

const struct command_option configuration_options[] = {
    {"define", 'D', "NAME=VALUE", .help = "set a CMake variable; may be repeated",
     OPTION_REPEATS | OPTION_TRUSTED},
    {"preset", 0, "NAME", .help = "configure with a CMake preset"},
    {"build-type", 0, "TYPE", .help = "such as Release or Debug", OPTION_PLAIN},
    {"launcher", 0, "PROGRAM",
     .help = "run the compilers through ccache, sccache or the like; or none", OPTION_TRUSTED},
    {0},
};

static void show(void *context, str output)
{
    struct building *building = context;
    if (!file_write_fd(building->output_fd, output))
        building->output_errno = errno;
}

bool building_begin(struct building *building, struct context *context,
                    const struct arguments *arguments, struct error *error)
{
    struct arena *arena = context->arena;
    *building = (struct building){.output.context = context};
    struct workspace *workspace = &building->workspace;
    struct builder *builder = &building->builder;
    *builder = (struct builder){
        .workspace = workspace, .jobs = cpu_count(), .show = show, .context = building};
    if (!output_choose(&building->output, context, arguments, error) ||
        !workspace_begin(workspace, NULL, context, arguments, error) ||
        (building->output.path && !output_try(building->output.path, error)))
        return false;
    const struct project *project = &workspace->project;
    const char *folder =
        workspace_setting(arguments, project, "build-dir", "build", "dir", arena).value;
    enum format format = building->output.format;
    building->output_fd = format == FORMAT_TEXT || (building->output.path && format != FORMAT_JSON)
                              ? STDOUT_FILENO
                              : STDERR_FILENO;
    builder->has_color = terminal_style(building->output_fd).color;
    builder->source = project_find_cmake(".", project->root, arena);
    builder->folder =
        path_absolute(arena, path_join(arena, project->root, folder ? folder : "build"));
    builder->type =
        workspace_setting(arguments, project, "build-type", "build", "type", arena).value;
    builder->preset =
        workspace_setting(arguments, project, "preset", "build", "preset", arena).value;
    builder->is_verbose = arguments_value(arguments, "verbose");
    return arguments_definitions(arguments, &builder->definitions, error) &&
           setting_number(workspace_setting(arguments, project, "jobs", "build", "jobs", arena), 1,
                          MAX_JOBS, &builder->jobs, error);
}

finding_list building_errors(const struct building *building)
{
    const struct builder *builder = &building->builder;
    finding_list errors = {0};
    if (builder->status && builder->step != STEP_TEST)
        diagnostics_find(builder_output(builder), builder->source, builder->folder, &errors,
                         building->workspace.arena);
    return errors;
}

json_t *building_json(const struct building *building)
{
    const struct builder *builder = &building->builder;
    finding_list errors = building_errors(building);
    json_t *result =
        json_pack("{si sb si so so so so}", "schema", 1, "ok", !builder->status, "status",
                  builder->status, "step", json_text_or_null(builder_step_names[builder->step]),
                  "build_dir", json_text_or_null(builder->folder), "wall_us",
                  json_us(builder->wall_ns), "errors", findings_json(&errors));
    VEC_FREE(&errors);
    return result;
}

bool building_list(const struct building *building, const char *key, string_list *names,
                   struct error *error)
{
    struct buffer text = {0};
    VEC_EACH (name, names)
        buffer_printf(&text, "%s\n", utf8_printable(building->workspace.arena, str_from(*name)));
    bool ok = workspace_is_dry_run(&building->workspace) ? true
              : building->output.format == FORMAT_JSON
                  ? output_json(&building->output,
                                json_pack("{si so}", "schema", 1, key, json_texts(names)), error)
                  : output_text(&building->output, &text, error);
    buffer_free(&text);
    VEC_FREE(names);
    return ok;
}

static bool write_document(const struct building *building, const finding_list *errors,
                           struct error *error)
{
    const struct builder *builder = &building->builder;
    struct document document = {.title = "Build"};
    table_fact(document_facts(&document), "Result", "%s after %s",
               builder->status ? "failed" : "succeeded",
               quantity_duration(&document.arena, builder->wall_ns));
    VEC_EACH (finding, errors)
        document_item(&document, "%s", finding_place_and_message(finding, &document.arena));
    return output_document(&building->output, &document, error);
}

// The first error has long scrolled away by the end of a parallel build.
bool building_report(const struct building *building, struct error *error)
{
    const struct builder *builder = &building->builder;
    if (workspace_is_dry_run(&building->workspace))
        return true;
    finding_list errors = building_errors(building);
    bool ok = true;
    if (building->output.format == FORMAT_JSON)
        ok = output_json(&building->output, building_json(building), error);
    else if (building->output.format != FORMAT_TEXT || building->output.path)
        ok = write_document(building, &errors, error);
    const char *first =
        errors.count ? finding_place_and_message(errors.items, building->workspace.arena) : "";
    if (ok && builder->status && building->output_errno != EPIPE)
        error_set(error, "the %s failed with status %d%s%.*s",
                  builder->step == STEP_BUILD ? "build" : "configuration", builder->status,
                  errors.count ? ". The first error:\n" : "", UTF8_ARG(first, 500));
    VEC_FREE(&errors);
    return ok;
}

int building_end(struct building *building, bool ok)
{
    int status = building->builder.status;
    builder_finish(&building->builder);
    if (building->output_errno) {
        terminal_say("error: cannot write the output: %s; `kernkit logs` has it",
                     strerror(building->output_errno));
        status = status ? status : EXIT_USAGE;
    }
    // A tool that is not there, and a container that stopped, have a status of their own.
    return workspace_end(&building->workspace, &building->output,
                         ok || status >= 126 ? status : EXIT_USAGE);
}
