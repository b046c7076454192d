#include "base/words.h"
#include "cli/workspace.h"

static const struct option options[] = {
    {"workdir", 'w', "DIR", "run there (default: the folder that you are in)"},
    {0},
};

static int run_exec(const struct arguments *arguments, struct arena *arena, struct error *error)
{
    if (!arguments->command.count) {
        error_set(error, "name a command: kernkit exec COMMAND [ARGUMENTS...]");
        return EXIT_USAGE;
    }
    struct workspace workspace;
    bool ok = workspace_begin(&workspace, NULL, arguments, arena, error);
    return workspace_end(&workspace,
                         ok ? workspace_exec(&workspace, arguments, &arguments->command, error)
                            : EXIT_USAGE);
}

const struct command command_exec = {
    .name = "exec",
    .summary = "Run a command in the project's toolchain",
    .usage = "[OPTIONS] COMMAND [ARGUMENTS...]",
    .description = "It behaves like the command itself: the same folder, input, output, terminal "
                   "and exit status.\n"
                   "kernkit's own options end at the command's name.",
    .examples =
        (const struct example[]){
            {"kernkit exec python train.py --steps 10", "in the container, with live output"},
            {"kernkit exec -e HIP_VISIBLE_DEVICES=1 build/bin/gemm", "with a variable"},
            {0},
        },
    .options = (const struct option *const[]){options, workspace_options, dry_options, NULL},
    .takes_command = true,
    .takes_bare_command = true,
    .run = run_exec,
};

static int run_shell(const struct arguments *arguments, struct arena *arena, struct error *error)
{
    struct workspace workspace = {0};
    string_list command = {0};
    int status = EXIT_USAGE;
    if (arguments_expect_none(arguments, error) &&
        workspace_begin(&workspace, NULL, arguments, arena, error)) {
        const char *own = getenv("SHELL");
        if (workspace_is_native(&workspace))
            WORDS_ADD(&command, own && *own ? own : "sh");
        else
            WORDS_ADD(&command, "sh", "-c", "command -v bash >/dev/null && exec bash || exec sh");
        status = workspace_exec(&workspace, arguments, &command, error);
    }
    VEC_FREE(&command);
    return workspace_end(&workspace, status);
}

const struct command command_shell = {
    .name = "shell",
    .summary = "Open a shell in the project's toolchain",
    .usage = "[OPTIONS]",
    .description = "In a container it is bash, or else sh. On this machine it is your own shell.",
    .examples = (const struct example[]){{"kernkit shell", "in the folder that you are in"}, {0}},
    .options = (const struct option *const[]){options, workspace_options, dry_options, NULL},
    .run = run_shell,
};
