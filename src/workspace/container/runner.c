#include "workspace/container/runner.h"

#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/secret.h"
#include "common/base/temporary.h"
#include "common/exec/client.h"
#include "common/exec/python.h"
#include "workspace/container/engine.h"

// The variables to add for a command. Later ones take precedence.
static string_list list_environment(const struct workspace *workspace,
                                    const struct process_options *options)
{
    // These choose how to print and which GPUs to use, so they follow the user into the container.
    static const char *const forwarded[] = {"TERM",
                                            "COLORTERM",
                                            "NO_COLOR",
                                            "HIP_VISIBLE_DEVICES",
                                            "ROCR_VISIBLE_DEVICES",
                                            "CUDA_VISIBLE_DEVICES",
                                            PYTHON_UNBUFFERED};
    string_list environment = {0};
    for (size_t i = 0; i < COUNT_OF(forwarded); i++) {
        const char *value = getenv(forwarded[i]);
        if (value && !workspace_is_native(workspace))
            VEC_PUSH(&environment, arena_printf(workspace->arena, "%s=%s", forwarded[i], value));
    }
    if (workspace->gpus.rocminfo && !workspace_is_native(workspace))
        ARGV_ADD(&environment, WSL_ROCM_SETTING);
    argv_add_all(&environment, &workspace->settings.environment);
    if (options->environment)
        argv_add_all(&environment, options->environment);
    return environment;
}

// For the shim, which records compilers' arguments.
static const char *secret_names_variable(const struct workspace *workspace)
{
    struct buffer text = {0};
    buffer_puts(&text, SECRET_NAMES_VARIABLE "=");
    VEC_EACH (secret, &workspace->settings.secrets)
        buffer_printf(&text, "%.*s,", (int)strcspn(*secret, "="), *secret);
    return buffer_finish(&text, workspace->arena);
}

// Stands between a command and the caller that takes its output.
struct output_mask {
    const string_list *secrets;
    const struct process_options *caller;
    struct buffer pending; // may be the start of a secret
};

static void pass_masked(struct output_mask *mask, bool is_final)
{
    struct buffer masked = {0};
    size_t used = secrets_mask_part(mask->secrets, buffer_str(&mask->pending), is_final, &masked);
    buffer_drop(&mask->pending, used);
    if (mask->caller->output)
        buffer_append(mask->caller->output, buffer_str(&masked));
    else if (mask->caller->on_errors)
        mask->caller->on_errors(mask->caller->context, buffer_str(&masked));
    else
        file_write_fd(STDERR_FILENO, buffer_str(&masked));
    buffer_free(&masked);
}

static void mask_output(void *context, str bytes)
{
    struct output_mask *mask = context;
    buffer_append(&mask->pending, bytes);
    pass_masked(mask, false);
}

static void pass_tick(void *context)
{
    const struct output_mask *mask = context;
    mask->caller->on_tick(mask->caller->context);
}

static bool run_masked(const string_list *secrets, int socket, const char *directory,
                       const struct process_options *options, struct process_result *result,
                       struct error *error)
{
    // What `exec` runs writes the user's own data, which may be meant to hold the value.
    bool is_log = options->output || options->on_errors || options->output_to_errors;
    if (!secrets->count || !is_log)
        return relay_run(socket, directory, options, result, error);
    struct output_mask mask = {.secrets = secrets, .caller = options};
    struct process_options masking = *options;
    masking.output_to_errors = options->output_to_errors || options->output;
    masking.output = NULL;
    masking.on_errors = mask_output;
    masking.on_tick = options->on_tick ? pass_tick : NULL;
    masking.context = &mask;
    bool ok = relay_run(socket, directory, &masking, result, error);
    pass_masked(&mask, true);
    buffer_free(&mask.pending);
    return ok;
}

static bool run_hiding(const string_list *secrets, struct workspace *workspace,
                       const char *directory, const struct process_options *options,
                       struct process_result *result, struct error *error)
{
    int socket = -1;
    if (!workspace_is_native(workspace) &&
        !engine_of(workspace)->connect(workspace, &socket, error))
        return false;
    string_list environment = list_environment(workspace, options);
    if (workspace->settings.secrets.count)
        VEC_PUSH(&environment, secret_names_variable(workspace));
    struct process_options full = *options;
    full.environment = &environment;
    bool ok = run_masked(secrets, socket, directory, &full, result, error);
    VEC_FREE(&environment);
    if (!ok)
        return error_wrap(error, "%s", secrets_mask(secrets, error->message, workspace->arena));
    return true;
}

static bool run_command(struct workspace *workspace, const char *directory,
                        const struct process_options *options, struct process_result *result,
                        struct error *error)
{
    return run_hiding(&workspace->settings.secrets, workspace, directory, options, result, error);
}

