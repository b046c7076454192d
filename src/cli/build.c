// kernkit build
#include "cli/building.h"
#include "cli/slurm.h"
#include "workspace/cmake/targets.h"

static const struct command_option options[] = {
    {"jobs", 'j', "N", .help = "parallel jobs (default: one for each core)", OPTION_NUMBER},
    {"verbose", 'v', NULL, .help = "show the compiler and linker commands"},
    {"clean", 0, NULL, .help = "rebuild everything"},
    {"configure", 0, NULL, .help = "configure first, even if no setting has changed"},
    {"list", 0, NULL, .help = "list the targets instead"},
    {0},
};

static bool list_targets(struct building *building, struct error *error)
{
    target_list targets = {0};
    if (!targets_read(&building->builder, &targets, error))
        return false;
    string_list names = {0};
    VEC_EACH (target, &targets)
        VEC_PUSH(&names, target->name);
    VEC_FREE(&targets);
    return building_list(building, "targets", &names, error);
}

static bool build(struct building *building, const struct arguments *arguments, struct error *error)
{
    struct builder *builder = &building->builder;
    bool lists = arguments_value(arguments, "list");
    if (lists)
        building->output_fd = STDERR_FILENO;
    enum configure_mode mode = CONFIGURE_IF_NEEDED;
    if (arguments_value(arguments, "configure"))
        mode = CONFIGURE_ALWAYS;
    if (!builder_configure(builder, mode, error))
        return false;
    if (builder->status)
        return building_report(building, error);
    if (lists)
        return list_targets(building, error);
    if (!builder_build(builder, &arguments->operands, arguments_value(arguments, "clean"), error))
        return false;
    return building_report(building, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct building building;
    bool ok =
        building_begin(&building, context, arguments, error) && build(&building, arguments, error);
    return building_end(&building, ok);
}

const struct command command_build = {
    .name = "build",
    .summary = "Build the project, in its container if it has one",
    .usage = "[OPTIONS] [TARGET...]",
    .description = "Configures first if that is needed. The exit status is the build's.",
    .examples = (const struct example[]){{"kernkit build gemm_test", "build one target"},
                                         {"kernkit build --format json",
                                          "get the first errors, with file and line"},
                                         {0}},
    .options =
        (const struct command_option *const[]){options, configuration_options, folder_options,
                                               workspace_options, slurm_options, dry_options,
                                               output_options, NULL},
    .operands =
        (const struct command_option[]){{"targets",
                                         .help = "the CMake targets to build (default: all)",
                                         OPTION_SHELL_WORD | OPTION_REPEATS},
                                        {0}},
    .schema = "workspace#build",
    .effect = EFFECT_RUNS,
    .run = run,
};
