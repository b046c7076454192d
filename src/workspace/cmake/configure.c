// When a build folder needs CMake, and what CMake is given.
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "workspace/cmake/builder.h"
#include "workspace/cmake/targets.h"
#include "workspace/container/stored.h"

static const char *in_folder(const struct builder *builder, const char *name)
{
    return path_join(builder->workspace->arena, builder->folder, name);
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

bool builder_add_first_defaults(struct workspace *workspace, string_list *definitions,
                                struct error *error)
{
    const struct workspace_defaults *defaults = &workspace->settings.defaults;
    struct arena *arena = workspace->arena;
    if (defaults->build_type)
        ARGV_ADD(definitions, arena_printf(arena, "CMAKE_BUILD_TYPE=%s", defaults->build_type));
    const char *version = NULL;
    if (defaults->compiler &&
        !WORKSPACE_PROBE(workspace, &version, error, defaults->compiler, "--version"))
        return false;
    if (version)
        ARGV_ADD(definitions, arena_printf(arena, "CMAKE_CXX_COMPILER=%s", defaults->compiler),
                 arena_printf(arena, "CMAKE_PREFIX_PATH=%s", defaults->compiler_prefix_path));
    return true;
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
        ARGV_ADD(definitions,
                 arena_printf(workspace->arena, "CMAKE_%s_COMPILER_LAUNCHER=%s", languages[i],
                              strcmp(launcher, "none") == 0 ? "" : launcher));
    if (builder->type)
        ARGV_ADD(definitions, arena_printf(workspace->arena, "CMAKE_BUILD_TYPE=%s", builder->type));
    return builder_defaults(workspace, is_first, definitions, error);
}

static const char *toolchain_of(const struct workspace *workspace)
{
    return arena_printf(workspace->arena, "%s\n",
                        workspace_is_native(workspace) ? STORED_NATIVE_TOOLCHAIN
                                                       : workspace->settings.image);
}

static const char *preset_line(const struct builder *builder)
{
    return builder->preset
               ? arena_printf(builder->workspace->arena, STORED_PRESET "\n", builder->preset)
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
    return str_from(arena_printf(builder->workspace->arena, STORED_OWNER_TEXT,
                                 builder->workspace->project.root));
}

bool builder_owns_folder(const struct builder *builder)
{
    return str_equal(read_record(builder, STORED_OWNER_FILE), owner_note(builder));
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
    str record = read_record(builder, STORED_SETTINGS_FILE);
    if (!record.length || *afresh || str_starts(record, toolchain_of(workspace)))
        return true;
    str toolchain = str_next(&record, '\n');
    const char *where = "outside a container";
    if (!str_is(toolchain, STORED_NATIVE_TOOLCHAIN))
        where = arena_printf(workspace->arena, "in the image %.*s", STR_ARG(toolchain));
    const char *change =
        arena_printf(workspace->arena, "%s was configured %s", builder->folder, where);
    *afresh = builder_owns_folder(builder);
    if (*afresh)
        progress_message(
            &workspace->progress,
            arena_printf(workspace->arena, "%s, so it needs a fresh configuration", change));
    return *afresh ||
           error_set(error, "%s; give another --build-dir, or run `kernkit configure --clean`",
                     change);
}

static bool prepare_folder(const struct builder *builder, bool afresh, struct error *error)
{
    bool is_new = !file_exists(builder->folder);
    const struct workspace_runner *runner = builder->workspace->runner;
    if (is_new &&
        !(runner->write_file(builder->folder, STORED_OWNER_FILE, owner_note(builder), error) &&
          runner->write_file(builder->folder, ".gitignore", STR("*\n"), error)))
        return false;
    if (afresh && !(runner->remove(in_folder(builder, "CMakeCache.txt"), error) &&
                    runner->remove(in_folder(builder, "CMakeFiles"), error)))
        return false;
    return targets_request(builder, error);
}

// A preset has the say in what the first configuration otherwise gets by default.
static bool add_first_choices(const struct builder *builder, string_list *command,
                              string_list *definitions, struct error *error)
{
    struct workspace *workspace = builder->workspace;
    bool has_generator = workspace_is_native(workspace) && getenv("CMAKE_GENERATOR");
    const char *ninja = NULL;
    if (!has_generator && !WORKSPACE_PROBE(workspace, &ninja, error, "ninja", "--version"))
        return false;
    if (ninja)
        ARGV_ADD(command, "-G", "Ninja");
    return builder_add_first_defaults(workspace, definitions, error);
}

// A failed configuration keeps only its toolchain on record, so that the next build tries again.
static bool run_cmake(struct builder *builder, bool afresh, const string_list *settings,
                      struct error *error)
{
    struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    string_list command = {0}, definitions = {0};
    ARGV_ADD(&command, "cmake", "-S", builder->source, "-B", builder->folder,
             "--no-warn-unused-cli");
    bool ok = true;
    if (builder->preset)
        ARGV_ADD(&command, "--preset", builder->preset);
    else if (afresh || !file_exists(in_folder(builder, "CMakeCache.txt")))
        ok = add_first_choices(builder, &command, &definitions, error);
    argv_add_all(&definitions, settings);
    argv_add_all(&definitions, &builder->definitions);
    VEC_EACH (definition, &definitions)
        ARGV_ADD(&command, arena_printf(arena, "-D%s", *definition));
    VEC_FREE(&definitions);
    if (!ok)
        VEC_FREE(&command);
    if (!ok || !builder_run(builder, "configure", builder->source, &command, error))
        return false;
    const char *record = arena_printf(arena, "%s%s", toolchain_of(workspace),
                                      builder->status ? STORED_CONFIGURE_FAILED "\n" : "");
    VEC_EACH (setting, settings)
        record = arena_printf(arena, "%s%s\n", record, *setting);
    record = arena_printf(arena, "%s%s", record, preset_line(builder));
    return workspace->runner->write_file(builder->folder, STORED_SETTINGS_FILE, str_from(record),
                                         error);
}

static bool is_current(const struct builder *builder, const string_list *settings)
{
    str record = read_record(builder, STORED_SETTINGS_FILE);
    // A folder that the user configured stays as it is, unless the user names a setting.
    const struct settings *named = &builder->workspace->settings;
    if (!is_configured(builder) || builder->definitions.count ||
        str_contains(record, "\n" STORED_CONFIGURE_FAILED "\n"))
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
    bool ok = project_check_cmake(builder->source, workspace->arena, error) &&
              workspace_check_path(workspace, builder->folder, error) &&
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
