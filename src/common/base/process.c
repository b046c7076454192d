#include "common/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/quantity.h"
#include "common/base/temporary.h"

enum {
    DEFAULT_TICK_MS = 200,
};

static const int watched_signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};

// The signals stay blocked except while we wait, so the handler never runs between two steps.
static volatile sig_atomic_t stop_signal, stop_needs_forwarding;

struct signal_state {
    sigset_t mask;
    struct sigaction actions[COUNT_OF(watched_signals)];
};

static void on_signal(int number, siginfo_t *info, void *unused)
{
    (void)unused;
    if (number == SIGCHLD)
        return;
    stop_signal = number;
    // The terminal sends Ctrl-C to the whole foreground group by itself.
    stop_needs_forwarding = number != SIGINT || info->si_code != SI_KERNEL;
}

static void signals_intercept(struct signal_state *saved)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(watched_signals); i++)
        sigaddset(&blocked, watched_signals[i]);
    sigprocmask(SIG_BLOCK, &blocked, &saved->mask);

    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    stop_signal = stop_needs_forwarding = 0;
    for (size_t i = 0; i < COUNT_OF(watched_signals); i++) {
        sigaction(watched_signals[i], NULL, &saved->actions[i]);
        // What nohup or a shell's `&` ignores stays ignored.
        if (watched_signals[i] == SIGCHLD || saved->actions[i].sa_handler != SIG_IGN)
            sigaction(watched_signals[i], &action, NULL);
    }
}

static void signals_restore(const struct signal_state *saved)
{
    for (size_t i = 0; i < COUNT_OF(watched_signals); i++)
        sigaction(watched_signals[i], &saved->actions[i], NULL);
    sigprocmask(SIG_SETMASK, &saved->mask, NULL);
}

struct process_entry {
    pid_t pid, parent;
    int64_t cpu_ticks; // with the children that it has waited for
};

typedef VEC(struct process_entry) process_entry_list;

// "PID (NAME) STATE PARENT ...", where the name may hold anything. proc(5) numbers the fields.
static struct process_entry read_entry(pid_t pid, struct arena *arena)
{
    enum {
        STATE = 3,
        PARENT = 4,
        UTIME = 14,
        CSTIME = 17,
    };
    struct process_entry entry = {.pid = pid};
    str status;
    struct error ignored;
    file_read(arena_printf(arena, "/proc/%d/stat", (int)pid), arena, &status, &ignored);
    str fields = str_drop(str_drop(status, str_find_last(status, ")")), strlen(") "));
    for (int field = STATE; field <= CSTIME; field++) {
        int64_t value = 0;
        str_to_count(str_next(&fields, ' '), &value);
        if (field == PARENT)
            entry.parent = (pid_t)value;
        if (field >= UTIME)
            entry.cpu_ticks += value;
    }
    return entry;
}

// `root` comes first, with nothing but its id.
static process_entry_list list_tree(pid_t root)
{
    process_entry_list processes = {0}, tree = {0};
    string_list names = {0};
    struct arena arena = {0};
    struct error ignored;
    int64_t pid = 0;

    folder_list("/proc", &arena, &names, &ignored);
    VEC_EACH (name, &names)
        if (str_to_count(str_from(*name), &pid))
            VEC_PUSH(&processes, read_entry((pid_t)pid, &arena));
    VEC_PUSH(&tree, (struct process_entry){.pid = root});
    for (size_t i = 0; i < tree.count; i++)
        VEC_EACH (process, &processes)
            if (process->parent == tree.items[i].pid && process->pid != root)
                VEC_PUSH(&tree, *process);
    VEC_FREE(&processes);
    VEC_FREE(&names);
    arena_free(&arena);
    return tree;
}

// The child shares our process group, so that it keeps the terminal. That rules out killpg().
void process_signal_descendants(pid_t root, int number)
{
    process_entry_list tree = list_tree(root);
    for (size_t i = 1; i < tree.count; i++)
        kill(tree.items[i].pid, number);
    VEC_FREE(&tree);
}

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t process_clock_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static int64_t timeval_ns(struct timeval time)
{
    return (int64_t)time.tv_sec * NS_PER_S + (int64_t)time.tv_usec * NS_PER_US;
}

static int64_t usage_ns(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
}

int64_t process_own_cpu_ns(void)
{
    return usage_ns(RUSAGE_SELF) + usage_ns(RUSAGE_CHILDREN);
}

int64_t process_descendants_cpu_ns(void)
{
    int64_t cpu_ns = usage_ns(RUSAGE_CHILDREN);
    process_entry_list tree = list_tree(getpid());
    VEC_EACH (process, &tree)
        cpu_ns += process->cpu_ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
    VEC_FREE(&tree);
    return cpu_ns;
}

static int describe_failure_to_start(const char *program, struct error *error)
{
    int status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
    error_system(error, "cannot run %s", program);
    return status;
}

int process_replace(const string_list *command, struct error *error)
{
    char **argv = (char **)memory_zeroed(command->count + 1, sizeof *argv);
    memcpy((void *)argv, (const void *)command->items, command->count * sizeof *argv);
    execvp(argv[0], argv);
    int cause = errno;
    free((void *)argv);
    errno = cause;
    return describe_failure_to_start(command->items[0], error);
}

