#include "build_time/record/interposer.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/shim_api/shim_path.h"
#include "common/shim_api/shim_protocol.h"

#define TOOLS_FOLDER "tools"

// A container sees the profile's folder. Its own shim may be from an older kernkit.
static bool copy_tool(const struct interposer *interposer, const char *name, struct error *error)
{
    struct arena *arena = interposer->arena;
    const char *installed = arena_copy(arena, path_folder(str_from(interposer->shim)));
    const char *copy = path_join(arena, TOOLS_FOLDER, name);
    const char *path = path_join(arena, interposer->folder, copy);
    str content, present;
    struct error ignored;
    if (!file_read(path_join(arena, installed, name), arena, &content, error) ||
        !file_check_direct(interposer->folder, copy, error))
        return false;
    // On NFS, replacing the copy would crash the shards that are running it on other nodes.
    file_read(path, arena, &present, &ignored);
    if (!str_equal(present, content) && !file_write_below(interposer->folder, copy, content, error))
        return false;
    if (chmod(path, 0755) != 0)
        return error_system(error, "cannot make %s in %s executable", copy, interposer->folder);
    return true;
}

bool interposer_open(struct interposer *interposer, const struct capture_options *options,
                     const char *folder, struct arena *arena, struct error *error)
{
    *interposer = (struct interposer){.runner = options->runner, .folder = folder, .arena = arena};
    interposer->shim = shim_path_find(arena, error);
    if (!interposer->shim)
        return false;
    if (!options->in_container)
        return true;
    if (!copy_tool(interposer, SHIM_PROGRAM, error) ||
        !copy_tool(interposer, PRELOAD_LIBRARY, error))
        return false;
    interposer->shim = path_join(arena, folder, TOOLS_FOLDER "/" SHIM_PROGRAM);
    return true;
}

// The user may have worked on since a profile was killed, so what it saved is kept but not put
// back.
bool interposer_protect(struct interposer *interposer, const char *sources,
                        const struct progress *progress, struct error *error)
{
    struct arena *arena = interposer->arena;
    const char *saved = path_join(arena, interposer->folder, PROFILE_SAVED_FOLDER);
    if (file_exists(saved)) {
        const char *kept = arena_printf(arena, "%s-%" PRId64, saved, file_modified_ns(saved));
        if (rename(saved, kept) != 0)
            return error_system(error, "cannot move %s", saved);
        progress_message(progress,
                         arena_printf(arena,
                                      "warning: an earlier profile ended before it had put back "
                                      "what its build wrote among your sources. Your versions are "
                                      "in %s, where each .path file names a path that it changed.",
                                      kept));
    }
    interposer->sources = sources;
    return true;
}

static bool run(void *context, const struct process_options *options, struct process_result *result,
                struct error *error)
{
    const struct interposer *interposer = context;
    string_list command = {0};
    ARGV_ADD(&command, interposer->shim, SHIM_INTERPOSE_OPTION, interposer->folder,
             text_or(interposer->sources, ""));
    argv_add_all(&command, options->command);
    struct process_options interposed = *options;
    interposed.command = &command;
    bool started = interposer->runner.run(interposer->runner.context, &interposed, result, error);
    VEC_FREE(&command);
    if (!started || !options->output || result->status != STATUS_NOT_FOUND)
        return started;
    // The shim started, but could not find the program.
    str message = str_trim(buffer_str(options->output));
    str_cut_prefix(&message, SHIM_PROGRAM ": ");
    return error_set(error, "%.*s", STR_ARG(message));
}

struct runner interposer_runner(struct interposer *interposer)
{
    return (struct runner){run, interposer};
}

void interposer_close(const struct interposer *interposer, const struct progress *progress)
{
    struct arena *arena = interposer->arena;
    const char *saved = path_join(arena, interposer->folder, PROFILE_SAVED_FOLDER);
    if (!interposer->sources || !file_exists(saved))
        return;
    string_list command = {0};
    ARGV_ADD(&command, interposer->shim, SHIM_RESTORE_OPTION, interposer->folder);
    str output;
    struct error error;
    bool restored = process_capture(&interposer->runner, &command, NULL, arena, &output, &error);
    VEC_FREE(&command);
    const char *replaced = path_join(arena, interposer->folder, PROFILE_REPLACED_FOLDER);
    if (!restored)
        progress_message(progress,
                         arena_printf(arena,
                                      "warning: the build changed files in %s, and not all could "
                                      "be put back from %s: %s\n%s",
                                      interposer->sources, saved, error.message, output.data));
    else if (file_exists(replaced))
        progress_message(progress, arena_printf(arena,
                                                "The build wrote among your sources. They are as "
                                                "they were again, and what it wrote is in %s",
                                                replaced));
}
