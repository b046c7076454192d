// An order is a size, a byte for `writes`, and words that each end with a NUL. The answer is one
// byte of status, sent when all of the command's output is in the two pipes.
#include "mcp/worker.h"

#include <errno.h>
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
    ORDERS_FD = STDERR_FILENO + 1,
    GRACE_S = 4,         // more than a command gives its own children
    BLOCKS_AT_ONCE = 64, // more than a pipe holds
};

static _Noreturn void obey(worker_function *run)
{
    for (size_t size = 0; recv(ORDERS_FD, &size, sizeof size, MSG_WAITALL) == sizeof size;) {
        char *order = memory_alloc(size);
        string_list words = {0};
        if (recv(ORDERS_FD, order, size, MSG_WAITALL) != (ssize_t)size)
            _exit(EXIT_FAILURE);
        for (size_t at = 1; at < size; at += strlen(order + at) + 1)
            VEC_PUSH(&words, order + at);
        char status = (char)run(&words, order[0] == 'w');
        fflush(NULL);
        file_write_fd(ORDERS_FD, (str){&status, 1});
        VEC_FREE(&words);
        free(order);
    }
    _exit(EXIT_SUCCESS);
}

// It has a session of its own, so that nothing can ask the user's terminal for a password, and its
// process group has only what it started.
static _Noreturn void become_worker(pid_t server, int orders, int output, int log,
                                    worker_function *run)
{
    sigset_t none;
    sigemptyset(&none);
    setsid();
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    termination_prepare();
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDONLY);
    if (getppid() != server || nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0 ||
        dup2(orders, ORDERS_FD) < 0 || fcntl(ORDERS_FD, F_SETFD, FD_CLOEXEC) < 0)
        _exit(EXIT_FAILURE);
    closefrom(ORDERS_FD + 1);
    obey(run);
}

static bool start(struct worker *worker, worker_function *run, struct error *error)
{
    int orders[2] = {-1, -1}, output[2] = {-1, -1}, log[2] = {-1, -1};
    pid_t server = getpid();
    bool ok =
        socketpair(AF_UNIX, SOCK_STREAM, 0, orders) == 0 && pipe(output) == 0 && pipe(log) == 0;
    pid_t pid = ok ? fork() : -1;
    if (pid == 0)
        become_worker(server, orders[1], output[1], log[1], run);
    ok = pid > 0 || error_system(error, "cannot start a process for the command");
    int *const pairs[] = {orders, output, log};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        for (int side = ok; side < 2; side++)
            if (pairs[i][side] >= 0)
                close(pairs[i][side]);
    if (ok) {
        fcntl(output[0], F_SETFL, O_NONBLOCK);
        fcntl(log[0], F_SETFL, O_NONBLOCK);
        *worker = (struct worker){
            .pid = pid, .orders = orders[0], .output_fd = output[0], .log_fd = log[0]};
    }
    return ok;
}

bool worker_begin(struct worker *worker, worker_function *run, const string_list *words,
                  bool writes, struct error *error)
{
    worker_forget(worker);
    if (!worker->pid && !start(worker, run, error))
        return false;
    struct buffer order = {0};
    buffer_putc(&order, writes ? 'w' : 'r');
    VEC_EACH (word, words)
        buffer_append(&order, (str){*word, strlen(*word) + 1});
    // If it has died, worker_attend finds that out.
    if (file_write_fd(worker->orders, (str){(const char *)&order.length, sizeof order.length}))
        file_write_fd(worker->orders, buffer_str(&order));
    buffer_free(&order);
    return true;
}

void worker_watch(const struct worker *worker, struct pollfd *files)
{
    const int fds[WORKER_FILES] = {worker->orders, worker->output_fd, worker->log_fd};
    for (size_t i = 0; i < WORKER_FILES; i++)
        files[i] = (struct pollfd){.fd = worker->pid ? fds[i] : -1, .events = POLLIN};
}

static void drain(struct worker *worker, int fd)
{
    char bytes[64 << 10];
    ssize_t got = 0;
    for (int i = 0; i < BLOCKS_AT_ONCE && (got = read(fd, bytes, sizeof bytes)) > 0; i++) {
        if (fd == worker->log_fd)
            log_take(&worker->log, (str){bytes, (size_t)got});
        else if (worker->output.length <= WORKER_LONGEST_OUTPUT)
            buffer_append(&worker->output, (str){bytes, (size_t)got});
    }
}

// What was left of its group is killed while the dead worker still holds the group's number.
static bool has_ended(struct worker *worker)
{
    siginfo_t end = {0};
    if (waitid(P_PID, (id_t)worker->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid)
        return false;
    if (!worker->is_done) {
        kill(-worker->pid, SIGKILL);
        worker->signal = end.si_code == CLD_EXITED ? 0 : end.si_status;
        worker->status = worker->signal ? 128 + worker->signal : end.si_status;
    }
    waitpid(worker->pid, NULL, 0);
    return true;
}

void worker_attend(struct worker *worker)
{
    if (!worker->pid)
        return;
    unsigned char status = 0;
    bool has_answer = recv(worker->orders, &status, 1, MSG_DONTWAIT) == 1 && !worker->deadline_ns;
    if (has_answer) {
        worker->is_done = true;
        worker->status = status;
    }
    bool is_gone = has_ended(worker);
    drain(worker, worker->output_fd);
    drain(worker, worker->log_fd);
    if (has_answer || is_gone)
        log_take(&worker->log, STR("\n"));
    if (is_gone) {
        close(worker->orders);
        close(worker->output_fd);
        close(worker->log_fd);
        worker->pid = 0;
        worker->deadline_ns = 0;
        worker->is_done = true;
    } else if (worker->deadline_ns && process_clock_ns() > worker->deadline_ns) {
        // ninja gives each command a process group of its own.
        process_signal_descendants(worker->pid, SIGKILL);
        kill(worker->pid, SIGKILL);
    }
}

// A command passes the signal on, into a container too. One that survives it finds no more orders.
void worker_end(struct worker *worker)
{
    if (!worker->pid || worker->deadline_ns)
        return;
    shutdown(worker->orders, SHUT_WR);
    if (!worker->is_done)
        kill(worker->pid, SIGTERM);
    worker->deadline_ns = process_clock_ns() + (int64_t)GRACE_S * NS_PER_S;
}

void worker_forget(struct worker *worker)
{
    buffer_free(&worker->output);
    log_free(&worker->log);
    worker->log = (struct log){0};
    worker->is_done = false;
    worker->status = worker->signal = 0;
}
