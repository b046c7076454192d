#include "workspace/slurm/job.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/quantity.h"

#define FIRST_QUERY_NS ((int64_t)NS_PER_S)
#define MAX_QUERY_INTERVAL_NS (INT64_C(16) * NS_PER_S)

enum {
    TICK_MS = 200
};

struct slurm_job job_create(const struct workspace *workspace, const char *allocation)
{
    uint64_t token = 0;
    if (getrandom(&token, sizeof token, 0) < 0)
        token = (uint64_t)process_clock_ns();
    return (struct slurm_job){
        .arena = workspace->arena,
        .progress = &workspace->progress,
        .name = arena_printf(workspace->arena, "kernkit-%012" PRIx64, token & 0xFFFFFFFFFFFF),
        .allocation = allocation,
        .shown_reason = "",
    };
}

// Variables such as SQUEUE_PARTITION would hide the job. A name with no value unsets one.
static bool run_client(string_list *command, struct arena *arena, str *output)
{
    string_list unset = {0};
    for (char **variable = environ; *variable; variable++) {
        str rest = str_from(*variable);
        str name = str_next(&rest, '=');
        if (str_starts(name, "SQUEUE_") || str_starts(name, "SCANCEL_"))
            ARENA_PUSH(arena, &unset, arena_copy(arena, name));
    }
    struct error ignored;
    bool ok = process_capture(&process_local_runner, command, &unset, arena, output, &ignored);
    VEC_FREE(command);
    return ok;
}

static void add_selection(const struct slurm_job *job, string_list *command, struct arena *arena)
{
    if (job->allocation)
        ARGV_ADD(command, arena_printf(arena, "--jobs=%s", job->allocation));
    else
        ARGV_ADD(command, arena_printf(arena, "--user=%u", getuid()),
                 arena_printf(arena, "--name=%s", job->name));
}

bool job_query(const struct slurm_job *job, queue_list *entries, struct arena *arena)
{
    string_list command = {0};
    ARGV_ADD(&command, "squeue", "--noheader", "--all", "--array", "--states=all",
             ("--format=" QUEUE_FORMAT));
    add_selection(job, &command, arena);
    str output;
    bool ok = run_client(&command, arena, &output);
    *entries = queue_read(output, arena);
    return ok;
}

// scancel finds a job by its name, but a step only by its id.
static void cancel_step(const struct slurm_job *job)
{
    string_list command = {0};
    ARGV_ADD(&command, "squeue", "--noheader", "--steps", "--format=%i|%j");
    add_selection(job, &command, job->arena);
    str steps, output;
    run_client(&command, job->arena, &steps);
    while (steps.length) {
        str line = str_next(&steps, '\n');
        str id = str_next(&line, '|');
        if (!str_is(line, job->name))
            continue;
        ARGV_ADD(&command, "scancel", arena_copy(job->arena, id));
        run_client(&command, job->arena, &output);
    }
}

void job_cancel(const struct slurm_job *job)
{
    if (job->allocation) {
        cancel_step(job);
        return;
    }
    string_list command = {0};
    ARGV_ADD(&command, "scancel");
    add_selection(job, &command, job->arena);
    str output;
    if (!run_client(&command, job->arena, &output))
        progress_message(job->progress,
                         arena_printf(job->arena,
                                      "warning: cannot cancel the job; run `scancel --name=%s`",
                                      job->name));
}

// It holds none of kernkit's files or locks. A byte dismisses it.
static _Noreturn void watch(const struct slurm_job *job, int pipe_fd)
{
    dup2(pipe_fd, STDIN_FILENO);
    int null_fd = open("/dev/null", O_WRONLY);
    if (null_fd >= 0) {
        dup2(null_fd, STDOUT_FILENO);
        dup2(null_fd, STDERR_FILENO);
    }
    closefrom(STDERR_FILENO + 1);
    char byte;
    if (read(STDIN_FILENO, &byte, 1) == 0)
        job_cancel(job);
    _exit(EXIT_SUCCESS);
}

// The watchdog leaves kernkit's session and its descendants, which may all be killed at once. srun
// and sbatch inherit the pipe, so it does not act while one of them could still submit the job.
static bool start_watchdog(struct slurm_job *job)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    pid_t parent = fork();
    if (parent == 0) {
        setsid();
        pid_t watchdog = fork();
        if (watchdog == 0)
            watch(job, ends[0]);
        _exit(watchdog < 0);
    }
    close(ends[0]);
    job->watchdog = ends[1];
    int status = EXIT_FAILURE;
    if (parent > 0)
        waitpid(parent, &status, 0);
    return status == 0;
}

// What nohup or a shell's `&` ignores stays ignored.
static bool open_signals(struct slurm_job *job)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t blocked;
    sigemptyset(&blocked);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&blocked, SIGCHLD);
    struct sigaction action;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&blocked, numbers[i]);
    sigprocmask(SIG_BLOCK, &blocked, &job->saved_mask);
    job->signals = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
    return job->signals >= 0;
}

bool job_open(struct slurm_job *job, struct error *error)
{
    job->watchdog = -1;
    job->query_interval_ns = FIRST_QUERY_NS;
    job->next_query_ns = process_clock_ns() + FIRST_QUERY_NS;
    if (open_signals(job) && start_watchdog(job))
        return true;
    error_system(error, "cannot start a Slurm job");
    job_close(job, true);
    return false;
}

static struct job_signal take_signals(struct slurm_job *job)
{
    struct job_signal taken = {0};
    struct signalfd_siginfo arrived;
    while (read(job->signals, &arrived, sizeof arrived) > 0)
        if (arrived.ssi_signo != SIGCHLD)
            taken = (struct job_signal){(int)arrived.ssi_signo, arrived.ssi_code == SI_KERNEL};
    if (!job->interrupted)
        job->interrupted = taken.number;
    return taken;
}

void job_close(struct slurm_job *job, bool has_ended)
{
    if (!has_ended)
        job_cancel(job);
    if (job->watchdog >= 0) {
        file_write_fd(job->watchdog, STR("."));
        close(job->watchdog);
    }
    if (job->signals >= 0) {
        take_signals(job);
        close(job->signals);
    }
    sigprocmask(SIG_SETMASK, &job->saved_mask, NULL);
}

struct job_signal job_wait(struct slurm_job *job, int fd)
{
    struct pollfd watched[] = {{job->signals, POLLIN, 0}, {fd, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), TICK_MS);
    return take_signals(job);
}

bool job_pause(struct slurm_job *job)
{
    int64_t end_ns = process_clock_ns() + (int64_t)TICK_MS * NS_PER_MS;
    while (process_clock_ns() < end_ns)
        if (job_wait(job, -1).number)
            return false;
    return true;
}

bool job_query_is_due(struct slurm_job *job)
{
    int64_t now_ns = process_clock_ns();
    if (now_ns < job->next_query_ns)
        return false;
    job->next_query_ns = now_ns + job->query_interval_ns;
    job->query_interval_ns = MIN(2 * job->query_interval_ns, MAX_QUERY_INTERVAL_NS);
    return true;
}

bool job_report_wait(struct slurm_job *job, const queue_list *entries)
{
    VEC_EACH (entry, entries) {
        if (!queue_is_pending(entry))
            continue;
        if (strcmp(entry->reason, job->shown_reason) != 0) {
            job->shown_reason = arena_copy(job->arena, str_from(entry->reason));
            progress_message(job->progress, queue_describe_wait(entry, job->arena));
        }
        return true;
    }
    return false;
}
