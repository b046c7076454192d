#include <unistd.h>

#include "cli/graph_cc.h"
#include "cli/output.h"
#include "cli/provenance.h"
#include "cli/terminal.h"
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/report/drawing.h"
#include "graph_run/report/report.h"
#include "graph_run/report/run.h"

static const struct command_option options[] = {
    {"report", 0, "FILE", .help = "write a report: .html, .json, .dot or .md; may be repeated",
     OPTION_PATH | OPTION_REPEATS | OPTION_WRITES},
    {"no-check", 0, NULL, .help = "run without the checks, at full speed"},
    {"devices", 0, "N", .help = "emulate N devices, with peer access (default 1)", OPTION_NUMBER},
    {"threads", 0, "N",
     .help = "run work on N threads (default: one for each core, and at least 2)",
     OPTION_NUMBER | OPTION_NOT_IN_MCP},
    {0},
};

struct graph_run_job {
    struct context *context;
    struct run_options run;
    struct output output;
    string_list reports;
    struct graph_compiler compiler;
    struct run_outcome outcome;
};

// --- Reports

static bool check_report(const char *path, struct error *error)
{
    if (!STR_IS_ANY(path_extension(str_from(path)), ".html", ".htm", ".json", ".dot", ".gv", ".md",
                    ".txt"))
        return error_set(error, "a report's name must end with .html, .json, .dot, .md or .txt: %s",
                         path);
    return true;
}

static bool write_report(struct context *context, const struct run_outcome *outcome,
                         const char *path, struct error *error)
{
    str extension = path_extension(str_from(path));
    struct output output = {context, FORMAT_TEXT, path};
    if (STR_IS_ANY(extension, ".html", ".htm"))
        output.format = FORMAT_HTML;
    else if (str_is(extension, ".md"))
        output.format = FORMAT_MARKDOWN;
    if (str_is(extension, ".json"))
        return output_json(&output, outcome_json(outcome), error);
    if (STR_IS_ANY(extension, ".dot", ".gv")) {
        struct buffer text = {0};
        drawing_put_dot(outcome, &text);
        return output_text(&output, &text, error);
    }
    struct document document = {0};
    outcome_document(outcome, &document);
    const char *program = outcome->program;
    const string_list inputs = {.items = &program, .count = 1};
    document.provenance = provenance_of_files(
        provenance_command("graph run", &inputs, &document.arena), &inputs, &document.arena);
    return output_document(&output, &document, error);
}

// On standard error, since standard output belongs to the program.
static void show_findings(const struct run_outcome *outcome, int signal, struct arena *arena)
{
    struct document document = {0};
    struct buffer text = {0};
    struct text_style style = terminal_style(STDERR_FILENO);
    outcome_add_findings(outcome, &document);
    render_text(&document, &style, &text);
    file_write_fd(STDERR_FILENO, buffer_str(&text));
    buffer_free(&text);
    document_free(&document);
    // After a crash, "no findings" would mislead.
    if (outcome->was_checked && (!signal || outcome->findings.count))
        terminal_message("%s", outcome_summary(outcome, arena));
}

// --- Running

static bool choose_options(struct graph_run_job *job, const struct arguments *arguments,
                           struct arena *arena, struct error *error)
{
    if (!output_choose_json(&job->output, job->context, arguments, error))
        return false;
    arguments_values(arguments, "report", &job->reports);
    job->run.checks = !arguments_value(arguments, "no-check");
    job->run.wants_nodes = job->reports.count || job->output.format == FORMAT_JSON;
    VEC_EACH (path, &job->reports)
        if (!check_report(*path, error))
            return false;
    return setting_number(arguments_setting(arguments, "devices", arena), 1, HIPRT_MAX_DEVICES,
                          &job->run.device_count, error) &&
           setting_number(arguments_setting(arguments, "threads", arena), 1, HIPRT_MAX_THREADS,
                          &job->run.thread_count, error) &&
           graph_choose_gpu(arguments, &job->run.gpu, error);
}

static bool compile(struct graph_run_job *job, const struct arguments *arguments,
                    struct arena *arena, struct error *error)
{
    struct hipcc_invocation *invocation = &job->compiler.invocation;

    if (!graph_compiler_open(&job->compiler, arguments, arena, error))
        return false;
    if (invocation->goal != GOAL_PROGRAM || invocation->output)
        return error_set(error, "give the sources of a program, without -c or -o; "
                                "use `kernkit graph cc` to build files that you can keep");
    VEC_EACH (source, &invocation->sources)
        if (!file_exists(source->path))
            return error_system(error, "cannot read %s", source->path);
    job->outcome.program = invocation->sources.count ? invocation->sources.items->path : "a.out";
    const char *program =
        hipcc_cached_program(&job->compiler.toolchain, invocation, &job->context->progress, error);
    VEC_PUSH(&job->run.command, program);
    return program != NULL;
}

