#include "graph_run/driver/invocation.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "graph_run/abi/hiprt_protocol.h"

enum {
    MAX_RESPONSE_FILE_DEPTH = 16
};

enum use {
    TO_COMPILE = 1,
    TO_HOST = 2,
    TO_LINK = 4,
    TO_DEPENDENCIES = 8,
    TO_HIP = 16,
    TAKES_VALUE = 32, // as the next word, if it is not joined
    IS_PREFIX = 64,
    VALUED = TAKES_VALUE | IS_PREFIX,
};

// The first match counts. Any other flag goes to each compile and to the linker. A row with no
// destination is about the GPU's own code, AMD's runtime or hipcc itself, and is dropped.
static const struct {
    const char *name;
    unsigned uses;
} flags[] = {
    {"--offload-arch", VALUED},
    {"--amdgpu-target", VALUED},
    {"--cuda-gpu-arch", VALUED},
    {"--offload-", IS_PREFIX},
    {"--hip-link", 0},
    {"--hip-device-lib", IS_PREFIX},
    {"--rocm-device-lib-path", IS_PREFIX},
    {"--hipcc", IS_PREFIX},
    {"--amdhsa-code-object-version", IS_PREFIX},
    {"-use-staticlib", 0},
    {"-use-sharedlib", 0},
    {"-fgpu-rdc", 0},
    {"-fno-gpu-rdc", 0},
    {"-flto", IS_PREFIX},
    {"-mllvm", TAKES_VALUE},
    {"-mcode-object-version", IS_PREFIX},
    {"-parallel-jobs", IS_PREFIX},
    {"-save-temps", IS_PREFIX},
    {"--save-temps", IS_PREFIX},
    {"-Xoffload-linker", TAKES_VALUE},
    {"-lamdhip64", 0},
    {"--rocm-path", IS_PREFIX | TO_HIP},
    {"--hip-path", IS_PREFIX | TO_HIP},
    {"--hip-version", IS_PREFIX | TO_HIP},
    {"-MF", VALUED | TO_DEPENDENCIES},
    {"-MT", VALUED | TO_DEPENDENCIES},
    {"-MQ", VALUED | TO_DEPENDENCIES},
    {"-MJ", VALUED | TO_DEPENDENCIES},
    {"-M", IS_PREFIX | TO_DEPENDENCIES},
    {"-fsanitize", IS_PREFIX | TO_HOST | TO_LINK},
    {"-fprofile-", IS_PREFIX | TO_HOST | TO_LINK},
    {"-fcoverage-", IS_PREFIX | TO_HOST},
    {"--coverage", TO_HOST | TO_LINK},
    {"-ftime-trace", IS_PREFIX | TO_HOST},
    {"-g", IS_PREFIX | TO_HOST},
    {"-I", VALUED | TO_COMPILE},
    {"-D", VALUED | TO_COMPILE},
    {"-U", VALUED | TO_COMPILE},
    {"-isystem", VALUED | TO_COMPILE},
    {"-iquote", VALUED | TO_COMPILE},
    {"-idirafter", VALUED | TO_COMPILE},
    {"-include-pch", VALUED | TO_COMPILE},
    {"-include", VALUED | TO_COMPILE},
    {"-imacros", VALUED | TO_COMPILE},
    {"-Xclang", TAKES_VALUE | TO_COMPILE},
    {"-Xpreprocessor", TAKES_VALUE | TO_COMPILE},
    {"-Xarch_device", TAKES_VALUE | TO_COMPILE},
    {"-Xarch_host", TAKES_VALUE | TO_COMPILE},
    {"--std", VALUED | TO_COMPILE},
    {"--sysroot", VALUED | TO_COMPILE | TO_LINK},
    {"-isysroot", VALUED | TO_COMPILE | TO_LINK},
    {"-target", TAKES_VALUE | TO_COMPILE | TO_LINK},
    {"--param", TAKES_VALUE | TO_COMPILE},
    {"-B", VALUED | TO_COMPILE | TO_LINK},
    {"-L", VALUED | TO_LINK},
    {"-l", VALUED | TO_LINK},
    {"-Wl,", IS_PREFIX | TO_LINK},
    {"-Xlinker", TAKES_VALUE | TO_LINK},
    {"-rpath", TAKES_VALUE | TO_LINK},
    {"-T", TAKES_VALUE | TO_LINK},
    {"-u", TAKES_VALUE | TO_LINK},
    {"-z", TAKES_VALUE | TO_LINK},
    {"-shared", TO_LINK},
};

static const char *language_of(const char *path)
{
    str extension = path_extension(str_from(path));
    if (STR_IS_ANY(extension, ".hip", ".cu", ".cuh", ".cpp", ".cc", ".cxx", ".C", ".c++"))
        return "hip";
    return str_is(extension, ".c")   ? "c"
           : str_is(extension, ".s") ? "assembler"
           : str_is(extension, ".S") ? "assembler-with-cpp"
                                     : NULL;
}

bool invocation_takes_file(const char *path)
{
    return language_of(path) || STR_IS_ANY(path_extension(str_from(path)), ".o", ".a");
}

static bool expand(const string_list *words, string_list *all, int depth, struct arena *arena,
                   struct error *error)
{
    bool ok = depth < MAX_RESPONSE_FILE_DEPTH || error_set(error, "response files name each other");
    for (size_t i = 0; ok && i < words->count; i++) {
        const char *word = words->items[i];
        if (word[0] != '@') {
            VEC_PUSH(all, word);
            continue;
        }
        string_list inner = {0};
        str text = STR("");
        ok = file_read(word + 1, arena, &text, error);
        argv_split_file(text, arena, &inner);
        ok = ok && expand(&inner, all, depth + 1, arena, error);
        VEC_FREE(&inner);
    }
    return ok;
}

