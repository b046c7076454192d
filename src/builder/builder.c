#include "builder/builder.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/shim_protocol.h"
#include "base/suggest.h"
#include "base/words.h"
#include "builder/targets.h"

// In a build folder: that kernkit made it; and the toolchain and settings that it last configured
// with, one to a line.
#define OWNER_MARKER ".kernkit-build"
#define SETTINGS_RECORD ".kernkit-settings"

#define LOG_FOLDER ".kernkit/logs"
#define LOG_FILE "last.log"

#define CK_COMPILER "/opt/rocm/llvm/bin/clang++"

static const char *in_folder(const struct builder *builder, const char *name)
{
    return path_join(builder->workspace->arena, builder->folder, name);
}

static void take_output(void *context, str output)
{
    struct builder *builder = context;
    buffer_append(&builder->log, output);
    builder->show(builder->context, output);
}

bool builder_run(struct builder *builder, const char *step, const char *directory,
                 string_list *command, struct error *error)
{
    const char *color = "CLICOLOR_FORCE=1";
    const struct process_options options = {.command = command,
                                            .environment =
                                                &(string_list){&color, builder->has_color, 0},
                                            .no_input = true,
                                            .output_to_errors = true,
                                            .on_errors = take_output,
                                            .context = builder};
    struct process_result result;
    builder->step = step;
    builder->step_start = builder->log.length;
    bool ok = workspace_run(builder->workspace, directory, &options, &result, error);
    builder->status = workspace_status(&result);
    builder->wall_ns += result.wall_ns;
    builder->did_work |= builder->status || strcmp(step, "build") != 0;
    if (!ok && result.status == 127)
        error_set(error, "%s%s; `kernkit doctor` says what is missing", error->message,
                  workspace_is_native(builder->workspace) ? "" : ", in the container");
    VEC_FREE(command);
    return ok;
}

bool builder_defaults(struct workspace *workspace, bool detects, string_list *definitions,
                      struct error *error)
{
    string_list archs = {0};
    bool ok = (!detects && !workspace->settings.gpu) || workspace_archs(workspace, &archs, error);
    gpus_define(&archs, definitions, workspace->arena);
    VEC_FREE(&archs);
    project_list(&workspace->project, "build", "defines", workspace->arena, definitions);
    return ok;
}

void builder_add_ck_defaults(struct workspace *workspace, string_list *definitions)
{
    WORDS_ADD(definitions, "CMAKE_BUILD_TYPE=Release");
    if (WORKSPACE_ASK(workspace, CK_COMPILER, "--version"))
        WORDS_ADD(definitions, "CMAKE_CXX_COMPILER=" CK_COMPILER, "CMAKE_PREFIX_PATH=/opt/rocm");
}

// What a configuration is given, and a build holds against the record. The GPUs that happen to be
// here do not undo a choice that is in the cache.
static bool list_settings(const struct builder *builder, bool is_first, string_list *definitions,
                          struct error *error)
{
    static const char *const languages[] = {"C", "CXX", "CUDA", "HIP"};
    struct workspace *workspace = builder->workspace;
    const char *launcher = workspace->settings.launcher;
    for (size_t i = 0; launcher && i < COUNT_OF(languages); i++)
        WORDS_ADD(definitions,
                  arena_printf(workspace->arena, "CMAKE_%s_COMPILER_LAUNCHER=%s", languages[i],
                               strcmp(launcher, "none") == 0 ? "" : launcher));
    if (builder->type)
        WORDS_ADD(definitions,
                  arena_printf(workspace->arena, "CMAKE_BUILD_TYPE=%s", builder->type));
    return builder_defaults(workspace, is_first, definitions, error);
}

static const char *toolchain_of(const struct workspace *workspace)
{
    return arena_printf(workspace->arena, "%s\n",
                        workspace_is_native(workspace) ? "this machine"
                                                       : workspace->settings.image);
}

static const char *preset_line(const struct builder *builder)
{
    return builder->preset ? arena_printf(builder->workspace->arena, "preset %s\n", builder->preset)
                           : "";
}

static str read_record(const struct builder *builder, const char *name)
{
    str text;
    struct error ignored;
    file_read(in_folder(builder, name), builder->workspace->arena, &text, &ignored);
    return text;
}

static str owner_note(const struct builder *builder)
{
    return str_from(
        arena_printf(builder->workspace->arena,
                     "kernkit made this folder for %s, and `kernkit clean` removes it.\n",
                     builder->workspace->project.root));
}

static bool is_ours(const struct builder *builder)
{
    return str_equal(read_record(builder, OWNER_MARKER), owner_note(builder));
}

