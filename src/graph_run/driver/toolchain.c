// hipcc is a script around clang. It is asked once which clang and which headers it uses, and then
// clang is run directly.
#include "graph_run/driver/toolchain.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"
#include "graph_run/driver/elf_symbols.h"

#define RUNTIME_LIBRARY "libkernkit-hip.so"
#define ASKING_VARIABLE "KERNKIT_ASKING_HIPCC"

static bool find_runtime(struct toolchain *toolchain, struct error *error)
{
    static const char *const places[] = {"hiprt", KERNKIT_LIBEXEC_FROM_BIN "/hiprt"};
    struct arena *arena = toolchain->arena;
    const char *own = process_own_path(arena);
    const char *folder = arena_copy(arena, path_folder(str_from(own ? own : "")));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        str content;
        toolchain->runtime_folder = path_absolute(arena, path_join(arena, folder, places[i]));
        toolchain->runtime_library = path_join(arena, toolchain->runtime_folder, RUNTIME_LIBRARY);
        if (!file_exists(toolchain->runtime_library))
            continue;
        if (!file_read(toolchain->runtime_library, arena, &content, error))
            return false;
        elf_symbols(content, true, &toolchain->runtime_symbols);
        return true;
    }
    return error_set(error, "cannot find %s; reinstall kernkit, which has it on x86-64 only",
                     toolchain->runtime_library);
}

static const char *find_compiler(const char *named, struct arena *arena, struct error *error)
{
    const char *root = getenv("ROCM_PATH"), *name = named ? named : "hipcc";
    const char *path = strchr(name, '/') ? name : path_find_program(arena, name, NULL);
    if (!path && !named)
        path = path_join(arena, root && *root ? root : "/opt/rocm", "bin/hipcc");
    if (path && access(path, X_OK) == 0)
        return path_absolute(arena, path);
    if (named)
        error_set(error, "cannot find the compiler '%s'", named);
    else
        error_set(error, "cannot find hipcc; install it (on Debian, hipcc and libamdhip64-dev), "
                         "or name it or a clang with --compiler");
    return NULL;
}

static const char *file_identity(const char *path, struct arena *arena)
{
    struct stat status = {0};
    stat(path, &status);
    return arena_printf(arena, "%s %" PRId64 " %" PRId64, path, (int64_t)status.st_size,
                        file_status_modified_ns(&status));
}

static const char *question_key(const char *hipcc, struct arena *arena)
{
    static const char *const variables[] = {"ROCM_PATH", "HIP_PATH", "HIP_CLANG_PATH"};
    string_list parts = {0};
    ARGV_ADD(&parts, "hipcc", file_identity(hipcc, arena));
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        VEC_PUSH(&parts, value ? value : "");
    }
    const char *key = cache_key(arena, &parts);
    VEC_FREE(&parts);
    return key;
}

static bool ask(const char *hipcc, struct arena *arena, str *answer, struct error *error)
{
    static const char mark[] = "hipcc-cmd:";
    if (getenv(ASKING_VARIABLE))
        return error_set(error, "%s runs kernkit again; name the real one with --compiler", hipcc);
    string_list command = {0}, environment = {0};
    struct buffer output = {0};
    struct process_result result;
    ARGV_ADD(&command, hipcc, "--offload-arch=gfx90a", "-nogpulib", "-fsyntax-only",
             "-fdriver-only", "-c", "empty.hip");
    ARGV_ADD(&environment, "HIPCC_VERBOSE=1", "HIP_PLATFORM=amd", ASKING_VARIABLE "=1");
    bool ok = process_run(
        &(struct process_options){&command, &environment, .no_input = true, .output = &output},
        &result, error);
    if (result.interrupted)
        process_die_by_signal(result.interrupted);
    VEC_FREE(&command);
    VEC_FREE(&environment);
    str said = str_from(buffer_finish(&output, arena)), rest = str_drop(said, str_find(said, mark));
    if (ok && !str_cut_prefix(&rest, mark))
        return error_set(error, "%s did not say which clang it runs:\n%.*s", hipcc, STR_ARG(said));
    *answer = str_next(&rest, '\n');
    return ok;
}

void toolchain_take_answer(struct toolchain *toolchain, str answer)
{
    string_list words = {0};
    argv_split(answer, toolchain->arena, &words);
    toolchain->clang = words.count ? words.items[0] : "";
    for (size_t i = 1; i < words.count; i++) {
        str rest = str_from(words.items[i]), name = str_next(&rest, '=');
        if (str_is(name, "-std"))
            toolchain->standard = words.items[i];
        else if (STR_IS_ANY(name, "--rocm-path", "--hip-path", "--hip-version"))
            VEC_PUSH(&toolchain->flags, words.items[i]);
        else if (STR_IS_ANY(name, "-isystem", "-idirafter") && i + 1 < words.count)
            ARGV_ADD(&toolchain->flags, words.items[i], words.items[i + 1]);
    }
    VEC_FREE(&words);
}

