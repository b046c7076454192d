#include "build_time/whatif/whatif.h"

#include "cli/analysis.h"
#include "common/base/quantity.h"

static const struct command_option options[] = {
    {"jobs", 'j', "N", .help = "run N commands at once", OPTION_NUMBER},
    {"cores", 0, "N",
     .help = "on N cores (default: those that ran the build, or else one for each job)",
     OPTION_NUMBER},
    {"logged-cores", 0, "N",
     .help = "the cores that ran the build, which ninja's log does not record", OPTION_NUMBER},
    {"memory", 0, "SIZE", .help = "with no more jobs than are safe in SIZE, such as 64G"},
    {"drop-arch", 0, "ARCH", .help = "without that device architecture; may be repeated",
     OPTION_REPEATS},
    {"clean", 0, NULL,
     .help = "build everything in ninja's log, and not only what its last run did"},
    {0},
};

static bool choose(struct whatif_options *question, const struct arguments *arguments,
                   struct arena *arena, struct error *error)
{
    string_list lists = {0};
    arguments_values(arguments, "drop-arch", &lists);
    VEC_EACH (list, &lists)
        for (str rest = str_from(*list); rest.length;)
            VEC_PUSH(&question->dropped_archs, arena_copy(arena, str_trim(str_next(&rest, ','))));
    VEC_FREE(&lists);
    question->clean = arguments_value(arguments, "clean");
    const char *memory = arguments_value(arguments, "memory");
    if (memory && !quantity_read_bytes(str_from(memory), &question->memory_bytes))
        return error_set(
            error, "--memory must be a size with its unit, such as 64G or 512M, not '%s'", memory);
    return setting_number((struct setting){arguments_value(arguments, "jobs"), "--jobs"}, 1,
                          MAX_JOBS, &question->jobs, error) &&
           setting_number((struct setting){arguments_value(arguments, "cores"), "--cores"}, 1,
                          MAX_JOBS, &question->cores, error);
}

static bool answer(const struct analysis *analysis, const struct whatif *whatif,
                   struct error *error)
{
    if (analysis->output.format == FORMAT_JSON)
        return output_json(&analysis->output, whatif_json(whatif), error);
    struct document document = {0};
    whatif_document(whatif, &document);
    return output_document(&analysis->output, &document, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct analysis analysis = {0};
    struct whatif_options question = {0};
    struct whatif whatif = {0};
    bool ok = choose(&question, arguments, context->arena, error) &&
              analysis_choose(&analysis, context, arguments, error);
    struct setting logged = {arguments_value(arguments, "logged-cores"), "--logged-cores"};
    ok = ok && setting_number(logged, 1, MAX_JOBS, &analysis.import.cores, error);
    analysis.import.snapshots.skips_templates = true;
    const struct profile *profile = ok ? analysis_read(&analysis, arguments, 0, error) : NULL;
    ok = profile && whatif_run(&whatif, profile, &question, error) &&
         answer(&analysis, &whatif, error);
    whatif_free(&whatif);
    analysis_free(&analysis);
    VEC_FREE(&question.dropped_archs);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_whatif = {
    .name = "whatif",
    .summary = "Predict the wall time with other jobs, memory or architectures",
    .usage = "[OPTIONS] [PATH...]",
    .description = "Replays a build in a simulation that starts commands in the order that its own "
                   "ninja does. PATH is a build folder with ninja's log, a profile or a snapshot; "
                   "by default, the project's last profile.",
    .examples =
        (const struct example[]){
            {"kernkit whatif build --jobs 32", "more jobs"},
            {"kernkit whatif -j 64 --cores 64 --memory 128G", "another machine"},
            {"kernkit whatif --drop-arch gfx908", "one architecture less"},
            {0},
        },
    .options =
        (const struct command_option *const[]){options, output_options, reading_options, NULL},
    .operands =
        (const struct command_option[]){
            {"paths", .help = "build folders, traces or snapshots (default: the last profile)",
             OPTION_PATH | OPTION_REPEATS},
            {0}},
    .schema = "whatif",
    .effect = EFFECT_READS,
    .keeps_input = true,
    .run = run,
};
