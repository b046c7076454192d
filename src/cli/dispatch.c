#include "cli/dispatch.h"

#include "cli/output.h"
#include "cli/output_check.h"
#include "cli/program.h"
#include "cli/slurm.h"
#include "cli/terminal.h"
#include "common/base/argv.h"
#include "common/options/failure.h"

// A guess, which decides the format of the error if the command line cannot be parsed.
static bool seems_to_want_json(const string_list *args)
{
    const char *previous = "";
    VEC_EACH (arg, args) {
        if (strcmp(*arg, "--") == 0)
            return false;
        if (strcmp(*arg, "--format=json") == 0)
            return true;
        if (strcmp(previous, "--format") == 0 && strcmp(*arg, "json") == 0)
            return true;
        previous = *arg;
    }
    return false;
}

// `kernkit`, `kernkit --version` and `kernkit graph` are short for a `help` command.
static bool is_short_for_help(const string_list *args)
{
    size_t next = 0;
    if (args->count && command_is_group(&kernkit, args->items[0]))
        next = 1;
    if (next == args->count)
        return true;
    return STR_IS_ANY(str_from(args->items[next]), "--help", "-h", "--version", "-V");
}

static int show_help(struct context *context, const char *name, bool wants_json,
                     struct error *error)
{
    struct arguments arguments = {.command_name = command_help.name};
    argv_split(str_from(name), context->arena, &arguments.operands);
    if (wants_json)
        VEC_PUSH(&arguments.options, (struct given_option){json_options, "json"});
    int status = command_help.run(context, &arguments, error);
    arguments_free(&arguments);
    return status;
}

static int run_here_or_on_node(struct context *context, const struct command *command,
                               const struct arguments *arguments, struct error *error)
{
    if (!output_check_all(arguments, context->arena, error) ||
        !slurm_choose(context, command, arguments, error))
        return EXIT_USAGE;
    if (context->uses_slurm && !slurm_can_shard(command))
        return slurm_forward(context, arguments, error);
    return command->run(context, arguments, error);
}

// Corrects `wants_json` once the arguments are parsed.
static int run_command(struct context *context, const string_list *args, bool *wants_json,
                       struct error *error)
{
    const struct command *command = &command_help;
    const char *const *argv = args->items;
    size_t count = args->count;
    bool is_short = is_short_for_help(args);
    if (!is_short) {
        size_t name_length = 0;
        command = command_find(&kernkit, args, &name_length, context->arena, error);
        if (!command)
            return EXIT_USAGE;
        argv += name_length;
        count -= name_length;
    }
    struct arguments arguments;
    if (!arguments_parse(&arguments, command, (int)count, argv, error)) {
        arguments_free(&arguments);
        return EXIT_USAGE;
    }
    arguments.defaults = context->defaults.options;
    const char *format = arguments_value(&arguments, "format");
    *wants_json = format && strcmp(format, "json") == 0;
    if (*wants_json)
        memory_set_oom_message(
            "{\"schema\": 1, \"error\": {\"message\": \"out of memory\", \"status\": 2}}\n");

    int status;
    if (arguments.wants_help && !is_short)
        status = show_help(context, command->name, *wants_json, error);
    else
        status = run_here_or_on_node(context, command, &arguments, error);
    arguments_free(&arguments);
    return status;
}

// If this fails, there is nowhere left to report it.
static void print_json(struct context *context, json_t *document)
{
    struct error ignored;
    output_json(&(struct output){.context = context, .format = FORMAT_JSON}, document, &ignored);
}

static void report_failure(struct context *context, const struct error *error, int status,
                           bool as_json)
{
    const char *message = "the command failed; see standard error for the cause";
    if (*error->message) {
        message = error->message;
        terminal_message("error: %s", message);
    }
    if (!as_json)
        return;
    json_t *failure = failure_json(message, status);
    if (json_array_size(context->written_files))
        json_object_set(failure, "written", context->written_files);
    print_json(context, failure);
}

int dispatch(const string_list *args, const struct dispatch_options *options)
{
    struct arena arena = {0};
    struct progress_display display = {.as_lines = options->progress_as_lines};
    struct context context = {
        .arena = &arena,
        .progress = terminal_progress(&display),
        .profile_cache = options->profile_cache,
        .defaults = options->defaults,
        .args = args,
        .options = options,
        .written_files = json_array(),
    };
    struct error error = {0};
    bool wants_json = seems_to_want_json(args);
    bool lists_files = options->lists_written_files;

    int saved_stdout = -1;
    if (lists_files)
        saved_stdout = output_redirect_stdout();
    int status = run_command(&context, args, &wants_json, &error);
    output_restore_stdout(saved_stdout);
    if (error.kind == ERROR_INTERRUPTED)
        status = 128 + error.signal;

    bool only_printed = context.has_printed && !json_array_size(context.written_files);
    if (lists_files && status == EXIT_SUCCESS && only_printed) {
        error_set(&error, "this call writes no file; name one in `output`");
        status = EXIT_USAGE;
    }
    if (status != EXIT_SUCCESS)
        report_failure(&context, &error, status, lists_files || (wants_json && !context.has_json));
    else if (lists_files)
        print_json(&context, output_files_json(&context));
    json_decref(context.written_files);
    arena_free(&arena);
    return status;
}
