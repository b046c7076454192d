#include <unistd.h>

#include "cli/analysis.h"

static const struct command_option options[] = {
    {"output", 'o', "FILE", .help = "the snapshot to write; it may be one of those that are read",
     OPTION_PATH | OPTION_REQUIRED},
    {"save", 0, "FILE", .help = "the same", OPTION_PATH | OPTION_PERSONAL},
    {0},
};

static bool check(const struct arguments *arguments, const char *path, struct error *error)
{
    if (!path || !arguments->operands.count)
        return error_set(error,
                         "name the snapshots and the result: kernkit merge SNAPSHOT... -o FILE");
    VEC_EACH (operand, &arguments->operands)
        if (access(*operand, R_OK) == 0 && !snapshot_recognizes(*operand))
            return error_set(
                error,
                "%s is not a snapshot; `kernkit analyze --save FILE` makes one, and takes "
                "traces and snapshots together",
                *operand);
    return output_try(path, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    const char *path = arguments_value(arguments, "output");
    path = path ? path : arguments_value(arguments, "save");
    const struct analyze_options reading = {.reading.threads = 1, .is_for_saving = true};
    struct output output;
    struct profile *profile =
        output_choose_json(&output, context, arguments, error) && check(arguments, path, error)
            ? analyze_paths(&arguments->operands, &reading, error)
            : NULL;
    bool ok =
        profile && analysis_save(context, profile, path, error) &&
        (output.format != FORMAT_JSON || output_json(&output, output_files_json(context), error));
    profile_free(profile);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_merge = {
    .name = "merge",
    .summary = "Join the snapshots of a build that was sharded over machines",
    .usage = "SNAPSHOT... -o FILE",
    .description = "The result is the same as a snapshot of all their traces, analysed at once.",
    .examples =
        (const struct example[]){
            {"kernkit merge shard-*.db -o build.db", "one snapshot of the whole build"},
            {0},
        },
    .options = (const struct command_option *const[]){options, json_options, NULL},
    .operands = (const struct command_option[]){{"snapshots", .help = "the files to join",
                                                 OPTION_PATH | OPTION_REPEATS | OPTION_REQUIRED},
                                                {0}},
    .schema = "written",
    .effect = EFFECT_REMOVES,
    .run = run,
};
