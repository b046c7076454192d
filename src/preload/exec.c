// libkernkit-preload.so is in every process of a profiled build. It replaces libc's exec and
// posix_spawn, so that COMPILER ARGUMENTS... runs as kernkit-shim COMPILER ARGUMENTS..., by
// whatever path the build names the compiler. system and popen start a shell, which then does the
// same.
//
// The shim empties the variable that names the traces' folder. From there down the library does
// nothing, so what a compiler runs in turn is not recorded again.
//
// These functions are called after vfork and from signal handlers: they take no lock and no heap.
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/shim_api/shim_protocol.h"
#include "preload/libc.h"
#include "preload/program.h"
#include "preload/settings.h"

// A call of exec or posix_spawn, apart from the program, its arguments and its environment.
struct exec_call {
    bool searches_path, spawns;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int call_libc(const struct exec_call *call, const char *file, char *const argv[],
                     char *const envp[])
{
    if (call->spawns && call->searches_path)
        return LIBC(posix_spawnp)(call->pid, file, call->actions, call->attributes, argv, envp);
    if (call->spawns)
        return LIBC(posix_spawn)(call->pid, file, call->actions, call->attributes, argv, envp);
    if (call->searches_path)
        return LIBC(execvpe)(file, argv, envp);
    return LIBC(execve)(file, argv, envp);
}

static int call_shim(const struct exec_call *call, char *compiler, char *const argv[],
                     char *const envp[])
{
    size_t count = settings_count(argv);
    char *command[count + 2];
    command[0] = SHIM_PROGRAM;
    command[1] = compiler;
    memcpy((void *)(command + 2), (const void *)(argv + 1), count * sizeof *argv);
    return call_libc(call, settings_get(SETTING_SHIM), command, envp);
}

// A server that the build started may outlive it, and must not add to a finished profile.
static bool is_recording(char *const envp[])
{
    const char *traces = settings_find(envp, SHIM_TRACES_VARIABLE);
    if (!traces || !*traces)
        return false;
    char log[PATH_MAX];
    snprintf(log, sizeof log, "%s/" SHIM_CPU_LOG, traces);
    return access(log, F_OK) == 0;
}

static int start(const struct exec_call *call, const char *file, char *const argv[],
                 char *const envp[])
{
    char path[PATH_MAX];
    if (!*settings_get(SETTING_LIBRARY) || !program_find(file, call->searches_path, path))
        return call_libc(call, file, argv, envp);
    char preload[settings_preload_size(envp)];
    char *environment[settings_count(envp) + SETTING_COUNT + 2];
    bool can_load = program_can_load(path, settings_get(SETTING_LIBRARY));
    settings_pass_on(envp, can_load, preload, environment);

    if (program_is_compiler(path, argv, envp) && is_recording(environment) &&
        access(settings_get(SETTING_SHIM), X_OK) == 0)
        return call_shim(call, path, argv, environment);
    return call_libc(call, file, argv, environment);
}

// For execl and its like, whose arguments end with a null, which an environment may follow.
static int start_listed(const struct exec_call *call, const char *file, const char *first,
                        va_list rest, bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *arg = first; arg; arg = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    char **envp = environ;
    if (has_environment)
        envp = va_arg(rest, char **);
    return start(call, file, argv, envp);
}

static const struct exec_call by_path = {0}, by_name = {.searches_path = true};

// libc's headers give the parameters reserved names.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    return start(&by_path, path, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
    return start(&by_path, path, argv, environ);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return start(&by_name, file, argv, envp);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    return start(&by_name, file, argv, environ);
}

EXPORTED int execl(const char *path, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = start_listed(&by_path, path, arg, rest, false);
    va_end(rest);
    return result;
}

EXPORTED int execle(const char *path, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = start_listed(&by_path, path, arg, rest, true);
    va_end(rest);
    return result;
}

EXPORTED int execlp(const char *file, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = start_listed(&by_name, file, arg, rest, false);
    va_end(rest);
    return result;
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const argv[],
                         char *const envp[])
{
    const struct exec_call call = {
        .spawns = true, .pid = pid, .actions = actions, .attributes = attributes};
    return start(&call, path, argv, envp);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[],
                          char *const envp[])
{
    const struct exec_call call = {.searches_path = true,
                                   .spawns = true,
                                   .pid = pid,
                                   .actions = actions,
                                   .attributes = attributes};
    return start(&call, file, argv, envp);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
