#include "cli/dispatch.h"

#include "cli/output.h"
#include "cli/program.h"
#include "cli/terminal.h"
#include "common/base/argv.h"
#include "common/options/failure.h"

// For a line that could not be parsed, as far as can be told.
static bool mentions_json(const string_list *words)
{
    for (size_t i = 0; i < words->count && strcmp(words->items[i], "--") != 0; i++)
        if (strcmp(words->items[i], "--format=json") == 0 ||
            (i && strcmp(words->items[i - 1], "--format") == 0 &&
             strcmp(words->items[i], "json") == 0))
            return true;
    return false;
}

// `kernkit`, `kernkit --version` and `kernkit graph` are short for a `help` command.
static bool is_short_for_help(const string_list *words)
{
    size_t place = words->count && command_is_group(&kernkit, words->items[0]);
    return words->count == place ||
           STR_IS_ANY(str_from(words->items[place]), "--help", "-h", "--version", "-V");
}

static int explain(struct context *context, const char *name, bool wants_json, struct error *error)
{
    struct arguments arguments = {.command_name = command_help.name};
    argv_split(str_from(name), context->arena, &arguments.operands);
    if (wants_json)
        VEC_PUSH(&arguments.options, (struct given_option){json_options, "json"});
    int status = command_help.run(context, &arguments, error);
    arguments_free(&arguments);
    return status;
}

static void expect_json(void)
{
    memory_set_oom_message(
        "{\"schema\": 1, \"error\": {\"message\": \"out of memory\", \"status\": 2}}\n");
}

static int run(struct context *context, const string_list *words, bool *wants_json,
               struct error *error)
{
    size_t skipped = 0;
    bool is_short = is_short_for_help(words);
    const struct command *command =
        is_short ? &command_help : command_find(&kernkit, words, &skipped, context->arena, error);
    if (!command)
        return EXIT_USAGE;
    struct arguments arguments;
    int status = EXIT_USAGE;
    const char *const *rest = skipped ? words->items + skipped : words->items;
    if (arguments_parse(&arguments, command, (int)(words->count - skipped), rest, error)) {
        const char *format = arguments_value(&arguments, "format");
        *wants_json = format && strcmp(format, "json") == 0;
        if (*wants_json)
            expect_json();
        arguments.defaults = context->defaults.options;
        status = arguments.wants_help && !is_short
                     ? explain(context, command->name, *wants_json, error)
                     : command->run(context, &arguments, error);
    }
    arguments_free(&arguments);
    return status;
}

int dispatch(const string_list *words, const struct dispatch_options *options)
{
    enum caller caller = options->caller;
    struct error error = {0}, ignored;
    struct arena arena = {0};
    struct progress_display display = {.as_lines = options->progress_as_lines};
    struct context context = {
        .arena = &arena,
        .progress = terminal_progress(&display),
        .profile_cache = options->profile_cache,
        .defaults = options->defaults,
        .written_files = json_array(),
    };
    const struct output as_json = {&context, FORMAT_JSON, NULL};
    bool wants_json = mentions_json(words);

    int saved = caller == CALLER_WRITER ? output_divert() : -1;
    int status = run(&context, words, &wants_json, &error);
    output_restore(saved);
    if (error.kind == ERROR_INTERRUPTED)
        status = 128 + error.signal;

    if (caller == CALLER_WRITER && !status && context.has_printed &&
        !json_array_size(context.written_files)) {
        error_set(&error, "that writes no file; name one as `output`");
        status = EXIT_USAGE;
    }
    if (status != EXIT_SUCCESS && *error.message)
        terminal_say("error: %s", error.message);
    if (status != EXIT_SUCCESS && (caller == CALLER_WRITER || (wants_json && !context.has_json))) {
        json_t *failure = failure_json(
            *error.message ? error.message : "it failed; standard error has the cause", status);
        if (json_array_size(context.written_files))
            json_object_set(failure, "written", context.written_files);
        output_json(&as_json, failure, &ignored);
    } else if (caller == CALLER_WRITER) {
        output_json(&as_json, output_files_json(&context), &ignored);
    }
    json_decref(context.written_files);
    arena_free(&arena);
    return status;
}
