// hipcc is a wrapper around clang. One query, whose result is cached, finds which clang it runs and
// with which flags. After that clang is run directly, and says itself where HIP's headers are.
#include "graph_run/driver/toolchain.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"
#include "common/compiler/flags.h"
#include "graph_run/driver/depfile.h"
#include "graph_run/driver/elf_symbols.h"

#define RUNTIME_LIBRARY "libkernkit-hip.so"
// Set during that query, to detect a hipcc that is really kernkit.
#define QUERY_VARIABLE "KERNKIT_ASKING_HIPCC"
#define NO_HIPCC                                                                                   \
    "cannot find hipcc; install it (on Debian, hipcc and libamdhip64-dev), or pass a hipcc or a "  \
    "clang with --compiler"

enum {
    OLDEST_CLANG = 15,
    NEWEST_CLANG = 40, // that is looked for
};

static bool find_runtime(struct toolchain *toolchain, struct error *error)
{
    static const char *const folders[] = {"hiprt", KERNKIT_LIBEXEC_FROM_BIN "/hiprt"};
    struct arena *arena = toolchain->arena;
    str program = str_from(text_or(process_own_path(arena), ""));
    const char *bin = arena_copy(arena, path_folder(program));
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        toolchain->runtime_folder = path_absolute(arena, path_join(arena, bin, folders[i]));
        toolchain->runtime_library = path_join(arena, toolchain->runtime_folder, RUNTIME_LIBRARY);
        if (file_exists(toolchain->runtime_library))
            return elf_symbols_read(toolchain->runtime_library, ELF_SYMBOLS_DEFINED,
                                    &toolchain->runtime_symbols, error);
    }
    return error_set(error, "cannot find %s, which exists only for x86-64; reinstall kernkit",
                     toolchain->runtime_library);
}

static const char *find_program(const char *name, struct arena *arena)
{
    const char *path = name;
    if (!strchr(name, '/'))
        path = path_find_program(arena, name, NULL);
    if (!path || access(path, X_OK) != 0)
        return NULL;
    return path_absolute(arena, path);
}

static const char *find_hipcc(struct arena *arena)
{
    const char *path = find_program("hipcc", arena);
    if (path)
        return path;
    const char *root = getenv("ROCM_PATH");
    if (!root || !*root)
        root = "/opt/rocm";
    return find_program(path_join(arena, root, "bin/hipcc"), arena);
}

// A distribution's plain clang++ may be too old, so the newest one with a number comes first.
static const char *find_clang(struct arena *arena)
{
    for (int version = NEWEST_CLANG; version >= OLDEST_CLANG; version--) {
        const char *path = find_program(arena_printf(arena, "clang++-%d", version), arena);
        if (path)
            return path;
    }
    return find_program("clang++", arena);
}

static bool find_compiler(struct toolchain *toolchain, const char *requested, struct error *error)
{
    if (requested) {
        toolchain->clang = find_program(requested, toolchain->arena);
        return toolchain->clang || error_set(error, "cannot find the compiler '%s'", requested);
    }
    toolchain->clang = find_hipcc(toolchain->arena);
    toolchain->lacks_hipcc = !toolchain->clang;
    if (toolchain->lacks_hipcc)
        toolchain->clang = find_clang(toolchain->arena);
    return toolchain->clang ||
           error_set(error, NO_HIPCC ". For CUDA, any clang from 15 on will do");
}

static const char *file_identity(const char *path, struct arena *arena)
{
    struct stat status = {0};
    stat(path, &status);
    return arena_printf(arena, "%s %" PRId64 " %" PRId64, path, (int64_t)status.st_size,
                        file_status_modified_ns(&status));
}

// hipcc reads many variables, and which ones depends on its version.
static const char *query_key(const char *hipcc, struct arena *arena)
{
    string_list parts = {0};
    ARGV_ADD(&parts, "hipcc", file_identity(hipcc, arena), path_resolve(arena, hipcc));
    for (char **variable = environ; *variable; variable++) {
        str text = str_from(*variable);
        if (str_starts(text, "HIP") || str_starts(text, "ROC") || str_starts(text, "PATH="))
            VEC_PUSH(&parts, *variable);
    }
    const char *key = cache_key(arena, &parts);
    VEC_FREE(&parts);
    return key;
}

