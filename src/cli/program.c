#include "cli/program.h"

#include "cli/analysis.h"
#include "cli/building.h"
#include "cli/graph_cc.h"
#include "cli/launched.h"
#include "cli/slurm.h"

// clang-format off
static const struct command *const commands[] = {
    &command_profile,
    &command_analyze,
    &command_why,
    &command_whatif,
    &command_fix,
    &command_diff,
    &command_merge,
    &command_size,
    &command_configure,
    &command_build,
    &command_test,
    &command_exec,
    &command_shell,
    &command_logs,
    &command_clean,
    &command_start,
    &command_stop,
    &command_status,
    &command_doctor,
    &command_docs,
    &command_graph_advise,
    &command_graph_compare,
    &command_graph_run,
    &command_graph_cc,
    &command_mcp,
    &command_completions,
    &command_help,
    NULL,
};
// clang-format on

static const struct option_group groups[] = {
    {"output", output_options},
    {"json", json_options},
    {"lists", list_options},
    {"report", report_options},
    {"reading", reading_options},
    {"workload", launched_options},
    {"configuration", configuration_options},
    {"build folder", folder_options},
    {"workspace", workspace_options},
    {"Slurm", slurm_options},
    {"shards", shard_options},
    {"dry run", dry_options},
    {"compiler", graph_compiler_options},
    {0},
};

static const struct help_topic topics[] = {
    {"Description",
     "To find out why a build is slow, run `profile`, read its advice, and run `why` on a name in "
     "it. `fix` writes the patch, and `diff` measures a change. `size` explains a large binary.\n"
     "`configure`, `build`, `test` and `exec` run in the project's container if it has an image, "
     "and otherwise on this machine. `docs` writes a kernel project's reference. The `graph` "
     "commands say whether a launch graph would help, and check one without a GPU.\n"
     "Results go to standard output, and messages to standard error. With `--format json` every "
     "command writes one JSON document, with times in microseconds. A failure gives {\"schema\": "
     "1, \"error\": {\"message\": ..., \"status\": ...}}."},
    {"Exit status",
     "0\tsuccess, even with advice, warnings or skipped files\n"
     "1\ta failed check (--fail-over, --max, --check), or an error found by `graph run` or "
     "`doctor`\n"
     "2\twrong usage, or unusable input\n"
     "any\t`profile`, `configure`, `build`, `test`, `exec`, `shell`, `graph run` and `graph cc` "
     "exit with the status of the command that they ran"},
    {"Settings",
     "A flag overrides an environment variable, which overrides kernkit.toml, which overrides what "
     "is detected. No file is "
     "required. The project's root is the nearest enclosing folder with kernkit.toml or "
     ".ck-project-root, else the git root, else the outermost folder with a CMakeLists.txt.\n"
     "KERNKIT_OPTION\tsets --engine, --image, --gpu, --network, --shm, --name, --launcher, "
     "--build-dir, --build-type, --preset, --jobs, --granularity, --dir, --threads, --slurm (1 or "
     "0), --devices or "
     "--compiler, as in KERNKIT_BUILD_DIR\n"
     "KERNKIT_MOUNTS\tvalues of --mount, separated by commas\n"
     "NO_COLOR\tturns colour off\n"
     "COLUMNS\tthe width of tables\n"
     "kernkit.toml\t[profile] granularity, jobs, dir; [build] dir, type, preset, jobs, defines; "
     "[workspace] engine, image, gpu, launcher, network, shm, mounts, env, capabilities, devices, "
     "privileged; [slurm] partition, account, gpus, cpus, time, options\n"
     ".kernkit/\tholds the last profile and the last build's log"},
    {0},
};

const struct program kernkit = {
    .summary = "the workbench for people who write HIP and CUDA kernels",
    .commands = commands,
    .groups = groups,
    .topics = topics,
};
