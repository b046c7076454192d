#include "workspace/cmake/builder.h"

#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/suggest.h"
#include "common/cmake/cmake.h"
#include "common/shim_api/shim_protocol.h"
#include "workspace/cmake/targets.h"
#include "workspace/cmake/user_cache.h"

#define LOG_FOLDER ".kernkit/logs"
#define LOG_FILE "last.log"

const char *const builder_step_names[] = {NULL, "configure", "build", "test"};

void builder_take_output(void *context, str output)
{
    struct builder *builder = context;
    buffer_append(&builder->log, output);
    builder->show(builder->context, output);
}

str builder_read_file(const struct builder *builder, const char *name)
{
    struct arena *arena = builder->workspace->arena;
    str text;
    struct error ignored;
    file_read(path_join(arena, builder->folder, name), arena, &text, &ignored);
    return text;
}

void builder_lock(struct builder *builder)
{
    const struct workspace *workspace = builder->workspace;
    if (builder->is_locked)
        return;
    if (!workspace->runner->lock(builder->folder, false, &builder->lock)) {
        progress_message(&workspace->progress,
                         arena_printf(workspace->arena,
                                      "Waiting for another kernkit to finish in %s",
                                      builder->folder));
        workspace->runner->lock(builder->folder, true, &builder->lock);
    }
    builder->is_locked = builder->lock >= 0;
}

static void unlock(struct builder *builder)
{
    if (builder->is_locked)
        close(builder->lock);
    builder->is_locked = false;
}

bool builder_run(struct builder *builder, enum builder_step step, const char *directory,
                 string_list *command, const char *variable, struct error *error)
{
    string_list environment = {0};
    // As a build preset would. CMake applies it itself when it configures.
    if (step != STEP_CONFIGURE)
        argv_add_all(&environment, &builder->preset.environment);
    if (builder->has_color)
        VEC_PUSH(&environment, "CLICOLOR_FORCE=1");
    if (variable)
        VEC_PUSH(&environment, variable);
    const struct process_options options = {
        .command = command,
        .environment = &environment,
        .no_input = true,
        .output_to_errors = true,
        .on_errors = builder_take_output,
        .context = builder,
    };
    builder->step = step;
    builder->step_start = builder->log.length;

    // Tests may run side by side.
    if (step == STEP_TEST)
        unlock(builder);
    struct process_result result;
    bool ok = workspace_run(builder->workspace, directory, &options, &result, error);
    VEC_FREE(&environment);
    VEC_FREE(command);

    builder->status = workspace_status(&result);
    builder->was_interrupted = result.interrupted;
    builder->wall_ns += result.wall_ns;
    if (builder->status || step != STEP_BUILD)
        builder->did_work = true;
    if (!ok && result.status == 127) {
        const char *where = workspace_is_native(builder->workspace) ? "" : ", in the container";
        return error_wrap(error, "%s%s; `kernkit doctor` shows what is missing", error->message,
                          where);
    }
    return ok;
}

static bool suggest_targets(struct builder *builder, const char *name, struct error *error)
{
    target_list targets = {0};
    if (!targets_read(builder, &targets, error))
        return false;
    string_list names = {0};
    VEC_EACH (target, &targets)
        VEC_PUSH(&names, target->name);
    const char *nearest = suggest_nearest(name, &names, builder->workspace->arena);
    VEC_FREE(&names);
    VEC_FREE(&targets);
    if (*nearest)
        return error_set(error, "there is no target '%s'; the nearest are %s", name, nearest);
    return error_set(error, "there is no target '%s'; `kernkit build --list` lists the targets",
                     name);
}

// Targets are not checked before the build, because ninja and make know more names than CMake
// lists, such as those of object files.
static bool check_targets_known(struct builder *builder, const string_list *targets,
                                struct error *error)
{
    struct arena *arena = builder->workspace->arena;
    str output = builder_output(builder);
    VEC_EACH (name, targets)
        if (str_contains(output, arena_printf(arena, "unknown target '%s'", *name)) ||
            str_contains(output, arena_printf(arena, "No rule to make target '%s'", *name)))
            return suggest_targets(builder, *name, error);
    return true;
}

