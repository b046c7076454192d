// srun's status does not tell how a job ended: after a node failure it is 0. So squeue is asked,
// unless the status is 0 and nothing at all came on standard error.
#include "workspace/slurm/srun.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/quantity.h"
#include "common/exec/console.h"
#include "workspace/slurm/job.h"

// After an interruption, for kernkit on the node to put things back and report what finished.
#define GRACE_NS (INT64_C(30) * NS_PER_S)
// For a job that was killed to leave the state COMPLETING.
#define COMPLETION_NS (INT64_C(10) * NS_PER_S)

#define NODE_FAILURE "srun: error: Node failure on "

enum {
    KEPT_ERROR_BYTES = 1024
};

struct srun {
    struct slurm_job job;
    struct srun_streams streams;
    bool has_terminal;    // the command gets one
    bool shares_terminal; // srun is in our process group, and so gets Ctrl-C as we do
    pid_t pid;
    int errors, output; // a pipe and a file, or -1
    struct buffer last_errors;
};

static void add_command(const struct slurm_request *request, const struct srun *srun,
                        string_list *command)
{
    // With --disable-status, srun passes SIGINT on at once.
    ARGV_ADD(command, "srun", "--quiet", "--disable-status");
    if (srun->has_terminal)
        ARGV_ADD(command, "--pty");
    // The shell that runs kernkit may itself be a step that holds all of the allocation.
    if (srun->job.allocation)
        ARGV_ADD(command, "--overlap");
    slurm_add_options(request, srun->job.allocation, srun->job.name, command);
    argv_add_all(command, &request->command);
}

static _Noreturn void exec_srun(const struct srun *srun, const string_list *command, int errors)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (!srun->shares_terminal)
        setpgid(0, 0);
    signal(SIGINT, SIG_DFL);
    sigprocmask(SIG_SETMASK, &srun->job.saved_mask, NULL);
    if (!srun->streams.has_input && !srun->has_terminal) {
        int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (null_fd >= 0)
            dup2(null_fd, STDIN_FILENO);
    }
    if (srun->output >= 0)
        dup2(srun->output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    struct error ignored;
    _exit(process_replace(command, &ignored));
}

static bool start(struct srun *srun, const string_list *command)
{
    int ends[2];
    if (srun->streams.output) {
        srun->output = memfd_create("output", MFD_CLOEXEC);
        if (srun->output < 0)
            return false;
    }
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    srun->errors = ends[0];
    srun->pid = fork();
    if (srun->pid == 0)
        exec_srun(srun, command, ends[1]);
    close(ends[1]);
    fcntl(srun->errors, F_SETFL, O_NONBLOCK);
    return srun->pid > 0;
}

static void show_errors(void *context, str bytes)
{
    struct srun *srun = context;
    struct buffer *kept = &srun->last_errors;
    buffer_append(kept, bytes);
    buffer_drop(kept, kept->length - MIN(kept->length, (size_t)KEPT_ERROR_BYTES));
    file_write_fd(STDERR_FILENO, bytes);
}

static void pass_errors(struct srun *srun)
{
    const struct process_options options = {.on_errors = show_errors, .context = srun};
    if (srun->errors >= 0 && !process_drain(&options, srun->errors)) {
        close(srun->errors);
        srun->errors = -1;
    }
}

// Returns whether the job has started.
static bool check_queue(struct slurm_job *job)
{
    struct arena arena = {0};
    queue_list entries;
    bool has_started = job_query(job, &entries, &arena) && entries.count;
    if (job_report_wait(job, &entries))
        has_started = false;
    arena_free(&arena);
    return has_started;
}

// SIGINT makes srun leave the queue, or interrupt the command. SIGTERM makes it kill the command.
static int wait_for_srun(struct srun *srun)
{
    struct slurm_job *job = &srun->job;
    bool has_started = job->allocation;
    int64_t deadline_ns = INT64_MAX;
    int wait_status = 0;
    while (waitpid(srun->pid, &wait_status, WNOHANG) == 0) {
        bool was_interrupted = job->interrupted;
        struct job_signal arrived = job_wait(job, srun->errors);
        pass_errors(srun);
        if (arrived.number && !was_interrupted) {
            deadline_ns = process_clock_ns() + GRACE_NS;
            if (arrived.number != SIGINT || !arrived.is_from_terminal || !srun->shares_terminal)
                kill(srun->pid, SIGINT);
        } else if (arrived.number || process_clock_ns() > deadline_ns) {
            kill(srun->pid, SIGTERM);
        }
        if (!has_started && !job->interrupted && job_query_is_due(job))
            has_started = check_queue(job);
    }
    pass_errors(srun);
    struct process_result result = {0};
    process_set_status(&result, wait_status);
    return result.status;
}

