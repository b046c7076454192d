#include "build_time/record/cmake.h"

#include "build_time/record/cmake_cache.h"
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/utf8.h"
#include "common/cmake/cache.h"
#include "common/cmake/cmake.h"
#include "common/project/project.h"
#include "common/shim_api/shim_protocol.h"

// The text of launcher.cmake, embedded by the build.
extern const char capture_launcher_script[];

// Written to the build folder only after a successful configuration.
#define CONFIGURED_MARKER ".kernkit-configured"

// CMake's output is shown only if it fails, because it would bury the build's.
static bool run_quietly(const struct runner *runner, const string_list *command, const char *action,
                        struct arena *arena, struct error *error)
{
    str output;
    if (process_capture(runner, command, NULL, arena, &output, error))
        return true;
    if (error->kind == ERROR_NOT_INSTALLED)
        return error_wrap(
            error, "%s; install CMake, or name another build with `kernkit profile -- COMMAND`",
            error->message);
    if (error->kind != ERROR_COMMAND_FAILED)
        return false;
    output = str_trim(output);
    size_t room = sizeof error->message - 200;
    size_t first_error = str_find(output, "CMake Error");
    if (first_error == STR_NOT_FOUND)
        output = utf8_take_last(output, room);
    else
        output = utf8_take(str_drop(output, first_error), room);
    return error_wrap(error, "CMake could not %s the project:\n%.*s", action, STR_ARG(output));
}

// launcher.cmake takes over the hook variable, and includes the user's own script from another.
static void rename_user_hook(string_list *definitions, struct arena *arena)
{
    VEC_EACH (definition, definitions) {
        str rest = str_from(*definition);
        if (!str_cut_prefix(&rest, CMAKE_HOOK_VARIABLE))
            continue;
        if (str_starts(rest, "=") || str_starts(rest, ":"))
            *definition = arena_printf(arena, "KERNKIT_USER_INCLUDE%s", rest.data);
    }
}

// Our own hook would replace the preset's. With -N, CMake lists a preset's variables and stops. If
// that fails, so will the configuration, which then says why.
static void add_preset_hook(const struct runner *runner, struct cmake_configuration *configuration,
                            struct arena *arena)
{
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "-S", configuration->source,
             arena_printf(arena, "--preset=%s", configuration->preset), "-N");
    str output;
    struct error ignored;
    process_capture(runner, &command, NULL, arena, &output, &ignored);
    VEC_FREE(&command);
    while (output.length) {
        str value = str_next(&output, '\n');
        str typed_name = str_trim(str_next(&value, '='));
        if (!str_is(str_next(&typed_name, ':'), CMAKE_HOOK_VARIABLE))
            continue;
        str_cut_prefix(&value, "\"");
        str_cut_suffix(&value, "\"");
        ARGV_ADD(&configuration->definitions,
                 arena_printf(arena, CMAKE_HOOK_VARIABLE "=%.*s", STR_ARG(value)));
    }
}

// The configuration that the user asked for.
static bool describe_configuration(const struct capture_options *options,
                                   struct cmake_configuration *configuration, struct arena *arena,
                                   struct error *error)
{
    if (options->preset)
        add_preset_hook(&options->runner, configuration, arena);
    argv_add_all(&configuration->definitions, &options->defaults);
    argv_add_all(&configuration->definitions, &options->definitions);
    if (options->from)
        return cmake_cache_inherit(options->from, configuration, arena, error) &&
               project_check_cmake(configuration->source, arena, error);
    if (options->preset)
        return true;
    return cmake_choose_generator(configuration, &options->runner, !options->in_container, arena,
                                  error);
}

static void add_hook(struct cmake_configuration *configuration, const char *script,
                     const char *shim, struct arena *arena)
{
    rename_user_hook(&configuration->inherited, arena);
    rename_user_hook(&configuration->definitions, arena);
    ARGV_ADD(&configuration->definitions, arena_printf(arena, CMAKE_HOOK_VARIABLE "=%s", script),
             arena_printf(arena, CMAKE_SHIM_VARIABLE "=%s", shim));
}

// The entries go in a file, because a command line would show any secret among them.
static bool write_first_cache(const struct cmake_configuration *configuration, struct error *error)
{
    if (!configuration->inherited.count)
        return true;
    struct buffer text = {0};
    VEC_EACH (entry, &configuration->inherited)
        buffer_printf(&text, "%s\n", *entry);
    bool ok = folder_create(configuration->build, error) &&
              file_write_below(configuration->build, CMAKE_CACHE_FILE, buffer_str(&text), error);
    buffer_free(&text);
    return ok;
}

