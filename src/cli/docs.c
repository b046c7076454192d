#include <stdio.h>

#include "cli/output.h"
#include "cli/provenance.h"
#include "cli/terminal.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "kernel_docs/diff/diff.h"
#include "kernel_docs/page/docgen.h"

static const struct command_option options[] = {
    {"format", 0, "FORMAT",
     .help = "markdown (default), html or json; json goes to standard output unless -o is given",
     OPTION_WRITES, "markdown|html|json"},
    {"output", 'o', "FILE",
     .help = "write the page to FILE; with several projects, FILE is a folder",
     OPTION_PATH | OPTION_WRITES},
    {"check", 0, NULL,
     .help = "write nothing; exit with 1 if a page is out of date or the project has an error"},
    {"diff", 0, "BEFORE", .help = "list the changes since a folder or a git revision", OPTION_PATH},
    {"source-url", 0, "URL", .help = "DIR's address, for links (default: the git remote)",
     OPTION_WRITES},
    {"force", 0, NULL, .help = "replace a file that kernkit did not write", OPTION_WRITES},
    {"threads", 0, "N", .help = "number of projects to read in parallel (default: one per core)",
     OPTION_NUMBER | OPTION_NOT_IN_MCP},
    {0},
};

static bool read_options(struct docgen_options *chosen, struct context *context,
                         const struct arguments *arguments, struct error *error)
{
    struct output output;
    if (!output_choose(&output, context, arguments, error))
        return false;
    if (!arguments_threads(arguments, &chosen->threads, context->arena, error))
        return false;

    chosen->source_url = arguments_value(arguments, "source-url");
    str url = str_from(text_or(chosen->source_url, "https://"));
    if (!str_starts(url, "https://") && !str_starts(url, "http://"))
        return error_set(error, "--source-url must start with https:// or http://");
    chosen->format = DOCGEN_MARKDOWN;
    if (output.format == FORMAT_JSON)
        chosen->format = DOCGEN_JSON;
    else if (output.format == FORMAT_HTML)
        chosen->format = DOCGEN_HTML;
    chosen->output = output.path;
    // The text goes to stdout with "-o -", and for JSON without -o.
    chosen->returns_text =
        !output.path && (arguments_value(arguments, "output") || output.format == FORMAT_JSON);

    bool check = arguments_value(arguments, "check");
    bool force = arguments_value(arguments, "force");
    if (check && chosen->returns_text && output.format != FORMAT_JSON)
        return error_set(error, "--check compares a file, so it cannot be used with -o -");
    if (check && force)
        return error_set(error, "--check writes nothing, so it cannot be used with --force");
    chosen->mode = PUBLISH_WRITE;
    if (check)
        chosen->mode = PUBLISH_CHECK;
    else if (force)
        chosen->mode = PUBLISH_FORCE;
    return true;
}

// Uses a compiler's format, so that editors and CI can link to the line.
static void print_finding(const struct finding *finding, struct arena *arena)
{
    const char *line =
        arena_printf(arena, "%s:%lld: %s: %s [%s]", finding->file, (long long)finding->line,
                     severity_name(finding->severity), finding->message, rule_names[finding->rule]);
    fprintf(stderr, "%s\n", utf8_printable(arena, str_from(line)));
}

struct docs_counts {
    size_t results[PUBLISH_STALE + 1], findings[SEVERITY_NOTE + 1];
};

static void print_summary(const struct docgen_run *run, const struct docs_counts *counts,
                          struct arena *arena)
{
    const struct docgen_job *last = VEC_LAST(&run->jobs);
    size_t errors = counts->findings[SEVERITY_ERROR];
    size_t warnings = counts->findings[SEVERITY_WARNING];
    const char *findings = "";
    if (errors || warnings)
        findings = arena_printf(arena, "; %s, %s", quantity_of(arena, (int64_t)errors, "error"),
                                quantity_of(arena, (int64_t)warnings, "warning"));
    if (run->has_index) {
        const char *stale = "";
        if (counts->results[PUBLISH_STALE])
            stale = arena_printf(arena, ", %zu out of date", counts->results[PUBLISH_STALE]);
        terminal_message("%s and the index %s: %zu written, %zu up to date%s%s",
                         quantity_of(arena, (int64_t)run->project_count, "project"), last->page,
                         counts->results[PUBLISH_WRITTEN], counts->results[PUBLISH_CURRENT], stale,
                         findings);
    } else if (last->result == PUBLISH_WRITTEN) {
        terminal_message("Wrote %s%s", last->page, findings);
    } else if (last->result == PUBLISH_CURRENT) {
        terminal_message("%s is up to date%s", last->page, findings);
    } else if (last->result == PUBLISH_STALE) {
        terminal_message("%s is out of date%s", last->page, findings);
    }
}