static bool is_configured(const struct builder *builder)
{
    return file_exists(in_folder(builder, "CMakeCache.txt")) &&
           (file_exists(in_folder(builder, "build.ninja")) ||
            file_exists(in_folder(builder, "Makefile")));
}

// CMake remembers where the compilers are, so another toolchain needs another cache.
static bool check_toolchain(const struct builder *builder, bool *afresh, struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    str record = read_record(builder, SETTINGS_RECORD);
    if (!record.length || *afresh || str_starts(record, toolchain_of(workspace)))
        return true;
    const char *change =
        arena_printf(workspace->arena, "%s was configured for %.*s", builder->folder,
                     STR_ARG(str_take(record, str_find(record, "\n"))));
    *afresh = is_ours(builder);
    if (*afresh)
        progress_message(&workspace->progress,
                         arena_printf(workspace->arena, "%s; configuring it afresh", change));
    return *afresh ||
           error_set(error, "%s; give another --build-dir, or run `kernkit configure --clean`",
                     change);
}

static bool prepare_folder(const struct builder *builder, bool afresh, struct error *error)
{
    bool is_new = !file_exists(builder->folder);
    if (builder->workspace->is_dry)
        return true;
    if (is_new && !(file_write_below(builder->folder, OWNER_MARKER, owner_note(builder), error) &&
                    file_write_below(builder->folder, ".gitignore", STR("*\n"), error)))
        return false;
    if (afresh && !(folder_remove(in_folder(builder, "CMakeCache.txt"), error) &&
                    folder_remove(in_folder(builder, "CMakeFiles"), error)))
        return false;
    return targets_request(builder->folder, error);
}

// A preset has the say in what the first configuration otherwise gets by default.
static void add_first_choices(const struct builder *builder, string_list *command,
                              string_list *definitions)
{
    struct workspace *workspace = builder->workspace;
    bool has_generator = workspace_is_native(workspace) && getenv("CMAKE_GENERATOR");
    if (!has_generator && WORKSPACE_ASK(workspace, "ninja", "--version"))
        WORDS_ADD(command, "-G", "Ninja");
    if (workspace->settings.is_ck)
        builder_add_ck_defaults(workspace, definitions);
}

// A failed configuration keeps only its toolchain on record, so that the next build tries again.
static bool run_cmake(struct builder *builder, bool afresh, const string_list *settings,
                      struct error *error)
{
    struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    string_list command = {0}, definitions = {0};
    WORDS_ADD(&command, "cmake", "-S", builder->source, "-B", builder->folder,
              "--no-warn-unused-cli");
    if (builder->preset)
        WORDS_ADD(&command, "--preset", builder->preset);
    else if (afresh || !file_exists(in_folder(builder, "CMakeCache.txt")))
        add_first_choices(builder, &command, &definitions);
    words_add_all(&definitions, settings);
    words_add_all(&definitions, &builder->definitions);
    VEC_EACH (definition, &definitions)
        WORDS_ADD(&command, arena_printf(arena, "-D%s", *definition));
    VEC_FREE(&definitions);
    if (!builder_run(builder, "configure", builder->source, &command, error))
        return false;
    const char *record =
        arena_printf(arena, "%s%s", toolchain_of(workspace), builder->status ? "failed\n" : "");
    VEC_EACH (setting, settings)
        record = arena_printf(arena, "%s%s\n", record, *setting);
    record = arena_printf(arena, "%s%s", record, preset_line(builder));
    return workspace->is_dry ||
           file_write_below(builder->folder, SETTINGS_RECORD, str_from(record), error);
}

static bool is_current(const struct builder *builder, const string_list *settings)
{
    str record = read_record(builder, SETTINGS_RECORD);
    // A folder that the user configured stays as it is, unless the user names a setting.
    const struct settings *named = &builder->workspace->settings;
    if (!is_configured(builder) || builder->definitions.count || str_contains(record, "\nfailed\n"))
        return false;
    if (!record.length)
        return !named->gpu && !named->launcher && !builder->type && !builder->preset;
    VEC_EACH (setting, settings)
        if (!str_contains(record, arena_printf(builder->workspace->arena, "\n%s\n", *setting)))
            return false;
    return str_contains(record, preset_line(builder));
}

