// Decides when a build folder needs configuring, and which settings CMake gets.
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/cmake/cmake.h"
#include "workspace/cmake/builder.h"
#include "workspace/cmake/targets.h"
#include "workspace/container/stored.h"

bool builder_add_archs(struct workspace *workspace, string_list *definitions, struct error *error)
{
    string_list archs = {0};
    bool ok = workspace_archs(workspace, &archs, error);
    gpus_add_definitions(&archs, definitions, workspace->arena);
    VEC_FREE(&archs);
    return ok;
}

bool builder_add_project_defaults(struct workspace *workspace, bool detects_gpus,
                                  string_list *definitions, struct error *error)
{
    bool has_archs = detects_gpus || workspace->settings.gpu;
    if (has_archs && !builder_add_archs(workspace, definitions, error))
        return false;
    project_list(&workspace->project, "build", "defines", workspace->arena, definitions);
    return true;
}

static bool add_first_defaults(struct workspace *workspace, string_list *definitions,
                               struct error *error)
{
    const struct workspace_defaults *defaults = &workspace->settings.defaults;
    struct arena *arena = workspace->arena;
    if (defaults->build_type)
        ARGV_ADD(definitions, arena_printf(arena, "CMAKE_BUILD_TYPE=%s", defaults->build_type));
    if (!defaults->compiler)
        return true;
    const char *version;
    if (!WORKSPACE_PROBE(workspace, &version, error, defaults->compiler, "--version"))
        return false;
    if (version)
        ARGV_ADD(definitions, arena_printf(arena, "CMAKE_CXX_COMPILER=%s", defaults->compiler),
                 arena_printf(arena, "CMAKE_PREFIX_PATH=%s", defaults->compiler_prefix_path));
    return true;
}

static void add_launcher(const char *launcher, string_list *definitions, struct arena *arena)
{
    static const char *const languages[] = {"C", "CXX", "CUDA", "HIP"};
    if (strcmp(launcher, "none") == 0)
        launcher = "";
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        ARGV_ADD(definitions,
                 arena_printf(arena, "CMAKE_%s_COMPILER_LAUNCHER=%s", languages[i], launcher));
}

// The definitions that are recorded in the build folder, and compared by later builds. GPUs are
// detected only for a first configuration, so that they do not replace a choice in the cache.
static bool list_settings(const struct builder *builder, bool is_first, string_list *settings,
                          struct error *error)
{
    struct workspace *workspace = builder->workspace;
    if (workspace->settings.launcher)
        add_launcher(workspace->settings.launcher, settings, workspace->arena);
    if (builder->type)
        ARGV_ADD(settings, arena_printf(workspace->arena, "CMAKE_BUILD_TYPE=%s", builder->type));
    return builder_add_project_defaults(workspace, is_first, settings, error);
}

bool builder_describe(const struct builder *builder, const char **preset, string_list *definitions,
                      struct error *error)
{
    *preset = builder->preset;
    if (!builder->preset && !add_first_defaults(builder->workspace, definitions, error))
        return false;
    return list_settings(builder, true, definitions, error);
}

static const char *build_path(const struct builder *builder, const char *name)
{
    return path_join(builder->workspace->arena, builder->folder, name);
}

// Empty if it cannot be read.
static str read_build_file(const struct builder *builder, const char *name)
{
    str text;
    struct error ignored;
    file_read(build_path(builder, name), builder->workspace->arena, &text, &ignored);
    return text;
}

static str owner_text(const struct workspace *workspace)
{
    return str_from(arena_printf(workspace->arena, STORED_OWNER_TEXT, workspace->project.root));
}

bool builder_owns_folder(const struct builder *builder)
{
    return str_equal(read_build_file(builder, STORED_OWNER_FILE), owner_text(builder->workspace));
}

static bool is_configured(const struct builder *builder)
{
    return file_exists(build_path(builder, "CMakeCache.txt")) &&
           (file_exists(build_path(builder, "build.ninja")) ||
            file_exists(build_path(builder, "Makefile")));
}

static const char *toolchain_of(const struct workspace *workspace)
{
    return workspace_is_native(workspace) ? STORED_NATIVE_TOOLCHAIN : workspace->settings.image;
}

// CMake caches the compilers' paths, so another toolchain needs a fresh cache.
static bool check_toolchain(const struct builder *builder, bool *is_fresh, struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    str record = read_build_file(builder, STORED_SETTINGS_FILE);
    if (!record.length || *is_fresh)
        return true;
    str toolchain = str_next(&record, '\n');
    if (str_is(toolchain, toolchain_of(workspace)))
        return true;
    const char *where = "outside a container";
    if (!str_is(toolchain, STORED_NATIVE_TOOLCHAIN))
        where = arena_printf(arena, "in the image %.*s", STR_ARG(toolchain));
    if (!builder_owns_folder(builder))
        return error_set(
            error,
            "%s was configured %s; use another --build-dir, or run `kernkit configure --clean`",
            builder->folder, where);
    progress_message(&workspace->progress,
                     arena_printf(arena, "%s was configured %s, so it needs a fresh configuration",
                                  builder->folder, where));
    *is_fresh = true;
    return true;
}