// Whether the first operand starts a compiler's arguments rather than a command.
static bool is_compiler_argument(const char *arg)
{
    return arg[0] == '-' || arg[0] == '@' || hipcc_invocation_takes_file(arg);
}

static bool choose_program(struct graph_run_job *job, const struct arguments *arguments,
                           struct arena *arena, struct error *error)
{
    const string_list *operands = &arguments->operands;
    if (!operands->count && !arguments->command.count)
        return error_set(error, "give sources or a program, as in: kernkit graph run main.hip");
    if (operands->count && is_compiler_argument(operands->items[0]))
        return compile(job, arguments, arena, error);

    const char *name = operands->count ? operands->items[0] : arguments->command.items[0];
    const char *path = name;
    if (!strchr(name, '/') && file_is_regular(name))
        path = arena_printf(arena, "./%s", name);
    if (hipcc_is_gpu_program(path))
        return error_set(error, "%s was built for a real GPU; build it with `kernkit graph cc`",
                         name);
    job->outcome.program = name;
    if (operands->count) {
        argv_add_all(&job->run.command, operands);
        job->run.command.items[0] = path;
    }
    return true;
}

static bool build_and_run(struct graph_run_job *job, const struct arguments *arguments, int *signal,
                          struct error *error)
{
    if (!choose_program(job, arguments, job->context->arena, error))
        return false;
    argv_add_all(&job->run.command, &arguments->command);
    return run_program(&job->run, &job->outcome, signal, error);
}

// Shows the findings and writes the reports. Returns the exit status.
static int finish(const struct graph_run_job *job, int signal, struct arena *arena,
                  struct error *error)
{
    const struct run_outcome *outcome = &job->outcome;
    if (!outcome->process_count) {
        error_set(error, "%s ran nothing that was built with `kernkit graph cc`", outcome->program);
        return outcome->status ? outcome->status : EXIT_USAGE;
    }
    show_findings(outcome, signal, arena);
    if (signal)
        terminal_message("%s ended with signal %d (%s)", outcome->program, signal,
                         strsignal(signal));
    VEC_EACH (path, &job->reports)
        if (!write_report(job->context, outcome, *path, error))
            return EXIT_USAGE;
    if (job->output.format == FORMAT_JSON &&
        !output_json(&job->output, outcome_json(outcome), error))
        return EXIT_USAGE;
    if (outcome->status)
        return outcome->status;
    if (outcome_count(outcome, SEVERITY_ERROR))
        return EXIT_GATE;
    return EXIT_SUCCESS;
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct graph_run_job job = {.context = context};
    int status = EXIT_USAGE;
    if (choose_options(&job, arguments, context->arena, error)) {
        int saved = job.output.format == FORMAT_JSON ? output_redirect_stdout() : -1;
        int signal = 0;
        bool ran = build_and_run(&job, arguments, &signal, error);
        output_restore_stdout(saved);
        if (ran)
            status = finish(&job, signal, context->arena, error);
    }
    graph_compiler_close(&job.compiler);
    outcome_free(&job.outcome);
    VEC_FREE(&job.run.command);
    VEC_FREE(&job.reports);
    return status;
}

const struct command command_graph_run = {
    .name = "graph run",
    .summary = "Run a HIP or CUDA program on the CPU, and check its graphs",
    .usage = "[OPTIONS] SOURCES... [COMPILER FLAGS] [-- ARGUMENTS...]\n"
             "[OPTIONS] PROGRAM [-- ARGUMENTS...]",
    .description =
        "Needs no GPU. It finds races, stale pointers, out-of-bounds accesses, broken captures and "
        "needless instantiations, and exits with 1 if it finds an error. A PROGRAM is one "
        "that `kernkit graph cc` built, or a command that runs such programs.",
    .examples =
        (const struct example[]){
            {"kernkit graph run main.hip -Iinclude -- 1024", "compile, run and check"},
            {"kernkit graph run --report graphs.html build/test", "draw a program's graphs"},
            {"kernkit graph run -- ctest --test-dir build", "check all of a project's tests"},
            {0},
        },
    .options =
        (const struct command_option *const[]){options, graph_compiler_options, json_options, NULL},
    .takes_command = true,
    .takes_compiler_flags = true,
    .operands =
        (const struct command_option[]){
            {"inputs",
             .help =
                 "sources and compiler flags, with values joined as in -Iinclude; or one program",
             OPTION_PROGRAM | OPTION_FLAGS | OPTION_REPEATS | OPTION_REQUIRED},
            {"arguments", .help = "the arguments of the program",
             OPTION_REPEATS | OPTION_TRAILING | OPTION_RUNS_CODE},
            {0}},
    .schema = "graph-run",
    .effect = EFFECT_RUNS,
    .run = run,
};
