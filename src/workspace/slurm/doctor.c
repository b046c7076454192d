#include "workspace/slurm/doctor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/path.h"
#include "workspace/slurm/request.h"

static struct doctor_check check_allocation(const char *id, struct arena *arena)
{
    return (struct doctor_check){
        "Slurm", "ok", arena_printf(arena, "commands run in the allocation %s", id), NULL};
}

// With --test-only, Slurm checks the options and says when such a job would start.
static bool check_request(struct workspace *workspace, struct doctor_check *check,
                          struct error *error)
{
    struct arena *arena = workspace->arena;
    const struct slurm_request request = {.workspace = workspace};
    struct error failure;
    *check = (struct doctor_check){.name = "Slurm", .status = "error"};
    if (!slurm_check_request(&request, "srun", false, &failure)) {
        check->detail = "cannot be used";
        check->fix = arena_copy(arena, str_from(failure.message));
        return true;
    }
    string_list command = {0};
    ARGV_ADD(&command, "srun", "--test-only");
    slurm_add_options(&request, false, "kernkit-doctor", &command);
    ARGV_ADD(&command, "true");
    str output;
    bool is_accepted =
        process_capture(&process_local_runner, &command, NULL, arena, &output, &failure);
    VEC_FREE(&command);
    if (!is_accepted && failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    output = str_trim(output);
    str last_line = str_trim(str_drop(output, str_find_last(output, "\n")));
    if (last_line.length)
        output = last_line;
    str_cut_prefix(&output, "srun: ");
    check->detail = arena_copy(arena, output);
    if (is_accepted)
        check->status = "ok";
    else
        check->fix = "Check `[slurm]` in `" PROJECT_SETTINGS_FILE "` against `sinfo`.";
    return true;
}

static bool is_on_local_disk(const char *path)
{
    static const unsigned long types[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                          TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
    struct statfs status;
    if (statfs(path, &status) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((unsigned long)status.f_type == types[i])
            return true;
    return false;
}

// As on Lustre without `-o flock`, or on NFS without its lock service.
static bool lacks_locks(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_refused = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno != EWOULDBLOCK;
    close(fd);
    return is_refused;
}

static void check_files(const struct workspace *workspace, check_list *checks)
{
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root;
    const char *paths[] = {root, text_or(process_own_path(arena), root)};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (is_on_local_disk(paths[i]))
            VEC_PUSH(checks,
                     (struct doctor_check){"Shared files", "note",
                                           arena_printf(arena, "%s is on a local disk", paths[i]),
                                           "The compute nodes must have it at the same path."});
    if (lacks_locks(path_join(arena, root, PROJECT_SETTINGS_FILE)))
        VEC_PUSH(checks,
                 (struct doctor_check){"Locks", "warning", "the project's file system has none",
                                       "Run only one build at a time in a folder."});
}

bool slurm_examine(struct workspace *workspace, bool is_default, check_list *checks,
                   struct error *error)
{
    struct arena *arena = workspace->arena;
    if (!is_default) {
        if (path_find_program(arena, "srun", NULL))
            VEC_PUSH(checks, (struct doctor_check){"Slurm", "note", "is installed, but not used",
                                                   "`--slurm` runs a command on a compute node."});
        return true;
    }
    // Slurm sets this variable on compute nodes.
    if (!getenv("SLURMD_NODENAME")) {
        VEC_EACH (check, checks)
            if (strcmp(check->status, "error") == 0 && strcmp(check->name, "Project") != 0)
                check->status = "warning";
        VEC_PUSH(checks,
                 (struct doctor_check){"Nodes", "note", "the checks above are of this machine",
                                       "`srun kernkit doctor` checks a compute node."});
    }
    struct doctor_check check;
    if (slurm_allocation())
        check = check_allocation(slurm_allocation(), arena);
    else if (!check_request(workspace, &check, error))
        return false;
    VEC_PUSH(checks, check);
    check_files(workspace, checks);
    return true;
}
