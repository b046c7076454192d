#include "build_time/record/cmake.h"

#include "build_time/record/cmake_cache.h"
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"
#include "common/base/utf8.h"
#include "common/project/project.h"
#include "common/shim_api/shim_protocol.h"

// Made from launcher.cmake by the build.
extern const char capture_launcher_script[];

// Only a configuration that succeeded leaves this behind.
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

// Our script takes the place of the user's, and then includes it.
static const char *make_way_for_hook(const char *word, struct arena *arena)
{
    str rest = str_from(word);
    bool is_hook = str_cut_prefix(&rest, "-D" CMAKE_HOOK_VARIABLE) &&
                   (str_starts(rest, "=") || str_starts(rest, ":"));
    return is_hook ? arena_printf(arena, "-DKERNKIT_USER_INCLUDE%s", rest.data) : word;
}

static bool add_generator(const struct capture_options *options, string_list *command,
                          struct arena *arena, struct error *error)
{
    if (!options->far_shim && getenv("CMAKE_GENERATOR"))
        return true;
    const char *words[] = {"ninja", "--version"};
    struct error failure;
    str output;
    if (process_capture(&options->runner, &(string_list){words, COUNT_OF(words), 0}, NULL, arena,
                        &output, &failure))
        ARGV_ADD(command, "-G", "Ninja");
    else if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    return true;
}

static bool configure(const struct capture_options *options, const char *folder, const char *build,
                      const char *shim, struct arena *arena, struct error *error)
{
    const char *source = options->source, *script = path_join(arena, folder, "launcher.cmake");
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "-B", build, "--no-warn-unused-cli");
    bool ok = true;
    if (options->from)
        ok = cmake_cache_inherit(options->from, build, &source, &command, arena, error) &&
             project_check_cmake(source, arena, error);
    else if (options->preset)
        ARGV_ADD(&command, "--preset", options->preset);
    else
        ok = add_generator(options, &command, arena, error);
    VEC_EACH (definition, &options->defaults)
        ARGV_ADD(&command, arena_printf(arena, "-D%s", *definition));
    VEC_EACH (definition, &options->definitions)
        ARGV_ADD(&command, arena_printf(arena, "-D%s", *definition));
    VEC_EACH (word, &command)
        *word = make_way_for_hook(*word, arena);
    ARGV_ADD(&command, "-S", source, arena_printf(arena, "-D" CMAKE_HOOK_VARIABLE "=%s", script),
             arena_printf(arena, "-D" CMAKE_SHIM_VARIABLE "=%s", shim));

    if (ok)
        progress_message(&options->progress,
                         arena_printf(arena, "Configuring %s in %s", source, build));
    ok = ok && folder_remove(build, error) &&
         file_write(script, str_from(capture_launcher_script), error) &&
         run_quietly(&options->runner, &command, "configure", arena, error) &&
         file_write(path_join(arena, build, CONFIGURED_MARKER), STR(""), error);
    VEC_FREE(&command);
    return ok;
}

// An object that is up to date would not be compiled, and so not be measured.
static bool clean(const struct runner *runner, const char *build, struct arena *arena,
                  struct error *error)
{
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "--build", build, "--target", "clean");
    bool ok = run_quietly(runner, &command, "clean", arena, error);
    VEC_FREE(&command);
    return ok;
}

static void add_targets(const struct capture_options *options, string_list *command)
{
    if (options->targets.count)
        ARGV_ADD(command, "--target");
    argv_add_all(command, &options->targets);
}

bool cmake_prepare(const struct capture_options *options, const char *folder, const char *shim,
                   string_list *command, struct arena *arena, struct error *error)
{
    const char *build = path_join(arena, folder, PROFILE_BUILD_FOLDER);
    if (options->from && file_is_same(options->from, build))
        return error_set(error,
                         "--from names kernkit's own build folder; use --no-reconfigure for that");
    ARGV_ADD(command, "cmake", "--build", build, "--parallel",
             arena_printf(arena, "%d", options->jobs));
    add_targets(options, command);
    if (options->keep_configuration && file_exists(path_join(arena, build, CONFIGURED_MARKER)))
        return clean(&options->runner, build, arena, error);
    return configure(options, folder, build, shim, arena, error);
}

const char *cmake_describe(const struct capture_options *options, struct arena *arena)
{
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "--build", "-j", arena_printf(arena, "%d", options->jobs));
    add_targets(options, &command);
    const char *text = argv_join(&command, arena);
    VEC_FREE(&command);
    return text;
}
