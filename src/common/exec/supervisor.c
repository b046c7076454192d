#include "common/exec/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/process.h"
#include "common/base/quantity.h"
#include "common/exec/message.h"
#include "common/exec/python.h"
#include "common/exec/request.h"

// How long a command has to end by itself, and then what it leaves behind.
#define GRACE_NS (INT64_C(3) * NS_PER_S)
#define LEFTOVER_GRACE_NS (INT64_C(500) * NS_PER_MS)
#define NEVER INT64_MAX

struct supervisor {
    int socket;
    bool new_session;
    struct message message; // with the standard files
    struct exec_request request;
    sigset_t saved_mask;
    pid_t command;
    struct exit_notice notice;
    bool has_ended, is_final;
    int64_t deadline_ns;
};

// It starts with the settings and the size of the user's. Returns its slave side, or -1.
static int open_terminal(struct supervisor *supervisor)
{
    int *files = supervisor->message.files, master = -1, slave = -1;
    struct termios settings;
    struct winsize size = {0};
    ioctl(files[STDIN_FILENO], TIOCGWINSZ, &size);
    if (tcgetattr(files[STDIN_FILENO], &settings) != 0 ||
        openpty(&master, &slave, NULL, &settings, &size) != 0)
        return -1;
    message_send(supervisor->socket, MESSAGE_TERMINAL, STR(""), &master, 1);
    close(master);
    fcntl(slave, F_SETFD, FD_CLOEXEC);
    return slave;
}

static bool apply_environment(const struct exec_request *request, struct error *error)
{
    umask(request->mask);
    if (chdir(request->directory) != 0 || setenv("PWD", request->directory, 1) != 0)
        return error_system(error, "cannot enter %s", request->directory);
    VEC_EACH (variable, &request->variables)
        putenv((char *)*variable);
    if (!request->argv.count)
        return error_set(error, "no command was given");
    return true;
}

static _Noreturn void exec_command(const struct supervisor *supervisor, int terminal, int report)
{
    sigprocmask(SIG_SETMASK, &supervisor->saved_mask, NULL);
    if (supervisor->new_session)
        setsid();
    if (terminal >= 0)
        ioctl(terminal, TIOCSCTTY, 0);
    for (int fd = 0; fd < MESSAGE_MAX_FILES; fd++) {
        int file = supervisor->message.files[fd];
        dup2(terminal >= 0 && isatty(file) ? terminal : file, fd);
    }
    struct error error;
    int status = STATUS_NOT_EXECUTABLE;
    if (apply_environment(&supervisor->request, &error)) {
        if (python_is_run_by(&supervisor->request.argv))
            setenv(PYTHON_UNBUFFERED, "1", false);
        status = process_replace(&supervisor->request.argv, &error);
    }
    file_write_fd(report, str_from(error.message));
    _exit(status);
}

// Outside the command's group, it outlives a signal to that group. It leaves the session too: from
// inside, it would keep an orphaned group attached, which the command's end would then hang up on.
static bool start_command(struct supervisor *supervisor)
{
    int terminal = -1, report[2];
    if (supervisor->request.wants_terminal)
        terminal = open_terminal(supervisor);
    if (pipe2(report, O_CLOEXEC) != 0)
        return false;
    supervisor->command = fork();
    if (supervisor->command < 0)
        return false;
    if (supervisor->command == 0)
        exec_command(supervisor, terminal, report[1]);
    setsid();
    close(report[1]);
    if (terminal >= 0)
        close(terminal);
    for (size_t i = 0; i < MESSAGE_MAX_FILES; i++)
        close(supervisor->message.files[i]);
    struct buffer failure = {0};
    if (file_read_fd(report[0], &failure) && failure.length)
        message_send(supervisor->socket, MESSAGE_FAILURE, buffer_str(&failure), NULL, 0);
    buffer_free(&failure);
    return true;
}

// A stopped process would not handle the signal without SIGCONT.
static void signal_all(int number)
{
    process_signal_descendants(getpid(), number);
    process_signal_descendants(getpid(), SIGCONT);
}

static void handle_notice(struct supervisor *supervisor, struct signal_notice notice)
{
    if (notice.needs_sending)
        signal_all(notice.number);
    if (supervisor->is_final)
        return;
    supervisor->notice.interrupted = notice.number;
    supervisor->is_final = notice.is_final;
    supervisor->deadline_ns = notice.is_final ? process_clock_ns() + GRACE_NS : NEVER;
}