static int report(struct context *context, struct docgen_run *run,
                  const struct docgen_options *chosen, struct error *error)
{
    struct arena *arena = context->arena;
    struct docs_counts counts = {0};
    const char *failure = NULL; // the last one becomes the command's error
    VEC_EACH (job, &run->jobs) {
        counts.results[job->result]++;
        VEC_EACH (finding, &job->findings) {
            counts.findings[finding->severity]++;
            print_finding(finding, arena);
        }
        if (failure && job->failure)
            terminal_message("error: %s", failure);
        failure = text_or(job->failure, failure);
        if (job->result == PUBLISH_WRITTEN && !chosen->returns_text)
            output_record_file(context, job->page);
    }
    if (!chosen->returns_text)
        print_summary(run, &counts, arena);
    if (failure)
        error_set(error, "%s", failure);
    const struct output output = {context,
                                  chosen->format == DOCGEN_JSON ? FORMAT_JSON : FORMAT_TEXT, NULL};
    if (!output_text(&output, &run->text, error) || counts.results[PUBLISH_FAILED])
        return EXIT_USAGE;
    if (chosen->mode == PUBLISH_CHECK && counts.findings[SEVERITY_ERROR])
        return EXIT_GATE;
    return EXIT_SUCCESS;
}

static struct provenance describe_diff(const struct docs_diff *diff, struct arena *arena)
{
    const char *before = diff->before;
    return (struct provenance){
        .project = diff->folder_name,
        .command =
            provenance_command("docs --diff", &(string_list){.items = &before, .count = 1}, arena),
    };
}

static int run_diff(struct context *context, const struct arguments *arguments, const char *folder,
                    struct error *error)
{
    struct output output;
    if (arguments_value(arguments, "force") || arguments_value(arguments, "source-url")) {
        error_set(error,
                  "--diff writes no page, so it cannot be used with --force or --source-url");
        return EXIT_USAGE;
    }
    if (!output_choose(&output, context, arguments, error))
        return EXIT_USAGE;
    struct docs_diff diff;
    bool ok = docs_diff_run(&diff, folder, arguments_value(arguments, "diff"), error);
    if (ok && output.format == FORMAT_JSON) {
        ok = output_json(&output, docs_diff_json(&diff), error);
    } else if (ok) {
        struct document document = {0};
        docs_diff_document(&diff, &document);
        document.provenance = describe_diff(&diff, &document.arena);
        ok = output_document(&output, &document, error);
    }
    bool fails = diff.findings.count && arguments_value(arguments, "check");
    arena_free(&diff.arena);
    if (!ok)
        return EXIT_USAGE;
    return fails ? EXIT_GATE : EXIT_SUCCESS;
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    if (arguments->operands.count > 1) {
        error_set(error, "expected one folder: a project, or a folder of projects");
        return EXIT_USAGE;
    }
    const char *folder = NULL;
    if (arguments->operands.count)
        folder = arguments->operands.items[0];
    if (arguments_value(arguments, "diff"))
        return run_diff(context, arguments, folder, error);
    struct docgen_options chosen = {0};
    if (!read_options(&chosen, context, arguments, error))
        return EXIT_USAGE;
    struct docgen_run result;
    int status = EXIT_USAGE;
    if (docgen_run(&result, folder, &chosen, error))
        status = report(context, &result, &chosen, error);
    docgen_free(&result);
    return status;
}

const struct command command_docs = {
    .name = "docs",
    .summary = "Write and check the reference page of a PyTorch extension",
    .usage = "[OPTIONS] [DIR]",
    .description = "Reads the ops and the Python package, and writes docs/NAME.md. It runs none of "
                   "the project's code. A folder of kernel-builder projects gets a page for each, "
                   "and an index.",
    .examples =
        (const struct example[]){
            {"kernkit docs", "write docs/NAME.md for the current project"},
            {"kernkit docs --check", "in CI, fail on an old page or an error"},
            {"kernkit docs --diff main --check", "fail if callers break with no new version"},
            {"kernkit docs -o README.md", "update the part between kernkit's markers"},
            {"kernkit docs kernels/ --format html -o site",
             "write each project's page and an index"},
            {0},
        },
    .options = (const struct command_option *const[]){options, NULL},
    .operands =
        (const struct command_option[]){
            {"dir", .help = "a project, or a folder of projects (default: the current one)",
             OPTION_FOLDER},
            {0}},
    .schema = "docs",
    .effect = EFFECT_READS,
    .write_summary = "Write the reference page of a PyTorch extension, by default docs/NAME.md",
    .run = run,
};