// Gets the clang command that hipcc prints when it is verbose.
static bool query_hipcc(const char *hipcc, struct arena *arena, str *clang_command,
                        struct error *error)
{
    static const char prefix[] = "hipcc-cmd:";
    if (getenv(QUERY_VARIABLE))
        return error_set(error, "%s runs kernkit again; pass the real hipcc with --compiler",
                         hipcc);
    string_list command = {0}, environment = {0};
    ARGV_ADD(&command, hipcc, "--offload-arch=gfx90a", "-nogpulib", "-fsyntax-only",
             "-fdriver-only", "-c", "empty.hip");
    ARGV_ADD(&environment, "HIPCC_VERBOSE=1", "HIP_PLATFORM=amd", QUERY_VARIABLE "=1");
    ARGV_ADD(&environment, "HIP_CLANG_LAUNCHER=", "HIPCC_COMPILE_FLAGS_APPEND=");
    str output;
    struct error failure;
    bool ok =
        process_capture(&process_local_runner, &command, &environment, arena, &output, &failure);
    VEC_FREE(&command);
    VEC_FREE(&environment);
    // The source does not exist, so clang may fail after hipcc has printed the command.
    if (!ok && failure.kind != ERROR_COMMAND_FAILED) {
        *error = failure;
        return false;
    }
    str rest = str_drop(output, str_find(output, prefix));
    if (!str_cut_prefix(&rest, prefix))
        return error_set(error, "cannot tell which clang %s runs; it printed:\n%.*s", hipcc,
                         STR_ARG(output));
    *clang_command = str_next(&rest, '\n');
    return true;
}

void toolchain_read_clang_command(struct toolchain *toolchain, str command)
{
    string_list args = {0};
    argv_split(command, toolchain->arena, &args);
    // A launcher such as ccache may come before clang.
    struct flag_reader reader = {.args = &args};
    toolchain->clang = "";
    for (; reader.next < args.count && args.items[reader.next][0] != '-'; reader.next++)
        toolchain->clang = args.items[reader.next];
    struct flag flag;
    while (flag_next(&reader, &flag)) {
        bool is_system_folder = STR_IS_ANY(flag.name, "-isystem", "-idirafter") && *flag.value;
        if (flag.kind == FLAG_STANDARD)
            toolchain->standard = arena_printf(toolchain->arena, "-std=%s", flag.value);
        else if (flag.kind == FLAG_HIP_LOCATION || is_system_folder)
            flag_append(&flag, &args, &toolchain->flags);
    }
    VEC_FREE(&args);
}

static bool configure_from_hipcc(struct toolchain *toolchain, const char *hipcc,
                                 struct error *error)
{
    struct cache *cache = &toolchain->cache;
    const char *key = query_key(hipcc, toolchain->arena);
    const char *cached = cache_find(cache, key, &(string_list){0});
    str command = STR("");
    if (cached && !file_read(cached, toolchain->arena, &command, error))
        return false;
    if (!cached && !query_hipcc(hipcc, toolchain->arena, &command, error))
        return false;
    toolchain_read_clang_command(toolchain, command);
    if (!file_exists(toolchain->clang))
        return error_set(error, "%s runs '%s', which does not exist", hipcc, toolchain->clang);
    if (cached)
        return true;
    const char *entry = cache_scratch(cache, "hipcc");
    if (!file_write(entry, command, error))
        return false;
    return cache_store(cache, key, &(string_list){0}, entry, error) != NULL;
}

// What clang says of itself and of the installations that it finds, up to its first job. It is not
// cached, because the file that we run may be a launcher's.
static bool query_clang(const struct toolchain *toolchain, str *description, struct error *error)
{
    string_list command = {0};
    toolchain_begin_compile(toolchain, &command);
    ARGV_ADD(&command, "-###", "-v", "-nogpulib", "--cuda-host-only", "-fsyntax-only", "-x", "hip",
             "/dev/null");
    bool ok = process_capture(&process_local_runner, &command, NULL, toolchain->arena, description,
                              error);
    VEC_FREE(&command);
    *description = str_take(*description, str_find(*description, "\n \""));
    // If clang finds no HIP, compiling will say so.
    return ok || error->kind == ERROR_COMMAND_FAILED;
}