// A failure is sent as its message through `report_fd`, which closes by itself when exec succeeds.
static _Noreturn void exec_child(const struct process_options *options, int capture_fd,
                                 int report_fd)
{
    // For when we end with no chance to pass a signal on.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (options->no_input) {
        int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (null_fd >= 0)
            dup2(null_fd, STDIN_FILENO);
    }
    if (capture_fd >= 0)
        dup2(capture_fd, STDERR_FILENO);
    if (options->output || options->output_to_errors)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (options->environment)
        VEC_EACH (setting, options->environment)
            putenv((char *)*setting);

    struct error error;
    int status = process_replace(options->command, &error);
    file_write_fd(report_fd, str_from(error.message));
    _exit(status);
}

bool process_drain(const struct process_options *options, int fd)
{
    // Four times what a pipe holds, so that a process that never pauses cannot keep us here.
    enum {
        MAX_BLOCKS = 16
    };
    char bytes[16 << 10];
    ssize_t got = 0;
    for (int i = 0; i < MAX_BLOCKS; i++) {
        got = read(fd, bytes, sizeof bytes);
        if (got <= 0)
            break;
        if (options->output)
            buffer_append(options->output, (str){bytes, (size_t)got});
        else if (options->on_errors)
            options->on_errors(options->context, (str){bytes, (size_t)got});
    }
    return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

void process_set_status(struct process_result *result, int wait_status)
{
    if (WIFSIGNALED(wait_status)) {
        result->signal = WTERMSIG(wait_status);
        result->status = 128 + result->signal;
    } else {
        result->signal = 0;
        result->status = WEXITSTATUS(wait_status);
    }
}

static void wait_for_child(const struct process_options *options, pid_t child, int capture_fd,
                           const sigset_t *saved_mask, struct process_result *result)
{
    long tick_ms = options->tick_ms ? options->tick_ms : DEFAULT_TICK_MS;
    const struct timespec tick = {0, tick_ms * NS_PER_MS};
    struct pollfd watched = {.fd = capture_fd, .events = POLLIN};
    sigset_t mask = *saved_mask;
    sigdelset(&mask, SIGCHLD);
    struct rusage usage = {0};
    int status = 0;
    for (bool running = true; running;) {
        int ready = ppoll(&watched, 1, &tick, &mask);
        running = wait4(child, &status, WNOHANG, &usage) == 0;
        if (watched.fd >= 0 && !process_drain(options, watched.fd))
            watched.fd = -1;
        if (running && stop_needs_forwarding)
            process_signal_descendants(getpid(), stop_signal);
        stop_needs_forwarding = 0;
        if (running && ready == 0 && options->on_tick)
            options->on_tick(options->context);
    }
    process_set_status(result, status);
    result->interrupted = stop_signal;
    result->cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
    result->peak_memory_bytes = (int64_t)usage.ru_maxrss * 1024;
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool process_run(const struct process_options *options, struct process_result *result,
                 struct error *error)
{
    int report[2] = {-1, -1}, capture[2] = {-1, -1};
    bool captures = options->output || options->on_errors;
    struct signal_state saved;
    signals_intercept(&saved);
    *result = (struct process_result){.started_ns = clock_ns(CLOCK_REALTIME)};
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    bool has_pipes = pipe2(report, O_CLOEXEC) == 0 && (!captures || pipe2(capture, O_CLOEXEC) == 0);
    pid_t child = has_pipes ? fork() : -1;
    if (child == 0) {
        signals_restore(&saved);
        exec_child(options, capture[1], report[1]);
    }
    if (child < 0)
        result->status = describe_failure_to_start(options->command->items[0], error);
    close_if_open(&report[1]);
    close_if_open(&capture[1]);

    struct buffer failure = {0};
    if (child > 0) {
        file_read_fd(report[0], &failure);
        if (captures)
            fcntl(capture[0], F_SETFL, O_NONBLOCK);
        wait_for_child(options, child, capture[0], &saved.mask, result);
    }
    result->wall_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
    if (failure.length)
        error_set(error, "%.*s", STR_ARG(buffer_str(&failure)));
    bool started = child > 0 && !failure.length;

    buffer_free(&failure);
    close_if_open(&report[0]);
    close_if_open(&capture[0]);
    signals_restore(&saved);
    return started;
}

static bool run_locally(void *context, const struct process_options *options,
                        struct process_result *result, struct error *error)
{
    (void)context;
    return process_run(options, result, error);
}

const struct runner process_local_runner = {.run = run_locally};

bool process_check_result(const struct process_result *result, const char *program,
                          struct error *error)
{
    if (result->interrupted)
        return error_set_interrupted(error, result->interrupted);
    if (result->status)
        return error_set_kind(error, ERROR_COMMAND_FAILED, "%s exited with status %d", program,
                              result->status);
    return true;
}

bool process_capture(const struct runner *runner, const string_list *command,
                     const string_list *environment, struct arena *arena, str *output,
                     struct error *error)
{
    struct buffer printed = {0};
    struct process_result result = {0};
    const struct process_options options = {
        .command = command, .environment = environment, .no_input = true, .output = &printed};
    bool started = runner->run(runner->context, &options, &result, error);
    output->length = printed.length;
    output->data = buffer_finish(&printed, arena);
    if (started || result.interrupted)
        return process_check_result(&result, command->items[0], error);
    if (result.status == STATUS_NOT_FOUND)
        error->kind = ERROR_NOT_INSTALLED;
    return false;
}

void process_die_by_signal(int number)
{
    temporary_remove_all();
    // A core file of this program would overwrite the one that explains the crash.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    // A container's first process is immune.
    _exit(128 + number);
}

const char *process_own_path(struct arena *arena)
{
    char text[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", text, sizeof text);
    str path = {text, (size_t)MAX(length, 0)};
    // A server that runs for days may outlast an upgrade.
    str_cut_suffix(&path, " (deleted)");
    return path.length ? arena_copy(arena, path) : NULL;
}
