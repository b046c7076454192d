// exec and shell.
#include <signal.h>
#include <unistd.h>

#include "cli/workspace.h"
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "workspace/container/recipe.h"

enum {
    KEPT_OUTPUT_BYTES = 1 << 20
};

static const struct command_option options[] = {
    {"workdir", 'w', "DIR", .help = "run there (default: the folder that you are in)",
     OPTION_FOLDER},
    {0},
};

static const char *choose_directory(const struct workspace *workspace,
                                    const struct arguments *arguments)
{
    const char *base = ".";
    if (workspace->settings.defaults.execs_at_root)
        base = text_or(recipe_alias(workspace), workspace->project.root);
    const char *wanted = text_or(arguments_value(arguments, "workdir"), ".");
    return path_absolute(workspace->arena, path_join(workspace->arena, base, wanted));
}

struct transcript {
    struct buffer end;
    size_t length; // of all of it
};

static str transcript_end(const struct transcript *transcript)
{
    str text = buffer_str(&transcript->end);
    return str_drop(text, text.length - MIN(text.length, (size_t)KEPT_OUTPUT_BYTES));
}

static void transcribe(void *context, str bytes)
{
    struct transcript *transcript = context;
    file_write_fd(STDERR_FILENO, bytes);
    buffer_append(&transcript->end, bytes);
    transcript->length += bytes.length;
    if (transcript->end.length > (size_t)2 * KEPT_OUTPUT_BYTES)
        buffer_drop(&transcript->end, transcript->end.length - KEPT_OUTPUT_BYTES);
}

static json_t *transcript_json(const struct transcript *transcript, int status)
{
    str text = transcript_end(transcript);
    return json_pack("{si si so sI}", "schema", 1, "status", status, "output", json_text(text),
                     "omitted_bytes", (json_int_t)(transcript->length - text.length));
}

// A shell stops a loop only for a command that has died of Ctrl-C, whatever its status.
static int execute(struct workspace *workspace, const struct arguments *arguments,
                   const string_list *command, const struct output *output, struct error *error)
{
    bool is_json = output->format == FORMAT_JSON;
    struct transcript transcript = {0};
    struct process_options process = {.command = command,
                                      .output_to_errors = is_json,
                                      .on_errors = is_json ? transcribe : NULL,
                                      .context = &transcript};
    struct process_result result;
    bool ok =
        workspace_run(workspace, choose_directory(workspace, arguments), &process, &result, error);
    int status = workspace_status(&result);
    if (ok && is_json && !workspace_is_dry_run(workspace))
        ok = output_json(output, transcript_json(&transcript, status), error);
    buffer_free(&transcript.end);
    if (result.interrupted == SIGINT && status == 128 + SIGINT)
        process_die_by_signal(SIGINT);
    return ok || status ? status : EXIT_USAGE;
}

static int run_exec(struct context *context, const struct arguments *arguments, struct error *error)
{
    if (!arguments->command.count) {
        error_set(error, "name a command: kernkit exec COMMAND [ARGUMENTS...]");
        return EXIT_USAGE;
    }
    struct workspace workspace = {0};
    struct output output;
    bool ok = output_choose_json(&output, context, arguments, error) &&
              workspace_begin(&workspace, NULL, context, arguments, error);
    return workspace_end(&workspace, &output,
                         ok ? execute(&workspace, arguments, &arguments->command, &output, error)
                            : EXIT_USAGE);
}

const struct command command_exec = {
    .name = "exec",
    .summary = "Run a command in the project's toolchain",
    .usage = "[OPTIONS] COMMAND [ARGUMENTS...]",
    .description = "It behaves like the command itself: the same folder, input, output, terminal "
                   "and exit status. kernkit's own options end at the command's name.",
    .examples =
        (const struct example[]){
            {"kernkit exec python train.py --steps 10", "in the container, with live output"},
            {"kernkit exec -e HIP_VISIBLE_DEVICES=1 build/bin/gemm", "with a variable"},
            {0},
        },
    .options = (const struct command_option *const[]){options, workspace_options, dry_options,
                                                      json_options, NULL},
    .takes_command = true,
    .takes_bare_command = true,
    .operands =
        (const struct command_option[]){
            {"command", .help = "the program and its arguments, word by word; no shell reads them",
             OPTION_REPEATS | OPTION_REQUIRED | OPTION_LAST | OPTION_TRUSTED},
            {0}},
    .schema = "workspace#exec",
    .effect = EFFECT_ANYTHING,
    .run = run_exec,
};

static int run_shell(struct context *context, const struct arguments *arguments,
                     struct error *error)
{
    struct workspace workspace = {0};
    string_list command = {0};
    int status = EXIT_USAGE;
    struct output output;
    if (output_choose_json(&output, context, arguments, error) &&
        arguments_expect_none(arguments, error) &&
        workspace_begin(&workspace, NULL, context, arguments, error)) {
        const char *own = getenv("SHELL");
        if (workspace_is_native(&workspace))
            ARGV_ADD(&command, own && *own ? own : "sh");
        else
            ARGV_ADD(&command, "sh", "-c", "command -v bash >/dev/null && exec bash || exec sh");
        status = execute(&workspace, arguments, &command, &output, error);
    }
    VEC_FREE(&command);
    return workspace_end(&workspace, &output, status);
}

const struct command command_shell = {
    .name = "shell",
    .summary = "Open a shell in the project's toolchain",
    .usage = "[OPTIONS]",
    .description = "In a container it is bash, or else sh. On this machine it is your own shell.",
    .examples = (const struct example[]){{"kernkit shell", "in the folder that you are in"}, {0}},
    .options = (const struct command_option *const[]){options, workspace_options, dry_options,
                                                      json_options, NULL},
    .schema = "workspace#shell",
    .effect = EFFECT_PERSONAL,
    .run = run_shell,
};
