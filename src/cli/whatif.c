// `kernkit whatif`: predicts the wall time with other jobs, cores, memory, architectures, kernels
// or headers.
#include "build_time/whatif/whatif.h"

#include "cli/analysis.h"
#include "cli/launched.h"
#include "cli/provenance.h"
#include "common/base/quantity.h"

static const struct command_option options[] = {
    {"jobs", 'j', "N", .help = "run N commands at once", OPTION_NUMBER},
    {"cores", 0, "N",
     .help = "simulate N cores (default: as in the measured build, or else one for each job)",
     OPTION_NUMBER},
    {"logged-cores", 0, "N",
     .help = "the number of cores that ran the build, for a log from another machine",
     OPTION_NUMBER},
    {"memory", 0, "SIZE", .help = "limit the jobs to what fits in SIZE of memory, such as 64G"},
    {"drop-arch", 0, "ARCH", .help = "leave out a device architecture; may be repeated",
     OPTION_REPEATS},
    {"drop", 0, "KERNELS",
     .help =
         "leave out a kernel FAMILY, or its instances with FAMILY:PARAMETER=VALUE; may be repeated",
     OPTION_REPEATS},
    {"drop-header", 0, "NAME",
     .help = "leave out a header, and those that only it includes; may be repeated",
     OPTION_REPEATS},
    {"clean", 0, NULL, .help = "simulate a clean build, not only the steps of ninja's last run"},
    {0},
};

// --drop-arch may be repeated, and each value may be a list with commas. The list lives in the
// arena.
static string_list parse_archs(const struct arguments *arguments, struct arena *arena)
{
    string_list values = {0}, archs = {0};
    arguments_values(arguments, "drop-arch", &values);
    VEC_EACH (value, &values) {
        str rest = str_from(*value);
        while (rest.length) {
            str arch = str_trim(str_next(&rest, ','));
            ARENA_PUSH(arena, &archs, arena_copy(arena, arch));
        }
    }
    VEC_FREE(&values);
    return archs;
}

// The list lives in the arena.
static string_list all_values(const struct arguments *arguments, const char *option,
                              struct arena *arena)
{
    string_list values = {0}, kept = {0};
    arguments_values(arguments, option, &values);
    VEC_EACH (value, &values)
        ARENA_PUSH(arena, &kept, *value);
    VEC_FREE(&values);
    return kept;
}

static bool parse_options(struct whatif_options *chosen, const struct arguments *arguments,
                          struct arena *arena, struct error *error)
{
    *chosen = (struct whatif_options){
        .dropped_archs = parse_archs(arguments, arena),
        .dropped_kernels = all_values(arguments, "drop", arena),
        .dropped_headers = all_values(arguments, "drop-header", arena),
        .clean = arguments_value(arguments, "clean") != NULL,
    };
    const char *memory = arguments_value(arguments, "memory");
    if (memory && !quantity_read_bytes(str_from(memory), &chosen->memory_bytes))
        return error_set(
            error, "--memory must be a size with its unit, such as 64G or 512M, not '%s'", memory);
    struct setting jobs = {arguments_value(arguments, "jobs"), "--jobs"};
    if (!setting_number(jobs, 1, MAX_JOBS, &chosen->jobs, error))
        return false;
    struct setting cores = {arguments_value(arguments, "cores"), "--cores"};
    return setting_number(cores, 1, MAX_JOBS, &chosen->cores, error);
}

// The command with the options that make the scenario.
static const char *describe_command(const struct arguments *arguments, struct arena *arena)
{
    string_list scenario = {0};
    for (const struct command_option *option = options; option->name; option++) {
        VEC_EACH (given, &arguments->options) {
            if (given->option != option)
                continue;
            ARENA_PUSH(arena, &scenario, arena_printf(arena, "--%s", option->name));
            if (*given->value)
                ARENA_PUSH(arena, &scenario, given->value);
        }
    }
    return provenance_command(arguments->command_name, &scenario, arena);
}

static bool write_report(const struct analysis *analysis, const struct whatif *whatif,
                         struct error *error)
{
    if (analysis->output.format == FORMAT_JSON)
        return output_json(&analysis->output, whatif_json(whatif), error);
    struct document document = {0};
    whatif_document(whatif, &document);
    return analysis_write_document(analysis, whatif->profile, &document, error);
}

static bool predict(const struct analysis *analysis, const struct profile *profile,
                    const struct whatif_options *chosen, struct error *error)
{
    struct whatif whatif;
    bool ok = whatif_run(&whatif, profile, chosen, error);
    if (ok)
        ok = write_report(analysis, &whatif, error);
    whatif_free(&whatif);
    return ok;
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct whatif_options chosen;
    if (!parse_options(&chosen, arguments, context->arena, error))
        return EXIT_USAGE;
    struct analysis analysis;
    if (!analysis_choose(&analysis, context, arguments, error))
        return EXIT_USAGE;
    analysis.command = describe_command(arguments, context->arena);
    struct setting logged = {arguments_value(arguments, "logged-cores"), "--logged-cores"};
    if (!setting_number(logged, 1, MAX_JOBS, &analysis.import.cores, error))
        return EXIT_USAGE;
    if (!launched_read(context, arguments, &chosen.launched, error))
        return EXIT_USAGE;
    analysis.import.snapshots.skips_templates = !whatif_drops_kernels(&chosen);

    const struct profile *profile = analysis_read(&analysis, arguments, 0, error);
    bool ok = profile && predict(&analysis, profile, &chosen, error);
    analysis_free(&analysis);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_whatif = {
    .name = "whatif",
    .summary = "Predict the wall time with other jobs, memory, architectures or kernels",
    .usage = "[OPTIONS] [PATH...]",
    .description = "Simulates the build, starting its commands in the order that its build tool "
                   "would. PATH is a build folder with ninja's log, a profile or a snapshot; by "
                   "default, the project's last profile.",
    .examples =
        (const struct example[]){
            {"kernkit whatif build --jobs 32", "more jobs"},
            {"kernkit whatif -j 64 --cores 64 --memory 128G", "another machine"},
            {"kernkit whatif --drop-arch gfx908", "without one architecture"},
            {"kernkit whatif --drop 'attention:HEAD_DIM=256'",
             "without some instances of a kernel"},
            {"kernkit whatif --launched trace.json.gz", "without the kernels that never ran"},
            {"kernkit whatif --drop-header torch/all.h", "without one header"},
            {0},
        },
    .options = (const struct command_option *const[]){options, launched_options, output_options,
                                                      reading_options, NULL},
    .operands =
        (const struct command_option[]){
            {"paths", .help = "build folders, traces or snapshots (default: the last profile)",
             OPTION_PATH | OPTION_REPEATS},
            {0}},
    .schema = "whatif",
    .effect = EFFECT_READS,
    .uses_profile_cache = true,
    .run = run,
};
