// A configure step may store the path of a link, so the links are permanent. Their folder is named
// by a hash of its contents and never changes, and outside a profile they just run the compiler.
#include "common/shim_api/interpose.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/shim_protocol.h"

struct interposer {
    const char *shim;
    const char *root; // has the folders of links
    string_list *environment;
    struct arena *arena;
    struct error *error;
};

void interpose_in_cmake(const char *shim, string_list *environment, struct arena *arena)
{
    static const char *const languages[] = {"C", "CXX", "CUDA", "HIP"};
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        ARGV_ADD(environment,
                 arena_printf(arena, "CMAKE_%s_COMPILER_LAUNCHER=%s", languages[i], shim));
}

// "clang++", "x86_64-linux-gnu-gcc-12", but not "clang-format" or "gcc-ar".
static bool is_compiler(str name)
{
    size_t dash = str_find_last(name, "-");
    if (dash != STR_NOT_FOUND && dash + 1 < name.length && char_is_digit(name.data[dash + 1]))
        name.length = dash;
    dash = str_find_last(name, "-");
    if (str_contains(name, "-linux"))
        name = str_drop(name, dash + 1);
    return STR_IS_ANY(name, "cc", "c++", "gcc", "g++", "clang", "clang++", "amdclang", "amdclang++",
                      "hipcc", "nvcc");
}

static void list_compilers(string_list *compilers, struct arena *arena)
{
    str rest = str_from(text_or(getenv("PATH"), ""));
    while (rest.length) {
        string_list names = {0};
        struct error ignored;
        folder_list(arena_copy(arena, str_next(&rest, ':')), arena, &names, &ignored);
        VEC_EACH (name, &names)
            if ((is_compiler(str_from(*name)) || shim_is_cache(str_from(*name))) &&
                !argv_contains(compilers, *name))
                VEC_PUSH(compilers, *name);
        VEC_FREE(&names);
    }
}

static bool make_link(const struct interposer *interposer, const char *target, const char *path)
{
    if (symlink(target, path) != 0 && errno != EEXIST)
        return error_system(interposer->error, "cannot create %s", path);
    return true;
}

// Null on failure.
static const char *make_folder(const struct interposer *interposer, const char *content)
{
    uint64_t key = str_checksum(str_checksum(STR_CHECKSUM, interposer->shim), content);
    const char *folder = arena_printf(interposer->arena, "%s/%016" PRIx64, interposer->root, key);
    if (!file_check_direct(interposer->root, path_name(str_from(folder)).data, interposer->error) ||
        !folder_create(folder, interposer->error))
        return NULL;
    return folder;
}

static bool link_on_path(const struct interposer *interposer, const string_list *compilers)
{
    struct arena *arena = interposer->arena;
    const char *folder = make_folder(interposer, argv_join(compilers, arena));
    if (!folder)
        return false;
    if (!file_write_below(folder, SHIM_LINKS_MARKER, STR(""), interposer->error))
        return false;
    VEC_EACH (name, compilers)
        if (!make_link(interposer, interposer->shim, path_join(arena, folder, *name)))
            return false;
    ARGV_ADD(interposer->environment,
             arena_printf(arena, "PATH=%s:%s", folder, text_or(getenv("PATH"), "")));
    return true;
}

// Sets `variable` to `value`, a compiler and its options, with a link in the compiler's place.
static bool wrap(const struct interposer *interposer, const char *variable, const char *value)
{
    struct arena *arena = interposer->arena;
    str options = str_trim(str_from(value));
    // A value that names a file is one path, even if it has spaces.
    char separator = file_is_regular(value) ? '\0' : ' ';
    str first = str_next(&options, separator);
    const char *program = arena_copy(arena, first);
    if (!strchr(program, '/')) {
        // The links on PATH already cover these names.
        if (is_compiler(first) || shim_is_cache(first))
            return true;
        program = path_find_program(arena, program, NULL);
    }
    if (!program || !file_is_regular(program))
        return true;

    program = path_absolute(arena, program);
    const char *folder = make_folder(interposer, program);
    if (!folder)
        return false;
    const char *link = path_join(arena, folder, path_name(str_from(program)).data);
    ARGV_ADD(interposer->environment, arena_printf(arena, "%s=%s%s%.*s", variable, link,
                                                   options.length ? " " : "", STR_ARG(options)));
    return make_link(interposer, program, arena_printf(arena, "%s" SHIM_TARGET_SUFFIX, link)) &&
           make_link(interposer, interposer->shim, link);
}