static bool run_query(struct workspace *workspace, const char *directory,
                      const struct process_options *options, struct process_result *result,
                      struct error *error)
{
    return run_hiding(&(string_list){0}, workspace, directory, options, result, error);
}

static bool start_container(struct workspace *workspace, struct error *error)
{
    int socket = -1;
    if (!engine_of(workspace)->connect(workspace, &socket, error))
        return false;
    close(socket);
    return true;
}

static bool remove_containers(struct workspace *workspace, bool removes_kept, string_list *names,
                              struct error *error)
{
    if (!engine_keeps_container(workspace))
        return true;
    return engine_of(workspace)->remove(workspace, removes_kept, names, error);
}

const struct workspace_runner live_runner = {
    .run = run_command,
    .query = run_query,
    .start_container = start_container,
    .remove_containers = remove_containers,
    .write_file = file_write_below,
    .remove = folder_remove,
    .remove_if_empty = rmdir,
    .lock = file_lock,
    .make_temporary_folder = temporary_folder,
};

// Frees `command`.
static void record(struct workspace *workspace, string_list *command)
{
    VEC_EACH (argument, command)
        *argument = secrets_mask(&workspace->settings.secrets, *argument, workspace->arena);
    if (command->count)
        VEC_PUSH(&workspace->plan, argv_join(command, workspace->arena));
    VEC_FREE(command);
}

static bool record_command(struct workspace *workspace, const char *directory,
                           const struct process_options *options, struct process_result *result,
                           struct error *error)
{
    (void)result;
    if (!workspace_prepare(workspace, error))
        return false;
    string_list environment = {0};
    if (python_is_run_by(options->command))
        ARGV_ADD(&environment, PYTHON_UNBUFFERED "=1");
    string_list added = list_environment(workspace, options);
    // A variable that is passed on needs no value: env inherits it, and an engine takes -e NAME.
    VEC_EACH (variable, &added) {
        const char *name = arena_copy(workspace->arena, (str){*variable, strcspn(*variable, "=")});
        if (!argv_contains(&workspace->settings.passed_names, name))
            VEC_PUSH(&environment, *variable);
        else if (!workspace_is_native(workspace))
            VEC_PUSH(&environment, name);
    }
    VEC_FREE(&added);

    string_list command = {0};
    if (workspace_is_native(workspace)) {
        ARGV_ADD(&command, "env", "-C", directory);
        argv_add_all(&command, &environment);
    } else if (!engine_of(workspace)->plan_exec(workspace, directory, &environment, &command,
                                                error)) {
        VEC_FREE(&environment);
        return false;
    }
    argv_add_all(&command, options->command);
    record(workspace, &command);
    VEC_FREE(&environment);
    return true;
}

static bool record_start(struct workspace *workspace, struct error *error)
{
    string_list command = {0};
    if (!engine_of(workspace)->plan_start(workspace, &command, error))
        return false;
    record(workspace, &command);
    return true;
}

static bool record_removal(struct workspace *workspace, bool removes_kept, string_list *names,
                           struct error *error)
{
    (void)removes_kept, (void)names, (void)error;
    string_list command = {0};
    if (engine_keeps_container(workspace))
        engine_of(workspace)->plan_removal(workspace, &command);
    record(workspace, &command);
    return true;
}

static bool skip_query(struct workspace *workspace, const char *directory,
                       const struct process_options *options, struct process_result *result,
                       struct error *error)
{
    (void)workspace, (void)directory, (void)options, (void)result, (void)error;
    return true;
}

static bool skip_write(const char *folder, const char *name, str content, struct error *error)
{
    (void)folder, (void)name, (void)content, (void)error;
    return true;
}

static bool skip_remove(const char *path, struct error *error)
{
    (void)path, (void)error;
    return true;
}

static int skip_remove_if_empty(const char *path)
{
    (void)path;
    return 0;
}

static bool skip_lock(const char *path, bool waits, int *fd)
{
    (void)path, (void)waits;
    *fd = -1;
    return true;
}

static const char *name_temporary_folder(const char *parent, const char *stem, struct arena *arena,
                                         struct error *error)
{
    (void)error;
    return arena_printf(arena, "%s/%s-XXXXXX", parent, stem);
}

const struct workspace_runner dry_runner = {
    .run = record_command,
    .query = skip_query,
    .start_container = record_start,
    .remove_containers = record_removal,
    .write_file = skip_write,
    .remove = skip_remove,
    .remove_if_empty = skip_remove_if_empty,
    .lock = skip_lock,
    .make_temporary_folder = name_temporary_folder,
};
