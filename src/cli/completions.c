#include "cli/output.h"
#include "cli/program.h"
#include "common/options/pages.h"

static const struct shell {
    const char *name;
    void (*write)(const struct program *program, struct buffer *out);
} shells[] = {{"bash", completions_bash}, {"zsh", completions_zsh}, {"fish", completions_fish}};

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    const struct shell *shell = NULL;
    for (size_t i = 0; i < COUNT_OF(shells) && arguments->operands.count == 1; i++)
        shell = strcmp(arguments->operands.items[0], shells[i].name) == 0 ? &shells[i] : shell;
    struct output output;
    if (!shell)
        error_set(error, "name one shell: kernkit completions bash, zsh or fish");
    if (!shell || !output_choose_json(&output, context, arguments, error))
        return EXIT_USAGE;
    struct buffer script = {0};
    shell->write(&kernkit, &script);
    bool ok = output.format == FORMAT_JSON
                  ? output_json(&output,
                                json_pack("{si ss so}", "schema", 1, "shell", shell->name, "script",
                                          json_text(buffer_str(&script))),
                                error)
                  : output_text(&output, &script, error);
    buffer_free(&script);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_completions = {
    .name = "completions",
    .summary = "Print the completions for bash, zsh or fish",
    .usage = "SHELL",
    .description = "The package and `cmake --install` put them where each shell looks.",
    .examples =
        (const struct example[]){{"source <(kernkit completions bash)", "in this shell, now"}, {0}},
    .options = (const struct command_option *const[]){json_options, NULL},
    .operands =
        (const struct command_option[]){
            {"shell", .help = "its name", OPTION_REQUIRED, "bash|zsh|fish"}, {0}},
    .schema = "completions",
    .effect = EFFECT_PERSONAL,
    .run = run,
};
