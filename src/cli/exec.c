// kernkit exec and shell
#include <signal.h>
#include <unistd.h>

#include "cli/slurm.h"
#include "cli/workspace.h"
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "workspace/container/spec.h"

enum {
    MAX_KEPT_OUTPUT = 1 << 20
};

static const struct command_option options[] = {
    {"workdir", 'w', "DIR", .help = "run in this folder (default: the current one)", OPTION_FOLDER},
    {0},
};

static const char *choose_directory(const struct workspace *workspace,
                                    const struct arguments *arguments)
{
    const char *base = ".";
    if (workspace->settings.defaults.execs_at_root)
        base = text_or(spec_alias(workspace), workspace->project.root);
    const char *wanted = text_or(arguments_value(arguments, "workdir"), ".");
    return path_absolute(workspace->arena, path_join(workspace->arena, base, wanted));
}

// For --format json
struct captured_output {
    struct buffer tail;
    size_t length; // of the whole output
};

static str kept_text(const struct captured_output *captured)
{
    str text = buffer_str(&captured->tail);
    return str_drop(text, text.length - MIN(text.length, (size_t)MAX_KEPT_OUTPUT));
}

static void capture_output(void *context, str bytes)
{
    struct captured_output *captured = context;
    file_write_fd(STDERR_FILENO, bytes);
    buffer_append(&captured->tail, bytes);
    captured->length += bytes.length;
    if (captured->tail.length > (size_t)2 * MAX_KEPT_OUTPUT)
        buffer_drop(&captured->tail, captured->tail.length - MAX_KEPT_OUTPUT);
}

static json_t *result_json(const struct captured_output *captured, int status)
{
    str text = kept_text(captured);
    return json_pack("{si si so sI}", "schema", 1, "status", status, "output", json_text(text),
                     "omitted_bytes", (json_int_t)(captured->length - text.length));
}

static int execute(struct workspace *workspace, const struct arguments *arguments,
                   const string_list *command, const struct output *output, struct error *error)
{
    bool is_json = output->format == FORMAT_JSON;
    struct captured_output captured = {0};
    struct process_options process = {.command = command};
    if (is_json) {
        process.output_to_errors = true;
        process.on_errors = capture_output;
        process.context = &captured;
    }
    struct process_result result;
    bool ok =
        workspace_run(workspace, choose_directory(workspace, arguments), &process, &result, error);
    int status = workspace_status(&result);
    if (ok && is_json && !workspace_is_dry_run(workspace))
        ok = output_json(output, result_json(&captured, status), error);
    buffer_free(&captured.tail);
    // A shell leaves a loop only if the command died of SIGINT. An exit status of 130 is not
    // enough.
    if (result.interrupted == SIGINT && status == 128 + SIGINT)
        process_die_by_signal(SIGINT);
    if (!ok && !status)
        return EXIT_USAGE;
    return status;
}

static int run_exec(struct context *context, const struct arguments *arguments, struct error *error)
{
    if (!arguments->command.count) {
        error_set(error, "name a command: kernkit exec COMMAND [ARGUMENTS...]");
        return EXIT_USAGE;
    }
    struct output output;
    if (!output_choose_json(&output, context, arguments, error))
        return EXIT_USAGE;
    struct workspace workspace;
    int status = EXIT_USAGE;
    if (workspace_begin(&workspace, NULL, context, arguments, error))
        status = execute(&workspace, arguments, &arguments->command, &output, error);
    return workspace_end(&workspace, &output, status);
}

const struct command command_exec = {
    .name = "exec",
    .summary = "Run a command, in the project's container if it has one",
    .usage = "[OPTIONS] COMMAND [ARGUMENTS...]",
    .description = "It behaves like the command itself: the same folder, input, output, terminal "
                   "and exit status. kernkit's own options end at the command's name.",
    .examples =
        (const struct example[]){
            {"kernkit exec python train.py --steps 10", "run with live output"},
            {"kernkit exec -e HIP_VISIBLE_DEVICES=1 build/bin/gemm", "set a variable"},
            {0},
        },
    .options = (const struct command_option *const[]){options, workspace_options, slurm_options,
                                                      dry_options, json_options, NULL},
    .takes_command = true,
    .takes_bare_command = true,
    .operands =
        (const struct command_option[]){
            {"command",
             .help = "the program and its arguments, which are not passed through a shell",
             OPTION_REPEATS | OPTION_REQUIRED | OPTION_TRAILING | OPTION_RUNS_CODE},
            {0}},
    .schema = "workspace#exec",
    .effect = EFFECT_ANYTHING,
    .run = run_exec,
};

static void add_shell_command(const struct workspace *workspace, string_list *command)
{
    const char *own_shell = getenv("SHELL");
    if (!workspace_is_native(workspace))
        ARGV_ADD(command, "sh", "-c", "command -v bash >/dev/null && exec bash || exec sh");
    else if (own_shell && *own_shell)
        ARGV_ADD(command, own_shell);
    else
        ARGV_ADD(command, "sh");
}

static int run_shell(struct context *context, const struct arguments *arguments,
                     struct error *error)
{
    struct output output;
    if (!output_choose_json(&output, context, arguments, error) ||
        !arguments_expect_none(arguments, error))
        return EXIT_USAGE;
    struct workspace workspace;
    int status = EXIT_USAGE;
    if (workspace_begin(&workspace, NULL, context, arguments, error)) {
        string_list command = {0};
        add_shell_command(&workspace, &command);
        status = execute(&workspace, arguments, &command, &output, error);
        VEC_FREE(&command);
    }
    return workspace_end(&workspace, &output, status);
}

const struct command command_shell = {
    .name = "shell",
    .summary = "Open a shell, in the project's container if it has one",
    .usage = "[OPTIONS]",
    .description = "In a container it is bash, or else sh. On this machine it is your own shell.",
    .examples = (const struct example[]){{"kernkit shell", "start in the current folder"}, {0}},
    .options = (const struct command_option *const[]){options, workspace_options, slurm_options,
                                                      dry_options, json_options, NULL},
    .schema = "workspace#shell",
    .effect = EFFECT_NOT_A_TOOL,
    .run = run_shell,
};
