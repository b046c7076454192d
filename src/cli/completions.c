// `kernkit completions`.
#include "common/options/completions.h"

#include "cli/output.h"
#include "cli/program.h"

static const struct completion_shell {
    const char *name;
    void (*write)(const struct program *program, struct buffer *out);
} shells[] = {{"bash", completions_bash}, {"zsh", completions_zsh}, {"fish", completions_fish}};

static const struct completion_shell *find_shell(const string_list *operands)
{
    if (operands->count != 1)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(shells); i++)
        if (strcmp(operands->items[0], shells[i].name) == 0)
            return &shells[i];
    return NULL;
}

static bool write_script(const struct output *output, const struct completion_shell *shell,
                         struct error *error)
{
    struct buffer script = {0};
    shell->write(&kernkit, &script);
    if (output->format != FORMAT_JSON)
        return output_text(output, &script, error);
    json_t *result = json_pack("{si ss so}", "schema", 1, "shell", shell->name, "script",
                               json_text(buffer_str(&script)));
    buffer_free(&script);
    return output_json(output, result, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    const struct completion_shell *shell = find_shell(&arguments->operands);
    if (!shell) {
        error_set(error, "name one shell: kernkit completions bash, zsh or fish");
        return EXIT_USAGE;
    }
    struct output output;
    if (!output_choose_json(&output, context, arguments, error) ||
        !write_script(&output, shell, error))
        return EXIT_USAGE;
    return EXIT_SUCCESS;
}

const struct command command_completions = {
    .name = "completions",
    .summary = "Print the completion script for bash, zsh or fish",
    .usage = "SHELL",
    .description =
        "The package and `cmake --install` already install the scripts for all three shells.",
    .examples =
        (const struct example[]){
            {"source <(kernkit completions bash)", "enable completion in this shell"}, {0}},
    .options = (const struct command_option *const[]){json_options, NULL},
    .operands =
        (const struct command_option[]){
            {"shell", .help = "the shell's name", OPTION_REQUIRED, "bash|zsh|fish"}, {0}},
    .schema = "completions",
    .effect = EFFECT_NOT_A_TOOL,
    .run = run,
};