static bool configure(struct builder *builder, bool afresh, bool always, struct error *error)
{
    struct workspace *workspace = builder->workspace;
    string_list settings = {0};
    if (!builder->source)
        return error_set(error, "no CMakeLists.txt in %s; `kernkit exec` runs any other build",
                         workspace->project.root);
    bool ok = workspace_check_path(workspace, builder->folder, error) &&
              workspace_prepare(workspace, error) && check_toolchain(builder, &afresh, error) &&
              list_settings(builder, afresh || !is_configured(builder), &settings, error);
    if (ok && (always || afresh || !is_current(builder, &settings)))
        ok = prepare_folder(builder, afresh, error) && run_cmake(builder, afresh, &settings, error);
    VEC_FREE(&settings);
    return ok;
}

bool builder_configure(struct builder *builder, bool afresh, struct error *error)
{
    return configure(builder, afresh, true, error);
}

bool builder_configure_if_needed(struct builder *builder, struct error *error)
{
    return configure(builder, false, false, error);
}

// The build tool knows more names than CMake lists, such as those of objects, so it has the last
// word.
static bool explain_unknown(struct builder *builder, const string_list *wanted, struct error *error)
{
    str output = builder_output(builder);
    VEC_EACH (name, wanted) {
        const char *quoted = arena_printf(builder->workspace->arena, "target '%s'", *name);
        size_t at = str_find(output, quoted);
        if (at == STR_NOT_FOUND || !(str_ends(str_take(output, at), "unknown ") ||
                                     str_ends(str_take(output, at), "No rule to make ")))
            continue;
        target_list targets = targets_read(builder);
        string_list names = {0};
        VEC_EACH (target, &targets)
            VEC_PUSH(&names, target->name);
        const char *nearest = suggest_nearest(*name, &names, builder->workspace->arena);
        VEC_FREE(&names);
        VEC_FREE(&targets);
        return *nearest
                   ? error_set(error, "there is no target '%s'; the nearest are %s", *name, nearest)
                   : error_set(error, "there is no target '%s'; `kernkit build --list` names them",
                               *name);
    }
    return true;
}

bool builder_build(struct builder *builder, const string_list *targets, bool cleans_first,
                   struct error *error)
{
    string_list command = {0};
    WORDS_ADD(&command, "cmake", "--build", builder->folder, "--parallel",
              arena_printf(builder->workspace->arena, "%" PRId64, builder->jobs));
    if (cleans_first)
        WORDS_ADD(&command, "--clean-first");
    if (builder->is_verbose)
        WORDS_ADD(&command, "--verbose");
    if (targets->count)
        WORDS_ADD(&command, "--target");
    words_add_all(&command, targets);
    if (!builder_run(builder, "build", builder->source, &command, error))
        return false;
    // With nothing to do, ninja says so and make lists the targets.
    for (str rest = builder_output(builder); rest.length;) {
        str line = str_next(&rest, '\n');
        builder->did_work |= !str_contains(line, "no work to do") &&
                             !str_contains(line, "Built target") &&
                             !str_contains(line, "Re-checking globbed");
    }
    return !builder->status || explain_unknown(builder, targets, error);
}

const char *builder_log_path(const char *root, struct arena *arena)
{
    return path_join(arena, root, LOG_FOLDER "/" LOG_FILE);
}

// A project that cannot be written to still builds, in a folder elsewhere.
void builder_finish(struct builder *builder)
{
    const struct workspace *workspace = builder->workspace;
    struct error ignored;
    if (builder->did_work && builder->log.length) {
        file_write_below(workspace->project.root, LOG_FOLDER "/" LOG_FILE,
                         buffer_str(&builder->log), &ignored);
        file_write_below(workspace->project.root, LOG_FOLDER "/.gitignore", STR("*\n"), &ignored);
    }
    buffer_free(&builder->log);
    VEC_FREE(&builder->definitions);
}

bool builder_clean(const struct builder *builder, const char *profile, string_list *removed,
                   string_list *kept, struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root;
    const struct {
        const char *folder;
        bool is_ours;
    } candidates[] = {
        {builder->folder, is_ours(builder)},
        {profile, file_exists(path_join(arena, profile, PROFILE_FOLDER_MARKER))},
        {path_join(arena, root, LOG_FOLDER),
         file_is_direct(root, LOG_FOLDER) && file_exists(builder_log_path(root, arena))},
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const char *folder = path_absolute(arena, candidates[i].folder);
        bool removes = candidates[i].is_ours && !path_is_within(root, path_resolve(arena, folder));
        if (file_exists(folder))
            VEC_PUSH(removes ? removed : kept, folder);
        if (removes && !workspace->is_dry && !folder_remove(folder, error))
            return false;
    }
    if (!workspace->is_dry)
        rmdir(path_join(workspace->arena, workspace->project.root, ".kernkit"));
    return true;
}
