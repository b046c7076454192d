#include "cli/ck.h"

#include "common/base/argv.h"
#include "common/base/path.h"
#include "workspace/container/settings.h"

static const struct option_default ck_option_defaults[] = {
    {"name", .variable = "CK_CONTAINER_NAME"},
    {"image", .variable = "CK_DOCKER_IMAGE"},
    {"gpu", .variable = "CK_GPU_TARGET"},
    {"build-dir", .variable = "CK_BUILD_DIR"},
    {"granularity", .variable = "CK_BUILD_ANALYSIS_GRANULARITY"},
    {0},
};

static const struct option_default ck_analysis_option_defaults[] = {
    {"name", .variable = "CK_CONTAINER_NAME"},
    {"image", .variable = "CK_DOCKER_IMAGE"},
    {"gpu", .variable = "CK_GPU_TARGET"},
    {"granularity", .variable = "CK_BUILD_ANALYSIS_GRANULARITY", .value = "1"},
    {0},
};

static const struct workspace_defaults ck_workspace_defaults = {
    .image = "rocm/composable_kernel:ck_ub24.04_rocm7.0.1",
    .pulls_image = true,
    .branch_name_prefix = "ck",
    .project_alias = "/workspace",
    .execs_at_root = true,
    .build_type = "Release",
    .compiler = "/opt/rocm/llvm/bin/clang++",
    .compiler_prefix_path = "/opt/rocm",
    // Composable Kernel keeps its tests out of the default target.
    .tests_target = "tests",
};

// Removes the first argument and returns it.
static const char *shift(string_list *args)
{
    args->count--;
    return *args->items++;
}

static bool next_is_option(const string_list *args)
{
    return args->count && args->items[0][0] == '-' && strcmp(args->items[0], "--") != 0;
}

// kernkit uses a terminal whenever there is one, so -i is dropped. After the command's name, -i
// belongs to the command.
static void translate_exec(string_list args, string_list *out)
{
    while (next_is_option(&args)) {
        const char *option = shift(&args);
        if (STR_IS_ANY(str_from(option), "-i", "-it", "--interactive"))
            continue;
        VEC_PUSH(out, option);
        if (STR_IS_ANY(str_from(option), "--name", "-w", "--workdir", "-e") && args.count)
            VEC_PUSH(out, shift(&args));
    }
    argv_add_all(out, &args);
}

static void translate_dtypes(string_list args, string_list *out, struct arena *arena)
{
    while (args.count) {
        str arg = str_from(shift(&args));
        if (str_is(arg, "--dtypes") && args.count)
            VEC_PUSH(out, arena_printf(arena, "-DDTYPES=%s", shift(&args)));
        else if (str_cut_prefix(&arg, "--dtypes="))
            VEC_PUSH(out, arena_printf(arena, "-DDTYPES=%s", arg.data));
        else
            VEC_PUSH(out, arg.data);
    }
}

static void translate_test(string_list args, string_list *out)
{
    string_list for_program = {0};
    while (args.count) {
        str arg = str_from(shift(&args));
        if (str_is(arg, "--"))
            break;
        if (str_starts(arg, "--gtest_"))
            VEC_PUSH(&for_program, arg.data);
        else if (str_is(arg, "--smoke"))
            VEC_PUSH(out, "--label=SMOKE_TEST");
        else if (str_is(arg, "--regression"))
            VEC_PUSH(out, "--label=REGRESSION_TEST");
        else if (!str_is(arg, "--all"))
            VEC_PUSH(out, arg.data);
    }
    argv_add_all(&for_program, &args);
    if (for_program.count)
        ARGV_ADD(out, "--");
    argv_add_all(out, &for_program);
    VEC_FREE(&for_program);
}

static void translate_ck_docker(string_list args, string_list *out, struct arena *arena)
{
    if (!args.count)
        return;
    str command = str_from(shift(&args));
    VEC_PUSH(out, command.data);
    bool has_operand = args.count && args.items[0][0] != '-';
    if (has_operand && STR_IS_ANY(command, "start", "stop", "status", "shell"))
        ARGV_ADD(out, "--name");
    if (str_is(command, "exec"))
        translate_exec(args, out);
    else if (str_is(command, "test"))
        translate_test(args, out);
    else
        translate_dtypes(args, out, arena);
}

static void translate_ck_exec(string_list args, string_list *out, struct arena *arena)
{
    (void)arena;
    ARGV_ADD(out, "exec");
    translate_exec(args, out);
}

static void translate_ck_build_analysis(string_list args, string_list *out, struct arena *arena)
{
    (void)arena;
    // With no target it would build the whole library, which takes hours.
    if (!args.count) {
        ARGV_ADD(out, "profile", "--help");
        return;
    }
    ARGV_ADD(out, "profile", "--full", "--output=build_time_analysis_report.md");
    argv_add_all(out, &args);
}

static const struct ck_script {
    const char *name;
    void (*translate)(string_list args, string_list *out, struct arena *arena);
    const struct option_default *option_defaults;
} ck_scripts[] = {
    {"ck-docker", translate_ck_docker, ck_option_defaults},
    {"ck-exec", translate_ck_exec, ck_option_defaults},
    {"ck-build-analysis", translate_ck_build_analysis, ck_analysis_option_defaults},
};

static const struct ck_script *find_script(const char *program)
{
    for (size_t i = 0; i < COUNT_OF(ck_scripts); i++)
        if (str_is(path_name(str_from(program)), ck_scripts[i].name))
            return &ck_scripts[i];
    return NULL;
}

struct program_defaults ck_defaults(const char *program)
{
    const struct ck_script *script = find_script(program);
    if (!script)
        return (struct program_defaults){0};
    return (struct program_defaults){script->name, script->option_defaults, &ck_workspace_defaults};
}

struct program_defaults ck_translate(const char *program, string_list *args, struct arena *arena)
{
    const struct ck_script *script = find_script(program);
    if (script) {
        string_list translated = {0};
        script->translate(*args, &translated, arena);
        VEC_FREE(args);
        *args = translated;
    }
    return ck_defaults(program);
}
