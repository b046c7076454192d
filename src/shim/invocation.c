#include "shim/invocation.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/compiler/flags.h"
#include "common/compiler/response_file.h"
#include "common/shim_api/shim_protocol.h"

#define STANDARD_INPUT "<stdin>"

// What the flags say that the invocation does not keep.
struct flags_seen {
    bool builds_nothing; // a query, preprocessing, or a step that clang's driver started
    bool compile_only, has_language, has_link_input;
};

static bool is_source(const char *path, bool has_language)
{
    if (flag_operand_is_source(str_from(path)))
        return true;
    bool is_binary = STR_IS_ANY(path_extension(str_from(path)), ".o", ".obj", ".a", ".so");
    return has_language && !is_binary && file_is_regular(path);
}

static void add_operand(struct shim_invocation *invocation, const char *path,
                        struct flags_seen *seen, struct arena *arena)
{
    if (strcmp(path, "-") == 0)
        VEC_PUSH(&invocation->sources, path_absolute(arena, STANDARD_INPUT));
    else if (is_source(path, seen->has_language))
        VEC_PUSH(&invocation->sources, path_absolute(arena, path));
    else if (file_is_regular(path))
        seen->has_link_input = true;
}

static struct flags_seen read_flags(struct shim_invocation *invocation, struct arena *arena)
{
    struct flags_seen seen = {0};
    struct flag_reader reader = {.args = &invocation->args};
    struct flag flag;
    while (flag_next(&reader, &flag)) {
        if (flag.kind == FLAG_OPERAND)
            add_operand(invocation, flag.value, &seen, arena);
        else if (flag.kind == FLAG_OUTPUT)
            invocation->output = path_absolute(arena, flag.value);
        else if (flag.kind == FLAG_LANGUAGE)
            seen.has_language = true;
        else if (flag.kind == FLAG_COMPILE_ONLY)
            seen.compile_only = true;
        else if (flag.kind == FLAG_QUERY || flag.kind == FLAG_PREPROCESS_ONLY ||
                 str_is(flag.name, "-cc1"))
            seen.builds_nothing = true;
    }
    return seen;
}

// A test of the compiler by a Makefile, by CMake or by autoconf.
static bool is_probe(const struct shim_invocation *invocation, struct arena *arena)
{
    str source = str_from(invocation->sources.count ? invocation->sources.items[0] : "");
    bool discards_output = STR_IS_ANY(str_from(invocation->output), "", "/dev/null");
    if (str_ends(source, "/" STANDARD_INPUT) && discards_output)
        return true;
    if (shim_is_cmake_probe(str_from(arena_printf(arena, "%s/", invocation->directory))))
        return true;
    return str_starts(path_name(source), "conftest.");
}

void invocation_read(struct shim_invocation *invocation, const string_list *command,
                     struct arena *arena)
{
    *invocation = (struct shim_invocation){.directory = path_absolute(arena, "."), .output = ""};
    // The compiler reports a response file that cannot be read.
    struct error ignored;
    const string_list args = {.items = command->items + 1, .count = command->count - 1};
    response_file_expand(&args, RESPONSE_FILE_PEEK, arena, &invocation->args, &ignored);

    struct flags_seen seen = read_flags(invocation, arena);
    if (!*invocation->output && invocation->sources.count == 1 && seen.compile_only) {
        str stem = path_stem(path_name(str_from(invocation->sources.items[0])));
        invocation->output = path_absolute(arena, arena_printf(arena, "%.*s.o", STR_ARG(stem)));
    }
    bool has_input = invocation->sources.count || seen.has_link_input;
    invocation->is_build_step = has_input && !seen.builds_nothing && !is_probe(invocation, arena);
}

void invocation_free(struct shim_invocation *invocation)
{
    VEC_FREE(&invocation->args);
    VEC_FREE(&invocation->sources);
}

void invocation_add_flags(string_list *command, const string_list *flags)
{
    struct flag end = {.index = command->count};
    flag_find_last(command, FLAG_END_OF_OPTIONS, &end);
    string_list operands = {0};
    for (size_t i = end.index; i < command->count; i++)
        VEC_PUSH(&operands, command->items[i]);
    command->count = end.index;
    argv_add_all(command, flags);
    argv_add_all(command, &operands);
    VEC_FREE(&operands);
}