// A build for several GPUs runs as the default one if that is among them, and else as the first.
static void choose_gpu(struct invocation *invocation, str list, struct arena *arena)
{
    while (list.length) {
        str target = str_next(&list, ','), name = str_next(&target, ':');
        if (!STR_IS_ANY(name, "", "native", "gfx000") &&
            (!invocation->gpu || str_is(name, HIPRT_DEFAULT_GPU)))
            invocation->gpu = arena_copy(arena, name);
    }
}

static void note_flag(struct invocation *invocation, str word, const char *value,
                      struct arena *arena)
{
    str rest = word, name = str_next(&rest, '=');
    if (STR_IS_ANY(name, "--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"))
        choose_gpu(invocation, value ? str_from(value) : rest, arena);
    if (STR_IS_ANY(word, "-E", "-S", "-M", "-MM", "-fsyntax-only"))
        invocation->goal = GOAL_OTHER;
    if (STR_IS_ANY(word, "-fgpu-rdc", "-fno-gpu-rdc"))
        invocation->is_relocatable = str_is(word, "-fgpu-rdc");
    if (STR_IS_ANY(word, "-mwavefrontsize64", "-mno-wavefrontsize64"))
        invocation->has_wide_wavefronts = str_is(word, "-mwavefrontsize64");
    invocation->has_optimization_level |= str_starts(word, "-O");
    invocation->has_debug_level |= STR_IS_ANY(word, "-g", "-g2", "-g3") ||
                                   str_starts(word, "-ggdb") || str_starts(word, "-gdwarf");
    invocation->has_other_inputs |= str_starts(word, "-l") || str_starts(word, "-Wl,");
}

// Returns whether it took `next` as its value.
static bool add_flag(struct invocation *invocation, const char *word, const char *next,
                     struct arena *arena)
{
    unsigned uses = TO_COMPILE | TO_LINK;
    const char *value = NULL;
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        bool is_whole = strcmp(word, flags[i].name) == 0;
        if (is_whole || (flags[i].uses & IS_PREFIX && str_starts(str_from(word), flags[i].name))) {
            uses = flags[i].uses;
            value = is_whole && uses & TAKES_VALUE ? next : NULL;
            break;
        }
    }
    note_flag(invocation, str_from(word), value, arena);
    string_list *lists[] = {&invocation->compile, &invocation->host, &invocation->link,
                            &invocation->dependencies, &invocation->hip};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (uses & 1U << i)
            ARGV_ADD(lists[i], word, value);
    return value;
}

static void add_input(struct invocation *invocation, const char *path, const char *language)
{
    str name = path_name(str_from(path));
    if (str_starts(name, "libamdhip64.so"))
        return;
    // Some builds leave `-x hip` in force over their objects.
    bool is_binary = STR_IS_ANY(path_extension(name), ".o", ".a", ".so");
    language = language && !is_binary ? language : language_of(path);
    if (language)
        VEC_PUSH(&invocation->sources,
                 (struct source){path, strcmp(language, "cu") == 0 ? "hip" : language,
                                 invocation->link.count});
    else
        invocation->has_other_inputs = true;
    VEC_PUSH(&invocation->link, path);
}

// hipcc takes more flags from these. Those for the linker would be unused with -c.
static void add_variables(string_list *all, struct arena *arena)
{
    const char *compile = getenv("HIPCC_COMPILE_FLAGS_APPEND"),
               *link = getenv("HIPCC_LINK_FLAGS_APPEND");
    VEC_EACH (word, all)
        link = strcmp(*word, "-c") == 0 ? NULL : link;
    argv_split(str_from(compile ? compile : ""), arena, all);
    argv_split(str_from(link ? link : ""), arena, all);
}

bool invocation_read(struct invocation *invocation, const string_list *words, struct arena *arena,
                     struct error *error)
{
    *invocation = (struct invocation){0};
    string_list all = {0};
    const char *language = NULL;
    bool ok = expand(words, &all, 0, arena, error);
    add_variables(&all, arena);
    VEC_PUSH(&all, NULL);
    for (size_t i = 0; ok && all.items[i]; i++) {
        const char *word = all.items[i], *next = all.items[i + 1];
        if (word[0] != '-' || !word[1]) {
            add_input(invocation, word, language);
        } else if (strcmp(word, "-c") == 0) {
            invocation->goal = MAX(invocation->goal, GOAL_OBJECTS);
        } else if (STR_IS_ANY(str_from(word), "--genco", "--cuda-device-only",
                              "--offload-device-only")) {
            ok = error_set(
                error, "%s asks for a GPU's own code, which kernkit neither makes nor loads", word);
        } else if (word[1] != 'o' && word[1] != 'x') {
            i += add_flag(invocation, word, next, arena);
        } else if (!word[2] && !next) {
            ok = error_set(error, "%s needs a value", word);
        } else {
            const char *value = word[2] ? word + 2 : all.items[++i];
            if (word[1] == 'o')
                invocation->output = value;
            else
                language = strcmp(value, "none") == 0 ? NULL : value;
        }
    }
    const char *targets = getenv("HCC_AMDGPU_TARGET");
    if (!invocation->gpu && targets)
        choose_gpu(invocation, str_from(targets), arena);
    if (!invocation->sources.count && !invocation->has_other_inputs)
        invocation->goal = GOAL_OTHER;
    VEC_FREE(&all);
    return ok;
}

void invocation_free(struct invocation *invocation)
{
    VEC_FREE(&invocation->sources);
    VEC_FREE(&invocation->compile);
    VEC_FREE(&invocation->host);
    VEC_FREE(&invocation->dependencies);
    VEC_FREE(&invocation->link);
    VEC_FREE(&invocation->hip);
}