static bool configure(const struct capture_options *options, const char *folder, const char *build,
                      const char *shim, struct arena *arena, struct error *error)
{
    struct cmake_configuration configuration = {
        .source = options->source, .build = build, .preset = options->preset};
    if (!describe_configuration(options, &configuration, arena, error)) {
        cmake_configuration_free(&configuration);
        return false;
    }
    const char *script = path_join(arena, folder, "launcher.cmake");
    add_hook(&configuration, script, shim, arena);
    string_list command = {0};
    cmake_configure_command(&configuration, &command, arena);
    progress_message(&options->progress,
                     arena_printf(arena, "Configuring %s in %s", configuration.source, build));

    bool ok = folder_remove(build, error) && write_first_cache(&configuration, error) &&
              file_write(script, str_from(capture_launcher_script), error) &&
              run_quietly(&options->runner, &command, "configure", arena, error);
    VEC_FREE(&command);
    cmake_configuration_free(&configuration);
    if (!ok)
        return false;
    return file_write_below(folder, PROFILE_BUILD_FOLDER "/" CONFIGURED_MARKER, STR(""), error);
}

// An object that is up to date would not be compiled, and so not be measured.
static bool clean(const struct runner *runner, const char *build, struct arena *arena,
                  struct error *error)
{
    string_list command = {0};
    const char *target = "clean";
    const struct cmake_build request = {.folder = build,
                                        .configuration = cmake_cache_configuration(build, arena),
                                        .targets = {&target, 1, 1}};
    cmake_build_command(&request, &command, arena);
    bool ok = run_quietly(runner, &command, "clean", arena, error);
    VEC_FREE(&command);
    return ok;
}

static bool remove_all_but_cache(const char *build, struct arena *arena, struct error *error)
{
    string_list names = {0};
    bool ok = folder_list(build, arena, &names, error);
    VEC_EACH (name, &names)
        if (ok && !STR_IS_ANY(str_from(*name), CMAKE_CACHE_FILE, CONFIGURED_MARKER))
            ok = folder_remove(path_join(arena, build, *name), error);
    VEC_FREE(&names);
    return ok;
}

// What the last configuration wrote among the sources is gone, so it is made again. A stamp, such
// as FetchContent's, would say that there is no need.
static bool apply_changes(const struct capture_options *options, const char *folder,
                          const char *build, struct arena *arena, struct error *error)
{
    bool wrote_sources = file_exists(path_join(arena, folder, PROFILE_REPLACED_FOLDER));
    if (!options->changes.count && !wrote_sources)
        return true;
    if (wrote_sources && !remove_all_but_cache(build, arena, error))
        return false;
    string_list command = {0};
    ARGV_ADD(&command, "cmake", build, "--no-warn-unused-cli");
    VEC_EACH (definition, &options->changes)
        ARGV_ADD(&command, arena_printf(arena, "-D%s", *definition));
    bool ok = run_quietly(&options->runner, &command, "configure", arena, error);
    VEC_FREE(&command);
    return ok;
}

static bool prepare_folder(const struct capture_options *options, const char *folder,
                           const char *build, const char *shim, struct arena *arena,
                           struct error *error)
{
    if (!options->keep_configuration || !file_exists(path_join(arena, build, CONFIGURED_MARKER)))
        return configure(options, folder, build, shim, arena, error);
    return apply_changes(options, folder, build, arena, error) &&
           clean(&options->runner, build, arena, error);
}

bool capture_cmake_prepare(const struct capture_options *options, const char *folder,
                           const char *shim, string_list *command, struct arena *arena,
                           struct error *error)
{
    const char *build = path_join(arena, folder, PROFILE_BUILD_FOLDER);
    if (options->from && file_is_same(options->from, build))
        return error_set(error,
                         "--from names kernkit's own build folder; use --no-reconfigure for that");
    if (!prepare_folder(options, folder, build, shim, arena, error))
        return false;
    const struct cmake_build request = {.folder = build,
                                        .configuration = cmake_cache_configuration(build, arena),
                                        .targets = options->targets,
                                        .jobs = options->jobs};
    cmake_build_command(&request, command, arena);
    return true;
}

const char *capture_cmake_sources(const struct capture_options *options, struct arena *arena)
{
    cache_entry_list entries = {0};
    struct error ignored;
    if (options->from)
        cmake_cache_read(options->from, &entries, arena, &ignored);
    const char *source =
        text_or(cmake_cache_value(&entries, "CMAKE_HOME_DIRECTORY"), options->source);
    VEC_FREE(&entries);
    if (!source || path_is_within(source, options->root))
        return options->root;
    return source;
}

const char *capture_cmake_describe(const struct capture_options *options, struct arena *arena)
{
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "--build");
    if (options->jobs)
        ARGV_ADD(&command, "-j", arena_printf(arena, "%d", options->jobs));
    if (options->targets.count)
        ARGV_ADD(&command, "--target");
    argv_add_all(&command, &options->targets);
    const char *text = argv_join(&command, arena);
    VEC_FREE(&command);
    return text;
}
