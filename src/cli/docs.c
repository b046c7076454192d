#include <stdio.h>

#include "cli/output.h"
#include "cli/terminal.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "kernel_docs/page/docgen.h"

static const struct command_option options[] = {
    {"format", 0, "FORMAT",
     .help = "markdown (the default), html, or json, which goes to standard output", OPTION_WRITES,
     "markdown|html|json"},
    {"output", 'o', "FILE", .help = "write there instead; for many projects, a folder",
     OPTION_PATH | OPTION_WRITES},
    {"check", 0, NULL,
     .help = "write nothing; exit with 1 if a page is stale or there is an error"},
    {"force", 0, NULL, .help = "replace a file that kernkit did not write", OPTION_WRITES},
    {"threads", 0, "N", .help = "projects to do at once (default: one for each core)",
     OPTION_NUMBER | OPTION_PERSONAL},
    {0},
};

static bool choose(struct docgen_options *chosen, struct context *context,
                   const struct arguments *arguments, struct error *error)
{
    struct output output;
    bool checks = arguments_value(arguments, "check"), forces = arguments_value(arguments, "force");
    if (arguments->operands.count > 1)
        return error_set(error, "name one folder: a project, or one that holds many");
    if (!output_choose(&output, context, arguments, error) ||
        !arguments_threads(arguments, &chosen->threads, context->arena, error))
        return false;
    chosen->format = output.format == FORMAT_JSON   ? DOCGEN_JSON
                     : output.format == FORMAT_HTML ? DOCGEN_HTML
                                                    : DOCGEN_MARKDOWN;
    chosen->output = output.path;
    chosen->keeps_text =
        !output.path && (arguments_value(arguments, "output") || output.format == FORMAT_JSON);
    chosen->mode = checks ? PUBLISH_CHECK : forces ? PUBLISH_FORCE : PUBLISH_WRITE;
    if (checks && chosen->keeps_text && output.format != FORMAT_JSON)
        return error_set(error, "--check compares a file, so it cannot go with -o -");
    return !(checks && forces) ||
           error_set(error, "--check writes nothing, so it cannot go with --force");
}

// As a compiler does, so that editors and CI can take the reader to the line.
static void print_finding(const struct finding *finding, struct arena *arena)
{
    const char *line =
        arena_printf(arena, "%s:%lld: %s: %s [%s]", finding->file, (long long)finding->line,
                     severity_name(finding->severity), finding->message, rule_names[finding->rule]);
    fprintf(stderr, "%s\n", utf8_printable(arena, str_from(line)));
}

struct tally {
    size_t results[PUBLISH_STALE + 1], findings[SEVERITY_NOTE + 1];
};

static void print_summary(const struct docgen_run *run, const struct tally *tally,
                          struct arena *arena)
{
    const struct docgen_job *last = VEC_LAST(&run->jobs);
    size_t errors = tally->findings[SEVERITY_ERROR], warnings = tally->findings[SEVERITY_WARNING];
    const char *counts =
        errors || warnings
            ? arena_printf(arena, "; %s, %s", quantity_of(arena, (int64_t)errors, "error"),
                           quantity_of(arena, (int64_t)warnings, "warning"))
            : "";
    if (run->has_index)
        terminal_say("%s, and the index %s: %zu written, %zu up to date%s%s",
                     quantity_of(arena, (int64_t)run->project_count, "project"), last->page,
                     tally->results[PUBLISH_WRITTEN], tally->results[PUBLISH_CURRENT],
                     tally->results[PUBLISH_STALE]
                         ? arena_printf(arena, ", %zu stale", tally->results[PUBLISH_STALE])
                         : "",
                     counts);
    else if (last->result == PUBLISH_WRITTEN)
        terminal_say("Wrote %s%s", last->page, counts);
    else if (last->result != PUBLISH_FAILED)
        terminal_say("%s is %s%s", last->page,
                     last->result == PUBLISH_CURRENT ? "up to date" : "stale", counts);
}

static int report(struct context *context, struct docgen_run *run,
                  const struct docgen_options *chosen, struct error *error)
{
    struct arena *arena = context->arena;
    struct tally tally = {0};
    const char *failure = NULL; // the last is the command's error
    VEC_EACH (job, &run->jobs) {
        tally.results[job->result]++;
        VEC_EACH (finding, &job->findings) {
            tally.findings[finding->severity]++;
            print_finding(finding, arena);
        }
        if (failure && job->failure)
            terminal_say("error: %s", failure);
        failure = job->failure ? job->failure : failure;
        if (job->result == PUBLISH_WRITTEN && !chosen->keeps_text)
            output_record_file(context, job->page);
    }
    if (!chosen->keeps_text)
        print_summary(run, &tally, arena);
    if (failure)
        error_set(error, "%s", failure);
    const struct output output = {context,
                                  chosen->format == DOCGEN_JSON ? FORMAT_JSON : FORMAT_TEXT, NULL};
    if (!output_text(&output, &run->text, error) || tally.results[PUBLISH_FAILED])
        return EXIT_USAGE;
    return chosen->mode == PUBLISH_CHECK && tally.findings[SEVERITY_ERROR] ? EXIT_GATE
                                                                           : EXIT_SUCCESS;
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct docgen_options chosen = {0};
    if (!choose(&chosen, context, arguments, error))
        return EXIT_USAGE;
    struct docgen_run result;
    bool ok = docgen_run(&result, arguments->operands.count ? arguments->operands.items[0] : NULL,
                         &chosen, error);
    int status = ok ? report(context, &result, &chosen, error) : EXIT_USAGE;
    docgen_free(&result);
    return status;
}

const struct command command_docs = {
    .name = "docs",
    .summary = "Write the reference of a kernel-builder project, and check it",
    .usage = "[OPTIONS] [DIR]",
    .description = "Reads build.toml, the sources that it lists and the Python package, and writes "
                   "docs/NAME.md. It builds nothing and runs none of the project's code. Mistakes "
                   "that it finds are printed as a compiler would. A folder of many projects gets "
                   "a page for each, and an index.",
    .examples =
        (const struct example[]){
            {"kernkit docs", "write docs/NAME.md for the project here"},
            {"kernkit docs --check", "a gate for CI: is it current, and free of errors?"},
            {"kernkit docs -o -", "print the page instead"},
            {"kernkit docs -o README.md", "fill the part between kernkit's markers"},
            {"kernkit docs kernels/ --format html -o site",
             "a page for each project, and an index"},
            {0},
        },
    .options = (const struct command_option *const[]){options, NULL},
    .operands =
        (const struct command_option[]){
            {"dir", .help = "a project, or a folder that holds many (default: the one here)",
             OPTION_FOLDER},
            {0}},
    .schema = "docs",
    .effect = EFFECT_READS,
    .writing = "Write the reference page of a kernel-builder project, by default docs/NAME.md",
    .run = run,
};
