#include "common/cmake/cmake.h"

#include <inttypes.h>

#include "common/base/argv.h"

void cmake_configuration_free(struct cmake_configuration *configuration)
{
    VEC_FREE(&configuration->inherited);
    VEC_FREE(&configuration->definitions);
}

bool cmake_choose_generator(struct cmake_configuration *configuration, const struct runner *runner,
                            bool is_local, struct arena *arena, struct error *error)
{
    if (is_local && getenv("CMAKE_GENERATOR"))
        return true;
    string_list command = {0};
    ARGV_ADD(&command, "ninja", "--version");
    str output;
    struct error failure;
    bool has_ninja = process_capture(runner, &command, NULL, arena, &output, &failure);
    VEC_FREE(&command);
    if (has_ninja)
        configuration->generator = "Ninja";
    else if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    return true;
}

// kernkit defines variables, such as GPU_TARGETS, that many projects never read. CMake is told not
// to warn of those.
void cmake_configure_command(const struct cmake_configuration *configuration, string_list *command,
                             struct arena *arena)
{
    ARGV_ADD(command, "cmake", "-S", configuration->source, "-B", configuration->build,
             "--no-warn-unused-cli");
    if (configuration->preset)
        ARGV_ADD(command, "--preset", configuration->preset);
    if (configuration->generator)
        ARGV_ADD(command, "-G", configuration->generator);
    VEC_EACH (definition, &configuration->definitions)
        ARGV_ADD(command, arena_printf(arena, "-D%s", *definition));
}

void cmake_build_command(const struct cmake_build *build, string_list *command, struct arena *arena)
{
    ARGV_ADD(command, "cmake", "--build", build->folder);
    if (build->jobs)
        ARGV_ADD(command, "--parallel", arena_printf(arena, "%" PRId64, build->jobs));
    if (build->configuration)
        ARGV_ADD(command, "--config", build->configuration);
    if (build->cleans_first)
        ARGV_ADD(command, "--clean-first");
    if (build->is_verbose)
        ARGV_ADD(command, "--verbose");
    if (build->targets.count)
        ARGV_ADD(command, "--target");
    argv_add_all(command, &build->targets);
}

void cmake_list_presets_command(string_list *command)
{
    ARGV_ADD(command, "cmake", "--list-presets");
}

// CMake prints each as `  "name" - Display name`.
void cmake_read_presets(str output, string_list *names, struct arena *arena)
{
    while (output.length) {
        str line = str_next(&output, '\n');
        if (str_cut_prefix(&line, "  \""))
            VEC_PUSH(names, arena_copy(arena, str_next(&line, '"')));
    }
}
