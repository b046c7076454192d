// Most of their options are kernkit's already. These are the rest.
#include "cli/ck.h"

#include "common/base/argv.h"
#include "common/base/path.h"

static void adopt_variables(void)
{
    static const char *const pairs[][2] = {
        {"CK_CONTAINER_NAME", "KERNKIT_NAME"},
        {"CK_DOCKER_IMAGE", "KERNKIT_IMAGE"},
        {"CK_GPU_TARGET", "KERNKIT_GPU"},
        {"CK_BUILD_DIR", "KERNKIT_BUILD_DIR"},
        {"CK_BUILD_ANALYSIS_GRANULARITY", "KERNKIT_GRANULARITY"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *value = getenv(pairs[i][0]);
        if (value && *value)
            setenv(pairs[i][1], value, true);
    }
}

// A terminal is used where there is one, so there is no need to ask. After the command's name, -i
// is the command's.
static void translate_exec(const char *const *words, size_t count, string_list *out)
{
    size_t at = 0;
    for (; at < count && words[at][0] == '-' && strcmp(words[at], "--") != 0; at++) {
        if (STR_IS_ANY(str_from(words[at]), "-i", "-it", "--interactive"))
            continue;
        VEC_PUSH(out, words[at]);
        if (STR_IS_ANY(str_from(words[at]), "--name", "-w", "--workdir", "-e") && at + 1 < count)
            VEC_PUSH(out, words[++at]);
    }
    for (; at < count; at++)
        VEC_PUSH(out, words[at]);
}

static void translate_configure(const char *const *words, size_t count, string_list *out,
                                struct arena *arena)
{
    for (size_t at = 0; at < count; at++) {
        str word = str_from(words[at]);
        if (str_is(word, "--dtypes") && at + 1 < count)
            VEC_PUSH(out, arena_printf(arena, "-DDTYPES=%s", words[++at]));
        else
            VEC_PUSH(out, str_cut_prefix(&word, "--dtypes=")
                              ? arena_printf(arena, "-DDTYPES=%s", word.data)
                              : words[at]);
    }
}

static void translate_test(const char *const *words, size_t count, string_list *out)
{
    string_list arguments = {0};
    size_t at = 0;
    for (; at < count && strcmp(words[at], "--") != 0; at++) {
        str word = str_from(words[at]);
        if (str_starts(word, "--gtest_"))
            VEC_PUSH(&arguments, words[at]);
        else if (STR_IS_ANY(word, "--smoke", "--regression"))
            VEC_PUSH(out,
                     str_is(word, "--smoke") ? "--label=SMOKE_TEST" : "--label=REGRESSION_TEST");
        else if (!str_is(word, "--all"))
            VEC_PUSH(out, words[at]);
    }
    for (at++; at < count; at++)
        VEC_PUSH(&arguments, words[at]);
    if (arguments.count)
        ARGV_ADD(out, "--");
    argv_add_all(out, &arguments);
    VEC_FREE(&arguments);
}

static void translate_docker(const string_list *words, string_list *out, struct arena *arena)
{
    if (!words->count)
        return;
    str verb = str_from(words->items[0]);
    const char *const *rest = words->items + 1;
    size_t count = words->count - 1;
    VEC_PUSH(out, words->items[0]);
    if (STR_IS_ANY(verb, "start", "stop", "status", "shell") && count && rest[0][0] != '-')
        ARGV_ADD(out, "--name");
    if (str_is(verb, "exec"))
        translate_exec(rest, count, out);
    else if (str_is(verb, "test"))
        translate_test(rest, count, out);
    else
        translate_configure(rest, count, out, arena);
}

bool ck_translate(const char *program, string_list *words, struct arena *arena)
{
    str name = path_name(str_from(program));
    string_list out = {0};
    if (!STR_IS_ANY(name, "ck-docker", "ck-exec", "ck-build-analysis"))
        return false;
    adopt_variables();
    if (str_is(name, "ck-docker")) {
        translate_docker(words, &out, arena);
    } else if (str_is(name, "ck-exec")) {
        ARGV_ADD(&out, "exec");
        translate_exec(words->items, words->count, &out);
    } else {
        setenv("KERNKIT_GRANULARITY", "1", false);
        // With no target it would build all of the library, for hours.
        ARGV_ADD(&out, "profile",
                 words->count ? "--output=build_time_analysis_report.md" : "--help");
        argv_add_all(&out, words);
    }
    VEC_FREE(words);
    *words = out;
    return true;
}