// For any line but the first.
static bool has_line(str record, const char *line, struct arena *arena)
{
    return str_contains(record, arena_printf(arena, "\n%s\n", line));
}

static bool is_current(const struct builder *builder, const string_list *settings)
{
    const struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    if (!is_configured(builder) || builder->definitions.count)
        return false;
    str record = read_build_file(builder, STORED_SETTINGS_FILE);
    // A folder that the user configured stays as it is, unless the user names a setting.
    if (!record.length)
        return !workspace->settings.gpu && !workspace->settings.launcher && !builder->type &&
               !builder->preset;
    if (has_line(record, STORED_CONFIGURE_FAILED, arena))
        return false;
    VEC_EACH (setting, settings)
        if (!has_line(record, *setting, arena))
            return false;
    return !builder->preset ||
           has_line(record, arena_printf(arena, STORED_PRESET, builder->preset), arena);
}

// A failure is recorded too, so that the next build configures again.
static bool record_settings(const struct builder *builder, const string_list *settings,
                            struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    struct buffer record = {0};
    buffer_printf(&record, "%s\n", toolchain_of(workspace));
    if (builder->status)
        buffer_puts(&record, STORED_CONFIGURE_FAILED "\n");
    VEC_EACH (setting, settings)
        buffer_printf(&record, "%s\n", *setting);
    if (builder->preset)
        buffer_printf(&record, STORED_PRESET "\n", builder->preset);
    bool ok = workspace->runner->write_file(builder->folder, STORED_SETTINGS_FILE,
                                            buffer_str(&record), error);
    buffer_free(&record);
    return ok;
}

static bool prepare_folder(const struct builder *builder, bool is_fresh, struct error *error)
{
    const struct workspace_runner *runner = builder->workspace->runner;
    if (!file_exists(builder->folder)) {
        if (!runner->write_file(builder->folder, STORED_OWNER_FILE, owner_text(builder->workspace),
                                error) ||
            !runner->write_file(builder->folder, ".gitignore", STR("*\n"), error))
            return false;
    }
    if (is_fresh) {
        if (!runner->remove(build_path(builder, "CMakeCache.txt"), error) ||
            !runner->remove(build_path(builder, "CMakeFiles"), error))
            return false;
    }
    return targets_request(builder, error);
}

// A preset chooses the generator and the compiler itself.
static bool describe_configuration(const struct builder *builder, bool is_fresh,
                                   const string_list *settings,
                                   struct cmake_configuration *configuration, struct error *error)
{
    struct workspace *workspace = builder->workspace;
    *configuration = (struct cmake_configuration){
        .source = builder->source, .build = builder->folder, .preset = builder->preset};
    bool is_first = is_fresh || !file_exists(build_path(builder, "CMakeCache.txt"));
    if (is_first && !builder->preset) {
        const struct runner runner = workspace_query_runner(workspace);
        if (!cmake_choose_generator(configuration, &runner, workspace_is_native(workspace),
                                    workspace->arena, error) ||
            !add_first_defaults(workspace, &configuration->definitions, error))
            return false;
    }
    argv_add_all(&configuration->definitions, settings);
    argv_add_all(&configuration->definitions, &builder->definitions);
    return true;
}

static bool run_cmake(struct builder *builder, bool is_fresh, const string_list *settings,
                      struct error *error)
{
    if (!prepare_folder(builder, is_fresh, error))
        return false;
    struct cmake_configuration configuration;
    if (!describe_configuration(builder, is_fresh, settings, &configuration, error)) {
        cmake_configuration_free(&configuration);
        return false;
    }
    string_list command = {0};
    cmake_configure_command(&configuration, &command, builder->workspace->arena);
    cmake_configuration_free(&configuration);
    if (!builder_run(builder, STEP_CONFIGURE, builder->source, &command, NULL, error))
        return false;
    return record_settings(builder, settings, error);
}

bool builder_configure(struct builder *builder, enum configure_mode mode, struct error *error)
{
    struct workspace *workspace = builder->workspace;
    if (!builder->source)
        return error_set(error,
                         "no CMakeLists.txt in %s; use `kernkit exec` for other build systems",
                         workspace->project.root);
    bool is_fresh = mode == CONFIGURE_FRESH;
    if (!project_check_cmake(builder->source, workspace->arena, error) ||
        !workspace_check_path(workspace, builder->folder, error) ||
        !workspace_prepare(workspace, error) || !check_toolchain(builder, &is_fresh, error))
        return false;

    string_list settings = {0};
    bool ok = list_settings(builder, is_fresh || !is_configured(builder), &settings, error);
    if (ok && (mode != CONFIGURE_IF_NEEDED || is_fresh || !is_current(builder, &settings)))
        ok = run_cmake(builder, is_fresh, &settings, error);
    VEC_FREE(&settings);
    return ok;
}
