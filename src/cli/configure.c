#include "cli/building.h"
#include "common/base/argv.h"

static const struct command_option options[] = {
    {"clean", 0, NULL, .help = "throw CMake's cache away first"},
    {"list-presets", 0, NULL, .help = "list the project's presets instead"},
    {0},
};

static bool list_presets(struct building *building, struct error *error)
{
    struct builder *builder = &building->builder;
    const char *source = builder->source ? builder->source : building->workspace.project.root;
    if (!project_check_cmake(source, building->workspace.arena, error))
        return false;
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "--list-presets");
    bool ok = builder_run(builder, "configure", source, &command, error);
    builder->did_work = false;
    if (!ok || building->output.format != FORMAT_JSON)
        return ok;
    if (builder->status)
        return building_report(building, error);
    // CMake prints each as `  "name" - Its display name`.
    string_list names = {0};
    for (str rest = builder_output(builder); rest.length;) {
        str line = str_next(&rest, '\n');
        if (str_cut_prefix(&line, "  \""))
            VEC_PUSH(&names, arena_copy(building->workspace.arena, str_next(&line, '"')));
    }
    return building_list(building, "presets", &names, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct building building;
    bool ok = building_begin(&building, context, arguments, error) &&
              arguments_expect_none(arguments, error);
    if (ok && arguments_value(arguments, "list-presets"))
        ok = list_presets(&building, error);
    else if (ok)
        ok = builder_configure(&building.builder, arguments_value(arguments, "clean"), error) &&
             building_report(&building, error);
    return building_end(&building, ok);
}

const struct command command_configure = {
    .name = "configure",
    .summary = "Run CMake in the project's toolchain",
    .usage = "[OPTIONS]",
    .description = "The architectures of this machine's GPUs, or those that you name, go to CMake. "
                   "With neither, the project chooses. `build` and `test` configure by themselves "
                   "when they need to.",
    .examples =
        (const struct example[]){
            {"kernkit configure --preset dev --gpu gfx942", "a preset, for one GPU"},
            {"kernkit configure -D BUILD_TESTING=OFF", "change one variable"},
            {0}},
    .options = (const struct command_option *const[]){options, configuration_options,
                                                      folder_options, workspace_options,
                                                      dry_options, output_options, NULL},
    .schema = "workspace#configure",
    .effect = EFFECT_RUNS,
    .run = run,
};