// The id of an array's last task is also that of the whole array.
static const struct queue_entry *find_entry(const struct slurm_job *job, const queue_list *entries)
{
    VEC_EACH (entry, entries)
        if (!job->allocation || strcmp(entry->own_id, job->allocation) == 0)
            return entry;
    return NULL;
}

// For when squeue cannot tell: it gives no answer, or the job is an allocation with --no-kill,
// which outlives a node.
static bool check_last_errors(const struct srun *srun, struct error *error)
{
    str rest = buffer_str(&srun->last_errors);
    rest = str_drop(rest, str_find(rest, NODE_FAILURE));
    if (!str_cut_prefix(&rest, NODE_FAILURE))
        return true;
    str nodes = str_trim(str_next(&rest, '\n'));
    return error_set(error, "the command ended with a node failure on %.*s", STR_ARG(nodes));
}

static bool check_ending(struct srun *srun, int status, struct error *error)
{
    struct slurm_job *job = &srun->job;
    int64_t deadline_ns = process_clock_ns() + COMPLETION_NS;
    bool was_killed = status == 128 + SIGTERM || status == 128 + SIGKILL;
    queue_list entries;
    while (job_query(job, &entries, job->arena)) {
        const struct queue_entry *entry = find_entry(job, &entries);
        if (!entry && status)
            return error_set(error, "srun could not start the job");
        if (!entry)
            break;
        const char *loss = queue_describe_loss(entry, job->arena);
        if (loss)
            return error_set(error, "%s", loss);
        bool is_hidden = was_killed && queue_is_completing(entry);
        if (!is_hidden && !job->allocation)
            return true;
        if (!is_hidden || job->interrupted || process_clock_ns() > deadline_ns)
            break;
        job_pause(job);
    }
    return check_last_errors(srun, error);
}

static bool run(struct srun *srun, const string_list *command, int *status, struct error *error)
{
    struct slurm_job *job = &srun->job;
    if (!job_open(job, error))
        return false;
    bool ok = start(srun, command);
    if (ok)
        *status = wait_for_srun(srun);
    else
        error_system(error, "cannot run srun");
    if (ok && !job->interrupted && (*status || srun->last_errors.length))
        ok = check_ending(srun, *status, error);
    buffer_free(&srun->last_errors);
    // A status above 128 may be that of a killed srun, whose job goes on.
    job_close(job, !job->interrupted && *status <= 128);
    if (srun->errors >= 0)
        close(srun->errors);
    if (srun->output >= 0) {
        lseek(srun->output, 0, SEEK_SET);
        file_read_fd(srun->output, srun->streams.output);
        close(srun->output);
    }
    if (job->interrupted)
        return error_set_interrupted(error, job->interrupted);
    return ok;
}

bool srun_run(const struct slurm_request *request, struct srun_streams streams, int *status,
              struct error *error)
{
    struct workspace *workspace = request->workspace;
    struct srun srun = {.job = job_create(workspace, slurm_allocation()),
                        .streams = streams,
                        .errors = -1,
                        .output = -1};
    srun.has_terminal = !streams.output && console_is_wanted() && isatty(STDERR_FILENO);
    srun.shares_terminal = srun.has_terminal || (streams.has_input && isatty(STDIN_FILENO));
    *status = 0;
    if (!slurm_check_request(request, "srun", srun.job.allocation, error))
        return false;
    string_list command = {0};
    add_command(request, &srun, &command);
    bool ok = true;
    if (workspace_is_dry_run(workspace))
        VEC_PUSH(&workspace->plan, argv_join(&command, workspace->arena));
    else
        ok = run(&srun, &command, status, error);
    VEC_FREE(&command);
    return ok;
}
