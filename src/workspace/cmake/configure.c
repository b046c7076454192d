// Decides when a build folder needs configuring, and which settings CMake gets.
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/cmake/cmake.h"
#include "workspace/cmake/builder.h"
#include "workspace/cmake/passed.h"
#include "workspace/cmake/presets.h"
#include "workspace/cmake/targets.h"
#include "workspace/cmake/toolchain.h"
#include "workspace/cmake/user_cache.h"
#include "workspace/container/stored.h"
#include "workspace/slurm/request.h"

bool builder_add_archs(struct workspace *workspace, string_list *definitions, struct error *error)
{
    return workspace_define_archs(workspace, workspace->settings.gpu, definitions, error);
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

static const char *build_path(const struct builder *builder, const char *name)
{
    return path_join(builder->workspace->arena, builder->folder, name);
}

static str owner_text(const struct workspace *workspace)
{
    return str_from(arena_printf(workspace->arena, STORED_OWNER_TEXT, workspace->project.root));
}

bool builder_owns_folder(const struct builder *builder)
{
    return str_equal(builder_read_file(builder, STORED_OWNER_FILE), owner_text(builder->workspace));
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
    str record = builder_read_file(builder, STORED_SETTINGS_FILE);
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

// The variables that the folder holds reach every command, as those of kernkit.toml do. They name
// one toolchain's paths, and so are dropped for another. While no configuration has succeeded, the
// user's environment may correct them.
static void apply_held_variables(struct builder *builder)
{
    struct workspace *workspace = builder->workspace;
    string_list *variables = &builder->choices[CHOSEN_BY_CONFIGURE].variables;
    str record = builder_read_file(builder, STORED_SETTINGS_FILE);
    if (!str_is(str_next(&record, '\n'), toolchain_of(workspace)))
        variables->count = 0;
    VEC_EACH (variable, variables) {
        const char *name = arena_copy(workspace->arena, (str){*variable, strcspn(*variable, "= ")});
        const char *prefix = arena_printf(workspace->arena, "%s=", name);
        if (argv_suffix(&workspace->settings.environment, prefix))
            continue;
        if (passed_is_fingerprint(*variable)) {
            passed_restore(builder, variable);
            continue;
        }
        if (workspace_is_native(workspace) && getenv(name) && !is_configured(builder))
            *variable = arena_printf(workspace->arena, "%s%s", prefix, getenv(name));
        VEC_PUSH(&workspace->settings.environment, *variable);
    }
}

static bool check_held_variables(const struct builder *builder, struct error *error)
{
    if (!builder->missing_variable)
        return true;
    return error_set(
        error,
        "the last `kernkit configure` was given -e %s, and kernkit does not store such a "
        "value; set the variable, or run `kernkit configure` again",
        builder->missing_variable);
}

// With `holds_command`, this command's choices take the place of those that the folder holds.
static bool load_choices(struct builder *builder, bool holds_command, struct error *error)
{
    struct workspace *workspace = builder->workspace;
    struct cmake_choices *held = &builder->choices[CHOSEN_BY_CONFIGURE];
    struct cmake_choices *given = &builder->choices[CHOSEN_BY_COMMAND];
    choices_read_file(workspace, &builder->choices[CHOSEN_IN_FILE]);
    choices_add_given_variables(workspace, &given->variables);
    if (holds_command) {
        *held = *given;
        *given = (struct cmake_choices){0};
        return true;
    }
    if (!choices_load(builder->folder, held, workspace->arena, error))
        return false;
    apply_held_variables(builder);
    choices_report_overrides(workspace, builder->choices);
    return true;
}

// With -N, CMake only lists what the preset sets. If that fails, so will the configuration.
static bool load_preset(struct builder *builder, struct error *error)
{
    struct workspace *workspace = builder->workspace;
    const char *preset = choices_preset(builder->choices);
    const char *output = NULL;
    if (preset &&
        !WORKSPACE_PROBE(workspace, &output, error, "cmake", "-S", text_or(builder->source, "."),
                         "-B", builder->folder, "--preset", preset, "-N"))
        return false;
    builder->preset = presets_read_listing(str_from(text_or(output, "")), workspace->arena);
    return true;
}

static bool add_detected_archs(const struct builder *builder, string_list *definitions,
                               struct error *error)
{
    VEC_EACH (definition, &builder->preset.cache)
        if (gpus_is_definition(str_from(*definition)))
            return true;
    if (argv_suffix(&builder->preset.environment, "CUDAARCHS="))
        return true;
    return workspace_define_archs(builder->workspace, NULL, definitions, error);
}

// What a folder gets unless the user configured it first. A preset chooses the compiler itself.
static bool add_defaults(const struct builder *builder, string_list *definitions,
                         struct error *error)
{
    if (!choices_preset(builder->choices) &&
        !add_first_defaults(builder->workspace, definitions, error))
        return false;
    if (choices_gpu(builder->choices))
        return true;
    return add_detected_archs(builder, definitions, error);
}

bool builder_describe(struct builder *builder, const char **preset, string_list *definitions,
                      struct error *error)
{
    passed_mask_earlier(builder);
    if (!load_choices(builder, false, error) || !load_preset(builder, error))
        return false;
    *preset = choices_preset(builder->choices);
    return add_defaults(builder, definitions, error) &&
           choices_add_definitions(builder->workspace, builder->choices, definitions, error);
}

// A variable that is unset now keeps its line in `record`, as it keeps its effect on the cache.
static void describe_preset_variables(const struct builder *builder, str presets, str record,
                                      struct buffer *text)
{
    const struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    string_list names = presets_find_variables(presets, arena);
    VEC_EACH (name, &names) {
        const char *start = arena_printf(arena, STORED_VARIABLE, *name);
        const char *value =
            argv_suffix(&workspace->settings.environment, arena_printf(arena, "%s=", *name));
        if (!value && workspace_is_native(workspace))
            value = getenv(*name);
        str rest = str_drop(record, str_find(record, start));
        str recorded = str_next(&rest, '\n');
        if (value)
            buffer_printf(text, "%s%s\n", start, stored_inputs_digest(value, arena));
        else if (recorded.length)
            buffer_printf(text, "%.*s\n", STR_ARG(recorded));
    }
}

// The record's lines after the toolchain. The configuration is current as long as they are the
// same.
static str describe_settings(const struct builder *builder, const string_list *settings, str record)
{
    struct arena *arena = builder->workspace->arena;
    const char *preset = choices_preset(builder->choices);
    struct buffer text = {0}, inputs = {0}, variables = {0};
    VEC_EACH (setting, settings)
        buffer_printf(&text, "%s\n", *setting);
    if (preset) {
        buffer_printf(&text, STORED_PRESET "\n", preset);
        presets_append_text(builder->source, &inputs, arena);
        describe_preset_variables(builder, buffer_str(&inputs), record, &variables);
    }
    // A folder that the user configured is used as it is.
    if (file_exists(build_path(builder, STORED_SETTINGS_FILE)))
        toolchain_append_text(builder->folder, &inputs, arena);
    for (size_t i = 0; i < CHOICE_SOURCE_COUNT; i++)
        VEC_EACH (variable, &builder->choices[i].variables)
            buffer_printf(&inputs, "%s\n", *variable);
    if (inputs.length)
        buffer_printf(&text, STORED_INPUTS "\n",
                      stored_inputs_digest(buffer_finish(&inputs, arena), arena));
    buffer_append(&text, buffer_str(&variables));
    buffer_free(&variables);
    buffer_free(&inputs);
    return str_from(buffer_finish(&text, arena));
}

// An image's name may come to stand for another image. A dry run does not know.
static bool has_other_image(const struct builder *builder)
{
    const char *id = builder->workspace->image_id;
    str recorded = builder_read_file(builder, STORED_IMAGE_FILE);
    return id && recorded.length && !str_is(recorded, id);
}

// The detected architectures that a new configuration would get here, as text.
static bool describe_archs(const struct builder *builder, str *text, struct error *error)
{
    string_list definitions = {0};
    bool ok = choices_gpu(builder->choices) || add_detected_archs(builder, &definitions, error);
    *text = str_from(argv_join(&definitions, builder->workspace->arena));
    VEC_FREE(&definitions);
    return ok;
}

// The folder may have been configured on the login node, or for another partition. A node with no
// GPU builds for those that the folder has.
static bool check_other_gpus(const struct builder *builder, bool *are_other, struct error *error)
{
    str archs = STR("");
    bool is_ours = file_exists(build_path(builder, STORED_SETTINGS_FILE));
    if (slurm_allocation() && is_ours && !describe_archs(builder, &archs, error))
        return false;
    *are_other = archs.length && !str_equal(archs, builder_read_file(builder, STORED_ARCHS_FILE));
    return true;
}

static bool write_archs(const struct builder *builder, struct error *error)
{
    const struct workspace_runner *runner = builder->workspace->runner;
    if (!slurm_allocation())
        return runner->remove(build_path(builder, STORED_ARCHS_FILE), error);
    str archs;
    return describe_archs(builder, &archs, error) &&
           runner->write_file(builder->folder, STORED_ARCHS_FILE, archs, error);
}

// A folder that the user configured has no record, which equals that of no settings.
static bool is_current(const struct builder *builder, str description)
{
    str record = builder_read_file(builder, STORED_SETTINGS_FILE);
    str_next(&record, '\n');
    return is_configured(builder) && str_equal(record, description) && !has_other_image(builder);
}

static bool write_record(const struct builder *builder, str description, bool has_failed,
                         struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    const char *record =
        arena_printf(workspace->arena, "%s\n%s%.*s", toolchain_of(workspace),
                     has_failed ? STORED_CONFIGURE_FAILED "\n" : "", STR_ARG(description));
    return workspace->runner->write_file(builder->folder, STORED_SETTINGS_FILE, str_from(record),
                                         error);
}

// Adds the defaults and the generator for a cache that starts with `users`.
static bool describe_new_cache(const struct builder *builder, const cache_entry_list *users,
                               struct cmake_configuration *configuration, struct error *error)
{
    struct workspace *workspace = builder->workspace;
    if (cmake_cache_value(users, "CMAKE_GENERATOR"))
        return true;
    string_list defaults = {0};
    bool ok = add_defaults(builder, &defaults, error);
    VEC_EACH (definition, &defaults) {
        str name = {*definition, strcspn(*definition, "=")};
        if (!cmake_cache_value(users, arena_copy(workspace->arena, name)))
            VEC_PUSH(&configuration->definitions, *definition);
    }
    VEC_FREE(&defaults);
    if (!ok || configuration->preset ||
        argv_suffix(&workspace->settings.environment, "CMAKE_GENERATOR="))
        return ok;
    const struct runner runner = workspace_query_runner(workspace);
    return cmake_choose_generator(configuration, &runner, workspace_is_native(workspace),
                                  workspace->arena, error);
}

static bool run_cmake(struct builder *builder, const struct cmake_configuration *configuration,
                      const cache_entry_list *users, struct error *error)
{
    if (!targets_request(builder, error))
        return false;
    string_list command = {0};
    cmake_configure_command(configuration, &command, builder->workspace->arena);
    return builder_run(builder, STEP_CONFIGURE, builder->source, &command, NULL, error) &&
           user_cache_note(builder, users, error);
}

// Neither ninja nor make sees that the compiler at a path is another, or that the other of the two
// has written the same objects with other flags.
static bool clean_stale_objects(const struct builder *builder, bool is_fresh, struct error *error)
{
    struct workspace *workspace = builder->workspace;
    const char *ninja = build_path(builder, "build.ninja");
    const char *make = build_path(builder, "Makefile");
    bool has_both = file_exists(ninja) && file_exists(make) && builder_owns_folder(builder);
    const char *image = text_or(workspace->image_id, STORED_NATIVE_TOOLCHAIN);
    str recorded = builder_read_file(builder, STORED_IMAGE_FILE);
    bool is_stale = recorded.length ? !str_is(recorded, image) : is_fresh;
    const char *output;
    if ((has_both || is_stale) && !WORKSPACE_PROBE(workspace, &output, error, "cmake", "--build",
                                                   builder->folder, "--target", "clean"))
        return false;
    const char *older = file_modified_ns(ninja) < file_modified_ns(make) ? ninja : make;
    if (has_both && !workspace->runner->remove(older, error))
        return false;
    return workspace->runner->write_file(builder->folder, STORED_IMAGE_FILE, str_from(image),
                                         error);
}

// Until CMake has succeeded the record says that it failed, so that the next build tries again.
static bool configure_new_cache(struct builder *builder, bool is_fresh, const string_list *settings,
                                str description, struct error *error)
{
    struct cmake_configuration configuration = {.source = builder->source,
                                                .build = builder->folder,
                                                .preset = choices_preset(builder->choices)};
    cache_entry_list users = {0};
    bool ok;
    if (is_fresh)
        ok = builder->workspace->runner->remove(build_path(builder, "CMakeFiles"), error);
    else
        ok = user_cache_read(builder, &users, error);
    ok = ok && describe_new_cache(builder, &users, &configuration, error);
    argv_add_all(&configuration.definitions, settings);
    ok = ok && write_record(builder, description, true, error) &&
         user_cache_reset(builder, &users, error) &&
         run_cmake(builder, &configuration, &users, error);
    VEC_FREE(&users);
    cmake_configuration_free(&configuration);
    if (!ok || builder->status)
        return ok;
    // Only now does the cache name the toolchain file.
    return clean_stale_objects(builder, is_fresh, error) && write_archs(builder, error) &&
           write_record(builder, describe_settings(builder, settings, STR("")), false, error);
}

static bool configure(struct builder *builder, enum configure_mode mode, bool is_fresh,
                      const string_list *settings, struct error *error)
{
    str record = STR("");
    if (mode < CONFIGURE_ALWAYS)
        record = builder_read_file(builder, STORED_SETTINGS_FILE);
    str description = describe_settings(builder, settings, record);
    bool has_other_gpus;
    if (!check_other_gpus(builder, &has_other_gpus, error))
        return false;
    if (is_fresh || has_other_gpus || !is_current(builder, description))
        return check_held_variables(builder, error) &&
               configure_new_cache(builder, is_fresh, settings, description, error);
    if (mode < CONFIGURE_ALWAYS)
        return true;
    const struct cmake_configuration same = {.source = builder->source,
                                             .build = builder->folder,
                                             .preset = choices_preset(builder->choices),
                                             .definitions = *settings};
    cache_entry_list users = {0};
    bool ok = user_cache_read(builder, &users, error) && run_cmake(builder, &same, &users, error);
    VEC_FREE(&users);
    return ok && write_record(builder, description, builder->status, error);
}

bool builder_create_folder(const struct builder *builder, struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    if (file_exists(builder->folder))
        return true;
    return workspace->runner->write_file(builder->folder, STORED_OWNER_FILE, owner_text(workspace),
                                         error) &&
           workspace->runner->write_file(builder->folder, ".gitignore", STR("*\n"), error);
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
        !workspace_prepare(workspace, error) || !builder_create_folder(builder, error))
        return false;
    if (mode != CONFIGURE_NEVER)
        builder_lock(builder);
    passed_mask_earlier(builder);
    if (!check_toolchain(builder, &is_fresh, error))
        return false;
    bool is_first = is_fresh || !is_configured(builder);
    bool holds_command = mode >= CONFIGURE_AND_HOLD;
    if (!load_choices(builder, holds_command, error) || !load_preset(builder, error))
        return false;
    if (mode == CONFIGURE_NEVER)
        return true;
    if (mode == CONFIGURE_IF_MISSING && !is_first &&
        !choices_name_any(&builder->choices[CHOSEN_BY_COMMAND]))
        return true;

    // A first build holds only the variables that it inherited, as CMake's cache would.
    struct cmake_choices *held = &builder->choices[CHOSEN_BY_CONFIGURE];
    if (holds_command || is_first)
        choices_add_inherited_variables(workspace, &held->variables);
    string_list settings = {0};
    bool ok = choices_add_definitions(workspace, builder->choices, &settings, error) &&
              configure(builder, mode, is_fresh, &settings, error);
    VEC_FREE(&settings);
    if (ok && (holds_command || (is_first && !builder->status)))
        return choices_save(workspace, builder->folder, held, error);
    return ok;
}
