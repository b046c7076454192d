#include "workspace/slurm/request.h"

#include "common/base/argv.h"
#include "common/base/path.h"
#include "workspace/container/consent.h"

#define TABLE "slurm"

static const struct {
    const char *key, *option;
} table_keys[] = {
    {"partition", "--partition"}, {"account", "--account"}, {"gpus", "--gpus"},
    {"cpus", "--cpus-per-task"},  {"time", "--time"},
};

bool slurm_has_table(const struct project *project)
{
    return json_object_get(project->settings, TABLE);
}

const char *slurm_allocation(void)
{
    const char *id = getenv("SLURM_JOB_ID");
    return id && *id ? id : NULL;
}

static void add_table(const struct workspace *workspace, string_list *argv)
{
    struct arena *arena = workspace->arena;
    for (size_t i = 0; i < COUNT_OF(table_keys); i++) {
        const char *value = project_setting(&workspace->project, TABLE, table_keys[i].key, arena);
        if (value)
            VEC_PUSH(argv, arena_printf(arena, "%s=%s", table_keys[i].option, value));
    }
    project_list(&workspace->project, TABLE, "options", arena, argv);
}

// The table spends the user's account, and an option such as --prolog runs any program. So this
// fails unless the user has allowed those very options.
static bool check_consent(const struct workspace *workspace, struct error *error)
{
    if (!slurm_has_table(&workspace->project))
        return true;
    string_list options = {0};
    ARGV_ADD(&options, "srun");
    add_table(workspace, &options);
    bool ok = consent_check_slurm(workspace, argv_join(&options, workspace->arena), error);
    VEC_FREE(&options);
    return ok;
}

// A second task would run the same build in the same folder.
void slurm_add_options(const struct slurm_request *request, bool is_step, const char *job_name,
                       string_list *argv)
{
    ARGV_ADD(argv, "--export=ALL");
    if (!is_step)
        add_table(request->workspace, argv);
    argv_add_all(argv, &request->given);
    ARGV_ADD(argv, "--nodes=1", "--ntasks=1",
             arena_printf(request->workspace->arena, "--job-name=%s", job_name));
}

static bool check_options(const string_list *options, struct error *error)
{
    VEC_EACH (option, options) {
        str rest = str_from(*option);
        str name = str_next(&rest, '=');
        // Slurm would take it for the program to run.
        if (!str_starts(name, "-") || STR_IS_ANY(name, "-", "--"))
            return error_set(
                error, "'%s' is not an option of Slurm; write each as one word, like --qos=debug",
                *option);
        if (str_starts(name, "-M") || STR_IS_ANY(name, "--cluster", "--clusters"))
            return error_set(error,
                             "with %s kernkit could not watch or cancel its job; set "
                             "SLURM_CLUSTERS instead",
                             *option);
    }
    return true;
}

bool slurm_check_request(const struct slurm_request *request, const char *program, bool is_step,
                         struct error *error)
{
    const struct workspace *workspace = request->workspace;
    string_list table = {0};
    add_table(workspace, &table);
    bool ok = check_options(&table, error) && check_options(&request->given, error);
    VEC_FREE(&table);
    if (!ok || workspace_is_dry_run(workspace))
        return ok;
    if (!path_find_program(workspace->arena, program, NULL))
        return error_set(error,
                         "Slurm's %s is not on PATH. To run on this machine, pass --no-slurm or "
                         "set KERNKIT_SLURM=0",
                         program);
    return is_step || check_consent(workspace, error);
}
