// kernkit configure
#include "cli/building.h"
#include "cli/slurm.h"
#include "common/cmake/cmake.h"

static const struct command_option options[] = {
    {"clean", 0, NULL, .help = "delete CMake's cache first"},
    {"list-presets", 0, NULL, .help = "list the project's presets instead"},
    {0},
};

static bool list_presets(struct building *building, struct error *error)
{
    struct builder *builder = &building->builder;
    const char *source = text_or(builder->source, building->workspace.project.root);
    if (!project_check_cmake(source, building->workspace.arena, error))
        return false;
    string_list command = {0};
    cmake_list_presets_command(&command);
    bool ok = builder_run(builder, STEP_CONFIGURE, source, &command, NULL, error);
    builder->did_work = false; // a listing does not replace the log
    if (!ok || building->output.format != FORMAT_JSON)
        return ok;
    if (builder->status)
        return building_report(building, error);
    string_list names = {0};
    cmake_read_presets(builder_output(builder), &names, building->workspace.arena);
    return building_list(building, "presets", &names, error);
}

static bool configure(struct building *building, const struct arguments *arguments,
                      struct error *error)
{
    if (!arguments_expect_none(arguments, error))
        return false;
    if (arguments_value(arguments, "list-presets"))
        return list_presets(building, error);
    enum configure_mode mode = CONFIGURE_AND_HOLD;
    if (arguments_value(arguments, "clean"))
        mode = CONFIGURE_FRESH;
    return builder_configure(&building->builder, mode, error) && building_report(building, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct building building;
    bool ok = building_begin(&building, context, arguments, error) &&
              configure(&building, arguments, error);
    return building_end(&building, ok);
}

const struct command command_configure = {
    .name = "configure",
    .summary = "Run CMake, in the project's container if it has one",
    .usage = "[OPTIONS]",
    .description = "CMake gets the GPU architectures that you name, or else those of this "
                   "machine's GPUs. With neither, the project chooses. Its options hold until the "
                   "next `configure`. `build` and `test` configure when they need to.",
    .examples =
        (const struct example[]){
            {"kernkit configure --preset dev --gpu gfx942", "use a preset, for one architecture"},
            {"kernkit configure -D BUILD_TESTING=OFF", "change one variable"},
            {0}},
    .options =
        (const struct command_option *const[]){options, configuration_options, folder_options,
                                               workspace_options, slurm_options, dry_options,
                                               output_options, NULL},
    .schema = "workspace#configure",
    .effect = EFFECT_RUNS,
    .run = run,
};
