#include "shim/invocation.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/shim_protocol.h"
#include "shim/response.h"

#define STANDARD_INPUT "<stdin>"

static bool only_asks(str word)
{
    return STR_IS_ANY(word, "-E", "-M", "-MM", "-###", "--version", "--help", "--preprocess",
                      "--dryrun", "-dryrun", "--generate-dependencies",
                      "--generate-nonsystem-dependencies", "-cc1") ||
           str_starts(word, "-print-") || str_starts(word, "--print-") ||
           STR_IS_ANY(word, "-dumpversion", "-dumpfullversion", "-dumpmachine", "-dumpspecs");
}

// Only those whose value could be mistaken for a source, or for another option, matter.
static bool takes_a_value(str word)
{
    // nvcc's -Xcompiler=-fPIC has its value in it; clang's -Xopenmp-target=TRIPLE does not.
    bool forwards = str_starts(word, "-X") &&
                    (!str_contains(word, "=") || str_starts(word, "-Xopenmp-target="));
    return forwards ||
           STR_IS_ANY(word, "-include", "-include-pch", "--pre-include", "-imacros", "-MF", "-MT",
                      "-MQ", "-MJ", "-D", "-U", "-I", "-T", "-mllvm", "-ccbin", "--compiler-bindir",
                      "--compiler-options", "--linker-options", "--ptxas-options", "--include",
                      "--config", "-specs", "--serialize-diagnostics", "--dependency-output",
                      "--time", "-time", "-dumpbase", "-dumpbase-ext", "-ivfsoverlay");
}

static bool is_source(const char *path, bool language_is_named)
{
    str extension = path_extension(str_from(path));
    if (STR_IS_ANY(extension, ".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".cppm",
                   ".ixx", ".cu", ".hip", ".cl", ".m", ".mm", ".i", ".ii", ".s", ".S", ".h", ".hh",
                   ".hpp", ".hxx"))
        return true;
    return language_is_named && !STR_IS_ANY(extension, ".o", ".obj", ".a", ".so") &&
           file_is_regular(path);
}

// The file of "-oFILE" or "--output=FILE", or null. A few other options start with "-o" too.
static const char *joined_output(str word)
{
    static const char *const others[] = {"-obj",     "-odir",       "-opt", "-openmp",
                                         "-offload", "-order_file", "-ofc"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (str_starts(word, others[i]) && !str_ends(word, ".o"))
            return NULL;
    bool found = str_cut_prefix(&word, "--output=") || str_cut_prefix(&word, "--output-file=") ||
                 str_cut_prefix(&word, "-o=") || str_cut_prefix(&word, "-o");
    return found ? word.data : NULL;
}

static bool is_probe(const struct invocation *invocation, struct arena *arena)
{
    const char *source = invocation->sources.count ? invocation->sources.items[0] : "";
    bool keeps_nothing = !*invocation->output || strcmp(invocation->output, "/dev/null") == 0;
    return (str_ends(str_from(source), "/" STANDARD_INPUT) && keeps_nothing) ||
           shim_is_cmake_probe(str_from(arena_printf(arena, "%s/", invocation->directory))) ||
           str_starts(path_name(str_from(source)), "conftest.");
}

void invocation_read(struct invocation *invocation, const string_list *command, struct arena *arena)
{
    *invocation = (struct invocation){.directory = path_absolute(arena, "."), .output = ""};
    response_expand(command, arena, &invocation->words);

    const string_list *words = &invocation->words;
    bool asks = false, language_is_named = false, has_input = false;
    for (size_t i = 0; i < words->count; i++) {
        str word = str_from(words->items[i]);
        const char *value = i + 1 < words->count ? words->items[i + 1] : "";
        if (STR_IS_ANY(word, "-o", "--output", "--output-file")) {
            invocation->output = path_absolute(arena, value);
            i++;
        } else if (str_is(word, "-x") || takes_a_value(word)) {
            language_is_named |= str_is(word, "-x");
            i++;
        } else if (joined_output(word)) {
            invocation->output = path_absolute(arena, joined_output(word));
        } else if (str_is(word, "-")) {
            VEC_PUSH(&invocation->sources, path_absolute(arena, STANDARD_INPUT));
        } else if (str_starts(word, "-")) {
            asks |= only_asks(word);
            language_is_named |= str_starts(word, "-x");
        } else if (is_source(word.data, language_is_named)) {
            VEC_PUSH(&invocation->sources, path_absolute(arena, word.data));
        } else {
            has_input |= file_is_regular(word.data);
        }
    }
    if (!*invocation->output && invocation->sources.count == 1 && argv_contains(words, "-c")) {
        str stem = path_stem(path_name(str_from(invocation->sources.items[0])));
        invocation->output = path_absolute(arena, arena_printf(arena, "%.*s.o", STR_ARG(stem)));
    }
    invocation->does_work =
        !asks && (invocation->sources.count || has_input) && !is_probe(invocation, arena);
}

void invocation_free(struct invocation *invocation)
{
    VEC_FREE(&invocation->words);
    VEC_FREE(&invocation->sources);
}

void invocation_add_flags(string_list *command, const string_list *flags)
{
    size_t end = 1;
    while (end < command->count && strcmp(command->items[end], "--") != 0)
        end++;
    string_list files = {0};
    for (size_t i = end; i < command->count; i++)
        VEC_PUSH(&files, command->items[i]);
    command->count = end;
    argv_add_all(command, flags);
    argv_add_all(command, &files);
    VEC_FREE(&files);
}
