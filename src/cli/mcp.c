#include <unistd.h>

#include "build_time/import/profile_cache.h"
#include "cli/context.h"
#include "cli/dispatch.h"
#include "cli/program.h"
#include "cli/terminal.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/options/arguments.h"
#include "common/project/project.h"
#include "mcp/excerpt.h"
#include "mcp/server.h"

static const struct command_option options[] = {
    {"root", 0, "DIR", .help = "the project (default: the one that you are in)", OPTION_FOLDER},
    {"allow-path", 0, "DIR", .help = "paths may lead there too; may be repeated",
     OPTION_FOLDER | OPTION_REPEATS},
    {"allow-exec", 0, NULL, .help = "offer `exec`, and the arguments that can run any program"},
    {"max-result", 0, "SIZE", .help = "cut a result to this, from 8K to 16M (default 32K)"},
    {0},
};

static int run_tool(const string_list *words, bool writes)
{
    static struct profile_cache cache;
    const struct dispatch_options dispatch_options = {
        .caller = writes ? CALLER_WRITER : CALLER_USUAL,
        .profile_cache = &cache,
        .progress_as_lines = true,
    };
    return dispatch(words, &dispatch_options);
}

static bool add_folder(struct policy *policy, const char *flag, const char *folder,
                       struct arena *arena, struct error *error)
{
    ARENA_PUSH(arena, &policy->folders, path_resolve(arena, folder));
    return file_is_folder(folder) ||
           error_set(error, "%s takes a folder, and %s is none", flag, folder);
}

// Some assistants start their servers in / or at home, and all that is there would be in reach.
static bool choose_policy(struct policy *policy, const struct arguments *arguments,
                          struct arena *arena, struct error *error)
{
    const char *given = arguments_value(arguments, "root"), *home = getenv("HOME");
    if (!add_folder(policy, "--root", given ? given : project_find_root(".", arena), arena, error))
        return false;
    policy->root = policy->folders.items[0];
    policy->allows_exec = arguments_value(arguments, "allow-exec");
    if (!given && (file_is_same(policy->root, "/") || (home && file_is_same(policy->root, home))))
        return error_set(error, "%s is no project; name one with `kernkit mcp --root DIR`",
                         policy->root);
    // The commands would work on the whole of it.
    const char *project = project_find_root(policy->root, arena);
    if (!file_is_same(project, policy->root))
        return error_set(error,
                         "%s is a part of the project %s; give that as --root, or make this one a "
                         "project with an empty " PROJECT_SETTINGS_FILE,
                         policy->root, project);
    VEC_EACH (option, &arguments->options)
        if (strcmp(option->option->name, "allow-path") == 0 &&
            !add_folder(policy, "--allow-path", option->value, arena, error))
            return false;
    return chdir(policy->root) == 0 || error_system(error, "cannot enter %s", policy->root);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    enum {
        MAX_BYTES = 16 << 20
    };
    const char *size = arguments_value(arguments, "max-result");
    int64_t bytes = EXCERPT_USUAL_BYTES;
    if (size && (!quantity_read_bytes(str_from(size), &bytes) || bytes < EXCERPT_LEAST_BYTES ||
                 bytes > MAX_BYTES)) {
        error_set(error, "--max-result must be a size from 8K to 16M, not '%s'", size);
        return EXIT_USAGE;
    }
    struct mcp_options server = {.program = &kernkit, .most_bytes = (size_t)bytes, .run = run_tool};
    if (!arguments_expect_none(arguments, error) ||
        !choose_policy(&server.policy, arguments, context->arena, error))
        return EXIT_USAGE;
    if (isatty(STDIN_FILENO))
        terminal_say("Waiting for an assistant's requests about %s. It should start this command "
                     "itself; Ctrl-D ends it.",
                     server.policy.root);
    return mcp_serve(&server, error) ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_mcp = {
    .name = "mcp",
    .summary = "Let an assistant use these commands",
    .usage = "[OPTIONS]",
    .description =
        "Serves the Model Context Protocol on standard input and output. Give this command to your "
        "assistant as a server. The paths that it names must be inside the project.",
    .examples = (const struct example[]){{"kernkit mcp", "as an assistant's server"},
                                         {"kernkit mcp --allow-path ~/traces --allow-exec",
                                          "with more in reach"},
                                         {0}},
    .options = (const struct command_option *const[]){options, NULL},
    .effect = EFFECT_PERSONAL,
    .run = run,
};
