#include "shim/interpose.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/path.h"
#include "common/compiler/compiler_name.h"
#include "common/shim_api/cpu_log.h"
#include "common/shim_api/shim_protocol.h"

// LD_PRELOAD is split at spaces and colons, and expands "$". An open descriptor gives the library a
// second path that has none of them.
static const char *library_path(const char *shim, struct arena *arena)
{
    const char *path =
        arena_printf(arena, "%.*s/" PRELOAD_LIBRARY, STR_ARG(path_folder(str_from(shim))));
    if (!strpbrk(path, " :$"))
        return path;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return arena_printf(arena, "/proc/%d/fd/%d", (int)getpid(), fd);
}

static const char *append_to(const char *variable, const char *value, struct arena *arena)
{
    const char *old = text_or(getenv(variable), "");
    return arena_printf(arena, "%s=%s%s%s", variable, old, *old ? ":" : "", value);
}

// Empty if the library loads here. The loader would repeat its complaint for each process, or with
// musl refuse to start it.
static str loader_complaint(const char *library, struct arena *arena)
{
    string_list command = {0}, environment = {0};
    ARGV_ADD(&command, "/bin/sh", "-c", ":");
    ARGV_ADD(&environment, arena_printf(arena, "LD_PRELOAD=%s", library));
    str output;
    struct error error;
    process_capture(&process_local_runner, &command, &environment, arena, &output, &error);
    VEC_FREE(&command);
    VEC_FREE(&environment);
    if (!str_contains(output, library))
        return STR("");
    return str_next(&output, '\n');
}

bool interpose_add_library(string_list *environment, struct arena *arena)
{
    const char *inherited = getenv(PRELOAD_LIBRARY_VARIABLE);
    if (inherited && strstr(text_or(getenv("LD_PRELOAD"), ""), inherited))
        return true;
    const char *library = library_path(path_resolve(arena, "/proc/self/exe"), arena);
    if (loader_complaint(library, arena).length)
        return false;
    ARGV_ADD(environment, append_to("LD_PRELOAD", library, arena));
    return true;
}

static void preload(const struct interposed_build *build, struct arena *arena)
{
    const char *library = library_path(build->shim, arena);
    str complaint = loader_complaint(library, arena);
    if (complaint.length) {
        fprintf(stderr, SHIM_PROGRAM ": warning: compilers may go unrecorded: %.*s\n",
                STR_ARG(complaint));
        return;
    }
    setenv(PRELOAD_SHIM_VARIABLE, build->shim, 1);
    setenv(PRELOAD_PROFILE_VARIABLE, path_resolve(arena, build->folder), 1);
    setenv(PRELOAD_SOURCES_VARIABLE, *build->sources ? path_resolve(arena, build->sources) : "", 1);
    setenv(PRELOAD_LIBRARY_VARIABLE, library, 1);
    putenv((char *)append_to("LD_PRELOAD", library, arena));
    // For a program that has default options of its own, in place of the library's.
    putenv((char *)append_to("ASAN_OPTIONS", PRELOAD_ASAN_OPTION, arena));
}

// The command may itself be a compiler, which the library cannot see from this static program.
static _Noreturn void exec_build(const char *shim, const string_list *command)
{
    // For when kernkit ends with no chance to pass a signal on.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    string_list full = {0};
    if (compiler_name_is_known(path_name(str_from(command->items[0])).data))
        ARGV_ADD(&full, shim);
    argv_add_all(&full, command);
    struct error error;
    int status = process_replace(&full, &error);
    fprintf(stderr, SHIM_PROGRAM ": %s\n", error.message);
    _exit(status);
}

// Whoever interrupts the build signals all its processes, so this one only has to outlast them. It
// adopts orphans, such as a compile server, so that their time counts.
static void wait_for_build(pid_t build, struct process_result *result)
{
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    int status = 0;
    pid_t ended = 0;
    while (ended >= 0 && ended != build)
        ended = wait(&status);
    process_set_status(result, status);
}

void interpose_run(const struct interposed_build *build, struct process_result *result,
                   struct arena *arena)
{
    preload(build, arena);
    int64_t before_ns = process_descendants_cpu_ns();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child == 0)
        exec_build(build->shim, &build->command);
    if (child < 0) {
        perror(SHIM_PROGRAM ": cannot start the build");
        result->status = STATUS_NOT_EXECUTABLE;
        return;
    }
    wait_for_build(child, result);
    const char *traces = text_or(getenv(SHIM_TRACES_VARIABLE), "");
    if (*traces)
        cpu_log_append(
            traces, (struct cpu_log){.total_ns = process_descendants_cpu_ns() - before_ns}, arena);
}
