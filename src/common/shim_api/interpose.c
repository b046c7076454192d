// A configure step may remember the path of a link. So the links are made to last: their folder is
// named after what it holds and never changes, and outside a profile they just run the compiler.
#include "common/shim_api/interpose.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/shim_protocol.h"

struct links {
    const char *shim, *home;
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
    bool has_triple = dash != STR_NOT_FOUND && str_contains(name, "-linux");
    return STR_IS_ANY(has_triple ? str_drop(name, dash + 1) : name, "cc", "c++", "gcc", "g++",
                      "clang", "clang++", "amdclang", "amdclang++", "hipcc", "nvcc");
}

static void list_compilers(string_list *compilers, struct arena *arena)
{
    const char *search = getenv("PATH");
    for (str rest = str_from(search ? search : ""); rest.length;) {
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

static bool make_link(const struct links *links, const char *target, const char *path)
{
    return symlink(target, path) == 0 || errno == EEXIST ||
           error_system(links->error, "cannot create %s", path);
}

// Null on failure.
static const char *make_folder(const struct links *links, const char *content)
{
    uint64_t key = str_checksum(str_checksum(STR_CHECKSUM, links->shim), content);
    const char *folder = arena_printf(links->arena, "%s/%016" PRIx64, links->home, key);
    return folder_create(folder, links->error) ? folder : NULL;
}

static bool put_on_path(const struct links *links)
{
    string_list compilers = {0};
    list_compilers(&compilers, links->arena);
    const char *folder = make_folder(links, argv_join(&compilers, links->arena)),
               *search = getenv("PATH");
    bool ok = folder &&
              file_write(path_join(links->arena, folder, SHIM_LINKS_MARKER), STR(""), links->error);
    for (size_t i = 0; ok && i < compilers.count; i++)
        ok = make_link(links, links->shim, path_join(links->arena, folder, compilers.items[i]));
    if (ok)
        ARGV_ADD(links->environment,
                 arena_printf(links->arena, "PATH=%s:%s", folder, search ? search : ""));
    VEC_FREE(&compilers);
    return ok;
}

// Sets `variable` to `value`, a compiler and its options, with a link in the compiler's place.
static bool wrap(const struct links *links, const char *variable, const char *value)
{
    struct arena *arena = links->arena;
    str options = str_trim(str_from(value));
    str first = file_is_regular(value) ? str_next(&options, '\0') : str_next(&options, ' ');
    const char *program = arena_copy(arena, first);
    // The links on PATH see to a compiler's bare name.
    if (!strchr(program, '/'))
        program = is_compiler(first) || shim_is_cache(first)
                      ? NULL
                      : path_find_program(arena, program, NULL);
    if (!program || !file_is_regular(program))
        return true;

    program = path_absolute(arena, program);
    const char *folder = make_folder(links, program);
    if (!folder)
        return false;
    const char *link = path_join(arena, folder, path_name(str_from(program)).data);
    ARGV_ADD(links->environment, arena_printf(arena, "%s=%s%s%.*s", variable, link,
                                              options.length ? " " : "", STR_ARG(options)));
    return make_link(links, program, arena_printf(arena, "%s" SHIM_TARGET_SUFFIX, link)) &&
           make_link(links, links->shim, link);
}

// Build scripts find the toolkit by looking two levels up from the compiler on PATH, which is now a
// link of ours. So they are told what they would have found. Null if there is no toolkit.
static const char *pin_toolkit(const struct links *links, const char *compiler,
                               const char *variable, const char *other_variable)
{
    const char *home = getenv(variable) ? getenv(variable) : getenv(other_variable);
    const char *program = home ? NULL : path_find_program(links->arena, compiler, NULL);
    char real[PATH_MAX];
    if (program && realpath(program, real)) {
        home = arena_copy(links->arena, path_folder(path_folder(str_from(real))));
        ARGV_ADD(links->environment, arena_printf(links->arena, "%s=%s", variable, home));
    }
    return home ? arena_printf(links->arena, "%s/bin/%s", home, compiler) : NULL;
}

// PyTorch's extensions run the toolkit's compiler by its full path unless PYTORCH_NVCC is set. With
// both toolkits there, only PyTorch knows which it will want.
static bool wrap_toolkits(const struct links *links)
{
    const char *nvcc = pin_toolkit(links, "nvcc", "CUDA_HOME", "CUDA_PATH");
    const char *hipcc = pin_toolkit(links, "hipcc", "ROCM_HOME", "ROCM_PATH");
    return getenv("PYTORCH_NVCC") || !nvcc == !hipcc ||
           wrap(links, "PYTORCH_NVCC", nvcc ? nvcc : hipcc);
}

// make and the shell split a variable such as CC at spaces, and PATH is split at colons.
static bool can_hold_links(const char *folder)
{
    struct error ignored;
    return !strpbrk(folder, " \t\n:;'\"$&()#\\") && folder_create(folder, &ignored) &&
           access(folder, W_OK) == 0;
}

// Null on failure.
static const char *choose_home(const char *spare_folder, struct arena *arena, struct error *error)
{
    const char *folder = path_of_user(arena, "XDG_CACHE_HOME", ".cache", "kernkit/launchers");
    if (folder && can_hold_links(folder))
        return folder;
    folder = path_join(arena, spare_folder, "launchers");
    if (can_hold_links(folder))
        return folder;
    folder = mkdtemp(arena_printf(arena, "/tmp/kernkit-launchers-XXXXXX"));
    if (!folder)
        error_system(error, "cannot create a folder for the compiler links; set XDG_CACHE_HOME");
    return folder;
}

bool interpose_everywhere(const char *shim, const char *spare_folder, string_list *environment,
                          struct arena *arena, struct error *error)
{
    static const char *const variables[] = {"CC",   "CXX",   "CUDACXX",     "HIPCXX",
                                            "NVCC", "HIPCC", "PYTORCH_NVCC"};
    const struct links links = {shim, choose_home(spare_folder, arena, error), environment, arena,
                                error};
    if (!links.home)
        return false;
    interpose_in_cmake(shim, environment, arena);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value && !wrap(&links, variables[i], value))
            return false;
    }
    return wrap_toolkits(&links) && put_on_path(&links);
}