// clang adds HIP's headers only for the language HIP, and after the system's folders, where another
// HIP may be.
static void add_hip_headers(struct toolchain *toolchain, const string_list *hip_flags,
                            str description)
{
    static const char found[] = "Found HIP installation: ";
    const char *root = argv_suffix(hip_flags, "--hip-path=");
    if (!root)
        root = argv_suffix(hip_flags, "--rocm-path=");
    str rest = str_drop(description, str_find(description, found));
    if (!root && str_cut_prefix(&rest, found))
        root = arena_copy(toolchain->arena, str_take(rest, str_find(rest, ", version")));
    toolchain->has_hip |= root != NULL;
    if (!root)
        return;
    const char *folder = path_join(toolchain->arena, root, "include");
    if (strcmp(path_resolve(toolchain->arena, folder), "/usr/include") != 0)
        ARGV_ADD(&toolchain->flags, "-isystem", folder);
}

static const char *toolchain_identity(const struct toolchain *toolchain, str description)
{
    struct arena *arena = toolchain->arena;
    string_list parts = {0};
    ARGV_ADD(&parts, file_identity(text_or(process_own_path(arena), ""), arena),
             file_identity(toolchain->clang, arena), arena_copy(arena, description),
             file_identity(toolchain->runtime_library, arena));
    argv_add_all(&parts, &toolchain->flags);
    const char *key = cache_key(arena, &parts);
    VEC_FREE(&parts);
    return key;
}

bool toolchain_open(struct toolchain *toolchain, const char *compiler, const string_list *hip_flags,
                    struct arena *arena, struct error *error)
{
    *toolchain = (struct toolchain){.arena = arena};
    if (!find_compiler(toolchain, compiler, error) || !find_runtime(toolchain, error) ||
        !cache_open(&toolchain->cache, arena, error))
        return false;
    ARGV_ADD(&toolchain->flags, "-I", path_join(arena, toolchain->runtime_folder, "client"));
    bool is_hipcc = str_contains(path_name(str_from(toolchain->clang)), "hipcc");
    if (is_hipcc && !configure_from_hipcc(toolchain, toolchain->clang, error))
        return false;
    argv_add_all(&toolchain->flags, hip_flags);
    str description;
    if (!query_clang(toolchain, &description, error))
        return false;
    toolchain->has_hip = is_hipcc;
    add_hip_headers(toolchain, hip_flags, description);
    toolchain->has_hip &= !toolchain->lacks_hipcc;
    if (!toolchain->lacks_hipcc)
        ARGV_ADD(&toolchain->flags, "-D__HIP_PLATFORM_AMD__=1");
    toolchain->identity = toolchain_identity(toolchain, description);
    return true;
}

bool toolchain_require_hip(struct toolchain *toolchain, struct error *error)
{
    if (toolchain->lacks_hipcc)
        return error_set(error, NO_HIPCC);
    // The user's own flags may still name the headers.
    if (!toolchain->has_hip)
        ARGV_ADD(&toolchain->flags, "-D__HIP_PLATFORM_AMD__=1");
    return true;
}

void toolchain_use_cuda(struct toolchain *toolchain)
{
    toolchain->is_for_cuda = true;
    toolchain->standard = "-std=gnu++17";
    toolchain->flags.count = 0;
    // nvcc only warns of narrowing and of `register`.
    ARGV_ADD(&toolchain->flags, "-I",
             path_join(toolchain->arena, toolchain->runtime_folder, "client/cuda"),
             "-Wno-narrowing", "-Wno-register");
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

bool toolchain_run(struct toolchain *toolchain, string_list *command, const char *failure,
                   struct error *error)
{
    const char *program = command->items[0];
    struct process_result result;
    bool started = process_run(&(struct process_options){.command = command}, &result, error);
    VEC_FREE(command);
    if (!started)
        return false;
    if (process_check_result(&result, program, error))
        return true;
    toolchain->exit_status = result.status;
    return error_wrap(error, "%s", failure);
}

bool toolchain_list_inputs(struct toolchain *toolchain, string_list *command, const char *failure,
                           string_list *inputs, struct error *error)
{
    const char *path = cache_scratch(&toolchain->cache, "inputs.d");
    ARGV_ADD(command, "-w", "-M", "-MF", path, "-o", cache_scratch(&toolchain->cache, "inputs.i"));
    return toolchain_run(toolchain, command, failure, error) &&
           depfile_read(path, toolchain->arena, inputs, error);
}

bool toolchain_merge_objects(struct toolchain *toolchain, const char *first, const char *second,
                             const char *output, struct error *error)
{
    string_list command = {0};
    ARGV_ADD(&command, toolchain->clang, "-r", "-nostdlib", "-no-pie", "-Qunused-arguments", first,
             second, "-o", output);
    return toolchain_run(toolchain, &command, "the linker failed to merge two objects", error);
}