static bool learn_from_hipcc(struct toolchain *toolchain, const char *hipcc, struct error *error)
{
    struct cache *cache = &toolchain->cache;
    const char *key = question_key(hipcc, toolchain->arena), *kept = cache_find(cache, key);
    const char *fresh = cache_scratch(cache, "hipcc");
    str answer = STR("");
    if (!(kept ? file_read(kept, toolchain->arena, &answer, error)
               : ask(hipcc, toolchain->arena, &answer, error)))
        return false;
    toolchain_take_answer(toolchain, answer);
    if (!file_exists(toolchain->clang))
        return error_set(error, "%s runs '%s', which is not there", hipcc, toolchain->clang);
    return kept || (file_write(fresh, answer, error) &&
                    cache_store(cache, key, &(string_list){0}, fresh, error));
}

bool toolchain_open(struct toolchain *toolchain, const char *compiler, const string_list *hip_flags,
                    struct arena *arena, struct error *error)
{
    *toolchain = (struct toolchain){.arena = arena, .clang = find_compiler(compiler, arena, error)};
    if (!toolchain->clang || !find_runtime(toolchain, error) ||
        !cache_open(&toolchain->cache, arena, error))
        return false;
    ARGV_ADD(&toolchain->flags, "-I", path_join(arena, toolchain->runtime_folder, "client"),
             "-D__HIP_PLATFORM_AMD__=1");
    if (str_contains(path_name(str_from(toolchain->clang)), "hipcc") &&
        !learn_from_hipcc(toolchain, toolchain->clang, error))
        return false;
    argv_add_all(&toolchain->flags, hip_flags);
    // clang itself puts them after the system's folders, where another HIP may be.
    const char *root = argv_suffix(hip_flags, "--hip-path=");
    root = root ? root : argv_suffix(hip_flags, "--rocm-path=");
    if (root && strcmp(path_resolve(arena, root), "/usr") != 0)
        ARGV_ADD(&toolchain->flags, "-isystem", path_join(arena, root, "include"));

    string_list parts = {0};
    const char *own = process_own_path(arena);
    ARGV_ADD(&parts, file_identity(own ? own : "", arena), file_identity(toolchain->clang, arena),
             file_identity(toolchain->runtime_library, arena));
    argv_add_all(&parts, &toolchain->flags);
    toolchain->identity = cache_key(arena, &parts);
    VEC_FREE(&parts);
    return true;
}

void toolchain_close(struct toolchain *toolchain)
{
    cache_close(&toolchain->cache);
    VEC_FREE(&toolchain->flags);
    map_free(&toolchain->runtime_symbols);
}

void toolchain_begin_compile(const struct toolchain *toolchain, string_list *command)
{
    ARGV_ADD(command, toolchain->clang, "-Qunused-arguments");
    argv_add_all(command, &toolchain->flags);
}

void toolchain_begin_link(const struct toolchain *toolchain, string_list *command)
{
    if (*KERNKIT_SANITIZE)
        ARGV_ADD(command, KERNKIT_SANITIZE_LINKER, "-fsanitize=" KERNKIT_SANITIZE);
    else
        ARGV_ADD(command, toolchain->clang);
    ARGV_ADD(command, "--driver-mode=g++", "-Qunused-arguments");
}

bool toolchain_sanitizes_threads(void)
{
    return str_contains(STR(KERNKIT_SANITIZE), "thread");
}

bool toolchain_run(struct toolchain *toolchain, string_list *command, const char *what,
                   struct error *error)
{
    struct process_result result;
    bool ok = process_run(&(struct process_options){.command = command}, &result, error);
    VEC_FREE(command);
    if (!ok || (!result.status && !result.interrupted))
        return ok;
    toolchain->failed_status = result.interrupted ? 128 + result.interrupted : result.status;
    return error_set(error, "%s", result.interrupted ? "interrupted" : what);
}

bool toolchain_join(struct toolchain *toolchain, const char *first, const char *second,
                    const char *output, struct error *error)
{
    string_list command = {0};
    ARGV_ADD(&command, toolchain->clang, "-r", "-nostdlib", "-no-pie", "-Qunused-arguments", first,
             second, "-o", output);
    return toolchain_run(toolchain, &command, "the linker could not join two objects", error);
}