// Returns whether more messages may follow.
static bool receive_message(struct supervisor *supervisor)
{
    struct message message = {0};
    struct signal_notice notice;
    if (!message_receive(supervisor->socket, &message)) {
        supervisor->socket = -1;
        handle_notice(supervisor,
                      (struct signal_notice){SIGTERM, .needs_sending = true, .is_final = true});
        supervisor->deadline_ns =
            MIN(supervisor->deadline_ns, process_clock_ns() + LEFTOVER_GRACE_NS);
    } else if (message.type == MESSAGE_SIGNAL && message_read(&message, &notice, sizeof notice)) {
        handle_notice(supervisor, notice);
    }
    buffer_free(&message.content);
    return supervisor->socket >= 0 && message.type != MESSAGE_SYNC;
}

// Returns whether any process is left.
static bool reap(struct supervisor *supervisor)
{
    int status = 0;
    pid_t pid = 0;
    do {
        pid = waitpid(-1, &status, WNOHANG);
        if (pid == supervisor->command) {
            supervisor->has_ended = true;
            supervisor->notice.status = status;
        }
    } while (pid > 0);
    return pid == 0;
}

// Waits for one message, signal or deadline. Returns whether any process is left.
static bool wait_for_event(struct supervisor *supervisor, int signals)
{
    struct pollfd watched[] = {{supervisor->socket, POLLIN, 0}, {signals, POLLIN, 0}};
    struct signalfd_siginfo arrived;
    int64_t left_ns = supervisor->deadline_ns - process_clock_ns();
    if (left_ns <= 0)
        signal_all(SIGKILL);
    int timeout_ms = -1;
    if (supervisor->deadline_ns != NEVER)
        timeout_ms = (int)(MAX(left_ns, 0) / NS_PER_MS) + 10;
    poll(watched, COUNT_OF(watched), timeout_ms);
    if (watched[0].revents)
        receive_message(supervisor);
    if (watched[1].revents && read(signals, &arrived, sizeof arrived) > 0 &&
        arrived.ssi_signo != SIGCHLD)
        handle_notice(supervisor, (struct signal_notice){(int32_t)arrived.ssi_signo,
                                                         .needs_sending = true, .is_final = true});
    return reap(supervisor);
}

// The terminal's Ctrl-C reaches the command before the client's notice reaches us. Outside a
// container it may even end the command before the client wakes up, so we synchronise with the
// client first.
static bool was_interrupted(struct supervisor *supervisor)
{
    int status = supervisor->notice.status;
    struct pollfd incoming = {supervisor->socket, POLLIN, 0};
    if (!supervisor->new_session &&
        message_send(supervisor->socket, MESSAGE_SYNC, STR(""), NULL, 0))
        while (receive_message(supervisor))
            continue;
    else if (!supervisor->notice.interrupted && poll(&incoming, 1, 0) > 0)
        receive_message(supervisor);
    return supervisor->notice.interrupted ||
           (WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGHUP ||
                                    WTERMSIG(status) == SIGKILL)) ||
           (WIFEXITED(status) && WEXITSTATUS(status) == 128 + SIGINT);
}

// If the command ends normally, what it leaves running stays, such as a compiler cache's server.
_Noreturn void supervisor_run(int socket, bool new_session)
{
    struct supervisor supervisor = {
        .socket = socket, .new_session = new_session, .deadline_ns = NEVER};
    if (!message_receive(socket, &supervisor.message) || supervisor.message.type != MESSAGE_RUN ||
        supervisor.message.file_count != MESSAGE_MAX_FILES)
        _exit(EXIT_FAILURE);
    supervisor.request = request_read(buffer_str(&supervisor.message.content));
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGHUP);
    sigaddset(&watched, SIGINT);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &watched, &supervisor.saved_mask);
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);
    if (signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || !start_command(&supervisor))
        _exit(EXIT_FAILURE);

    bool has_leftovers = true;
    while (!supervisor.has_ended)
        has_leftovers = wait_for_event(&supervisor, signals);
    if (was_interrupted(&supervisor) && has_leftovers) {
        signal_all(SIGTERM);
        supervisor.is_final = true;
        supervisor.deadline_ns = process_clock_ns() + LEFTOVER_GRACE_NS;
        while (wait_for_event(&supervisor, signals) &&
               process_clock_ns() < supervisor.deadline_ns + GRACE_NS)
            continue;
    }
    message_send(supervisor.socket, MESSAGE_EXIT,
                 (str){(const char *)&supervisor.notice, sizeof supervisor.notice}, NULL, 0);
    _exit(EXIT_SUCCESS);
}