// With nothing to do, ninja says so and make lists the targets.
static bool shows_work(str output)
{
    while (output.length) {
        str line = str_next(&output, '\n');
        if (!str_contains(line, "no work to do") && !str_contains(line, "Built target") &&
            !str_contains(line, "Re-checking globbed"))
            return true;
    }
    return false;
}

// The build runs CMake again if the project's files have changed. Frees the command.
static bool run_build(struct builder *builder, string_list *command, struct error *error)
{
    cache_entry_list users = {0};
    bool ok = user_cache_read(builder, &users, error) &&
              builder_run(builder, STEP_BUILD, builder->source, command, NULL, error);
    if (ok && str_contains(builder_output(builder), "-- Configuring "))
        ok = user_cache_note(builder, &users, error);
    VEC_FREE(&users);
    VEC_FREE(command);
    return ok;
}

bool builder_build(struct builder *builder, const string_list *targets, bool cleans_first,
                   struct error *error)
{
    builder_lock(builder);
    const struct cmake_build build = {
        .folder = builder->folder,
        .configuration = targets_configuration(builder),
        .targets = *targets,
        .jobs = builder->jobs,
        .cleans_first = cleans_first,
        .is_verbose = builder->is_verbose,
    };
    string_list command = {0};
    cmake_build_command(&build, &command, builder->workspace->arena);
    if (!run_build(builder, &command, error))
        return false;
    if (shows_work(builder_output(builder)))
        builder->did_work = true;
    if (builder->status)
        return check_targets_known(builder, targets, error);
    return true;
}

const char *builder_log_path(const char *root, struct arena *arena)
{
    return path_join(arena, root, LOG_FOLDER "/" LOG_FILE);
}

static bool save_log(const struct builder *builder, struct error *error)
{
    const struct workspace_runner *runner = builder->workspace->runner;
    const char *root = builder->workspace->project.root;
    return runner->write_file(root, LOG_FOLDER "/" LOG_FILE, buffer_str(&builder->log), error) &&
           runner->write_file(root, LOG_FOLDER "/.gitignore", STR("*\n"), error);
}

void builder_finish(struct builder *builder)
{
    const struct workspace *workspace = builder->workspace;
    if (builder->did_work && builder->log.length) {
        struct error failure;
        bool is_saved = save_log(builder, &failure);
        // A read-only project, built in a folder elsewhere, has no log and gets no warning.
        if (!is_saved && access(workspace->project.root, W_OK) == 0)
            progress_message(&workspace->progress,
                             arena_printf(workspace->arena, "warning: %s", failure.message));
    }
    buffer_free(&builder->log);
    for (size_t i = 0; i < CHOICE_SOURCE_COUNT; i++)
        choices_free(&builder->choices[i]);
    unlock(builder);
}

static bool remove_unless_busy(const struct workspace *workspace, const char *folder,
                               const char *lock_path, struct error *error)
{
    int lock = -1;
    if (!workspace->runner->lock(lock_path, false, &lock))
        return error_set(error, "another kernkit is using %s; wait for it to finish", folder);
    bool ok = workspace->runner->remove(folder, error);
    if (lock < 0)
        return ok;
    close(lock);
    // NFS keeps a file that is open, and so its folder.
    return ok || workspace->runner->remove(folder, error);
}

bool builder_clean(const struct builder *builder, const char *profile, string_list *removed,
                   string_list *kept, struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root;
    const char *marker = path_join(arena, profile, PROFILE_FOLDER_MARKER);
    const char *logs = path_join(arena, root, LOG_FOLDER);
    const struct {
        const char *folder, *lock_path;
        bool is_ours;
    } candidates[] = {
        {builder->folder, builder->folder, builder_owns_folder(builder)},
        {profile, marker, file_exists(marker)},
        {logs, logs, file_exists(builder_log_path(root, arena))},
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const char *folder = path_absolute(arena, candidates[i].folder);
        if (!file_exists(folder))
            continue;
        bool holds_project = path_is_within(root, path_resolve(arena, folder));
        if (!candidates[i].is_ours || holds_project || !file_is_direct_in_own_folder(folder)) {
            VEC_PUSH(kept, folder);
            continue;
        }
        VEC_PUSH(removed, folder);
        if (!remove_unless_busy(workspace, folder, candidates[i].lock_path, error))
            return false;
    }
    workspace->runner->remove_if_empty(path_join(arena, root, ".kernkit"));
    return true;
}