// Build scripts find the toolkit two levels above the compiler on PATH, which is now a link to the
// shim. So the toolkit's variable is set to what they would have found. Returns the path of the
// toolkit's compiler, or null if there is none.
static const char *pin_toolkit(const struct interposer *interposer, const char *compiler,
                               const char *variable, const char *other_variable)
{
    struct arena *arena = interposer->arena;
    const char *home = text_or(getenv(variable), getenv(other_variable));
    if (!home) {
        const char *program = path_find_program(arena, compiler, NULL);
        char real[PATH_MAX];
        if (!program || !realpath(program, real))
            return NULL;
        home = arena_copy(arena, path_folder(path_folder(str_from(real))));
        ARGV_ADD(interposer->environment, arena_printf(arena, "%s=%s", variable, home));
    }
    return arena_printf(arena, "%s/bin/%s", home, compiler);
}

// PyTorch's extensions run the toolkit's compiler by its full path unless PYTORCH_NVCC is set. With
// both toolkits installed, it is not known which one PyTorch will use.
static bool wrap_toolkits(const struct interposer *interposer)
{
    const char *nvcc = pin_toolkit(interposer, "nvcc", "CUDA_HOME", "CUDA_PATH");
    const char *hipcc = pin_toolkit(interposer, "hipcc", "ROCM_HOME", "ROCM_PATH");
    bool has_one_toolkit = (nvcc && !hipcc) || (hipcc && !nvcc);
    if (getenv("PYTORCH_NVCC") || !has_one_toolkit)
        return true;
    return wrap(interposer, "PYTORCH_NVCC", text_or(nvcc, hipcc));
}

// make and the shell split a variable such as CC at spaces, and PATH is split at colons.
static bool can_hold_links(const char *folder)
{
    struct error ignored;
    return !strpbrk(folder, " \t\n:;'\"$&()#\\") && folder_create(folder, &ignored) &&
           access(folder, W_OK) == 0;
}

// Null on failure.
static const char *choose_root(const char *fallback_folder, struct arena *arena,
                               struct error *error)
{
    const char *folder = path_of_user(arena, "XDG_CACHE_HOME", ".cache", "kernkit/launchers");
    if (folder && can_hold_links(folder))
        return folder;
    folder = path_join(arena, fallback_folder, "launchers");
    if (can_hold_links(folder))
        return folder;
    folder = mkdtemp(arena_printf(arena, "/tmp/kernkit-launchers-XXXXXX"));
    if (!folder)
        error_system(error, "cannot create a folder for the compiler links; set XDG_CACHE_HOME");
    return folder;
}

bool interpose_everywhere(const char *shim, const char *fallback_folder, string_list *environment,
                          struct arena *arena, struct error *error)
{
    static const char *const variables[] = {"CC",   "CXX",   "CUDACXX",     "HIPCXX",
                                            "NVCC", "HIPCC", "PYTORCH_NVCC"};
    const char *root = choose_root(fallback_folder, arena, error);
    if (!root)
        return false;
    const struct interposer interposer = {shim, root, environment, arena, error};
    interpose_in_cmake(shim, environment, arena);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value && !wrap(&interposer, variables[i], value))
            return false;
    }
    if (!wrap_toolkits(&interposer))
        return false;
    string_list compilers = {0};
    list_compilers(&compilers, arena);
    bool ok = link_on_path(&interposer, &compilers);
    VEC_FREE(&compilers);
    return ok;
}
