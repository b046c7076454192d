// The protocol on the control socket: a request is a size_t with its length, one byte for `writes`
// ('w' or 'r'), and the NUL-terminated arguments. The response is one byte of exit status, sent
// once all of the command's output is in the two pipes.
#include "mcp/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/process.h"
#include "common/base/quantity.h"
#include "common/startup/termination.h"

enum {
    CONTROL_FD = STDERR_FILENO + 1, // in the worker
    GRACE_PERIOD_S = 4,             // longer than the one that a command gives its own children
    MAX_READS_PER_UPDATE = 64,      // enough to empty a pipe
};

// --- The worker process

static bool receive(void *bytes, size_t size)
{
    return recv(CONTROL_FD, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static _Noreturn void worker_loop(const struct worker_handler *handler)
{
    size_t size = 0;
    while (receive(&size, sizeof size)) {
        char *request = memory_alloc(size);
        if (!receive(request, size))
            _exit(EXIT_FAILURE);
        string_list argv = {0};
        for (size_t at = 1; at < size; at += strlen(request + at) + 1)
            VEC_PUSH(&argv, request + at);
        char status = (char)handler->run(handler->context, &argv, request[0] == 'w');
        fflush(NULL);
        file_write_fd(CONTROL_FD, (str){&status, 1});
        VEC_FREE(&argv);
        free(request);
    }
    _exit(EXIT_SUCCESS);
}

static void redirect_or_exit(int from, int to)
{
    if (from < 0 || dup2(from, to) < 0)
        _exit(EXIT_FAILURE);
}

// The worker has its own session, so that nothing can prompt for a password on the user's terminal,
// and so that its process group has only what it started.
static void set_up_child(pid_t server, int control_fd, int output_fd, int log_fd)
{
    setsid();
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    termination_prepare();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != server)
        _exit(EXIT_FAILURE); // it died before the prctl

    int null_fd = open("/dev/null", O_RDONLY);
    redirect_or_exit(null_fd, STDIN_FILENO);
    redirect_or_exit(output_fd, STDOUT_FILENO);
    redirect_or_exit(log_fd, STDERR_FILENO);
    redirect_or_exit(control_fd, CONTROL_FD);
    if (fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0)
        _exit(EXIT_FAILURE);
    closefrom(CONTROL_FD + 1);
}

// --- The server's side

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

static bool spawn(struct worker *worker, const struct worker_handler *handler, struct error *error)
{
    // In each pair, [0] is the server's end and [1] the worker's.
    int control[2] = {-1, -1}, output[2] = {-1, -1}, log[2] = {-1, -1};
    pid_t server = getpid();
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, control) == 0 && pipe(output) == 0 && pipe(log) == 0)
        pid = fork();
    if (pid == 0) {
        set_up_child(server, control[1], output[1], log[1]);
        worker_loop(handler);
    }
    if (pid < 0) {
        error_system(error, "cannot start a process for the command");
        for (int end = 0; end < 2; end++) {
            close_if_open(control[end]);
            close_if_open(output[end]);
            close_if_open(log[end]);
        }
        return false;
    }
    close(control[1]);
    close(output[1]);
    close(log[1]);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    fcntl(log[0], F_SETFL, O_NONBLOCK);
    *worker = (struct worker){
        .pid = pid, .control_fd = control[0], .output_fd = output[0], .log_fd = log[0]};
    return true;
}

bool worker_submit(struct worker *worker, const struct worker_handler *handler,
                   const string_list *argv, bool writes, struct error *error)
{
    worker_clear(worker);
    if (!worker->pid && !spawn(worker, handler, error))
        return false;
    struct buffer request = {0};
    buffer_putc(&request, writes ? 'w' : 'r');
    VEC_EACH (argument, argv)
        buffer_append(&request, (str){*argument, strlen(*argument) + 1});
    // A write fails only if the worker has died, which worker_update reports.
    if (file_write_fd(worker->control_fd,
                      (str){(const char *)&request.length, sizeof request.length}))
        file_write_fd(worker->control_fd, buffer_str(&request));
    buffer_free(&request);
    return true;
}

void worker_poll_fds(const struct worker *worker, struct pollfd *fds)
{
    const int watched[WORKER_FD_COUNT] = {worker->control_fd, worker->output_fd, worker->log_fd};
    for (size_t i = 0; i < WORKER_FD_COUNT; i++)
        fds[i] = (struct pollfd){.fd = worker->pid ? watched[i] : -1, .events = POLLIN};
}

static void drain(struct worker *worker, int fd)
{
    char bytes[64 << 10];
    for (int i = 0; i < MAX_READS_PER_UPDATE; i++) {
        ssize_t length = read(fd, bytes, sizeof bytes);
        if (length <= 0)
            return;
        if (fd == worker->log_fd)
            log_append(&worker->log, (str){bytes, (size_t)length});
        else if (worker->output.length <= WORKER_MAX_OUTPUT_BYTES)
            buffer_append(&worker->output, (str){bytes, (size_t)length});
    }
}

// Returns whether the process has exited. If it did so during a command, the rest of its process
// group is killed first, while the zombie still keeps the group's id from being reused.
static bool try_reap(struct worker *worker)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)worker->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid)
        return false;
    if (!worker->is_done) {
        kill(-worker->pid, SIGKILL);
        worker->status = info.si_status;
        if (info.si_pid && info.si_code != CLD_EXITED) {
            worker->signal = info.si_status;
            worker->status = 128 + worker->signal;
        }
    }
    waitpid(worker->pid, NULL, 0);
    return true;
}

void worker_update(struct worker *worker)
{
    if (!worker->pid)
        return;
    unsigned char status = 0;
    ssize_t received = recv(worker->control_fd, &status, 1, MSG_DONTWAIT);
    bool has_status = received == 1 && !worker->kill_deadline_ns;
    if (has_status) {
        worker->is_done = true;
        worker->status = status;
    }
    bool has_exited = try_reap(worker);
    drain(worker, worker->output_fd);
    drain(worker, worker->log_fd);
    if (has_status || has_exited)
        log_append(&worker->log, STR("\n"));
    if (has_exited) {
        close(worker->control_fd);
        close(worker->output_fd);
        close(worker->log_fd);
        worker->pid = 0;
        worker->kill_deadline_ns = 0;
        worker->is_done = true;
    } else if (worker->kill_deadline_ns && process_clock_ns() > worker->kill_deadline_ns) {
        // Killing the group is not enough: ninja gives each command its own process group.
        process_signal_descendants(worker->pid, SIGKILL);
        kill(worker->pid, SIGKILL);
    }
}

// A command forwards the signal to its children, in a container too. A worker that survives it
// exits when it finds the control socket closed.
void worker_stop(struct worker *worker)
{
    if (!worker->pid || worker->kill_deadline_ns)
        return;
    shutdown(worker->control_fd, SHUT_WR);
    if (!worker->is_done)
        kill(worker->pid, SIGTERM);
    worker->kill_deadline_ns = process_clock_ns() + (int64_t)GRACE_PERIOD_S * NS_PER_S;
}

void worker_clear(struct worker *worker)
{
    buffer_free(&worker->output);
    log_free(&worker->log);
    worker->log = (struct command_log){0};
    worker->is_done = false;
    worker->status = 0;
    worker->signal = 0;
}
