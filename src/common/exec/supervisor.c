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
    bool apart;
    struct message message; // with the standard files
    struct request request;
    sigset_t usual_mask;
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

static bool take_surroundings(const struct request *request, struct error *error)
{
    umask(request->mask);
    if (chdir(request->directory) != 0 || setenv("PWD", request->directory, 1) != 0)
        return error_system(error, "cannot enter %s", request->directory);
    VEC_EACH (variable, &request->variables)
        putenv((char *)*variable);
    return request->words.count || error_set(error, "no command was given");
}

static _Noreturn void become_command(const struct supervisor *supervisor, int terminal, int report)
{
    sigprocmask(SIG_SETMASK, &supervisor->usual_mask, NULL);
    if (supervisor->apart)
        setsid();
    if (terminal >= 0)
        ioctl(terminal, TIOCSCTTY, 0);
    for (int fd = 0; fd < MESSAGE_MOST_FILES; fd++) {
        int file = supervisor->message.files[fd];
        dup2(terminal >= 0 && isatty(file) ? terminal : file, fd);
    }
    struct error error;
    int status = 126;
    if (take_surroundings(&supervisor->request, &error)) {
        if (python_is_meant(&supervisor->request.words))
            setenv(PYTHON_UNBUFFERED, "1", false);
        status = process_replace(&supervisor->request.words, &error);
    }
    file_write_fd(report, str_from(error.message));
    _exit(status);
}

// Outside the command's group, it outlives a signal to that group. It leaves the session too: from
// inside, it would keep an orphaned group attached, which the command's end would then hang up on.
static bool start_command(struct supervisor *supervisor)
{
    int terminal = supervisor->request.wants_terminal ? open_terminal(supervisor) : -1, report[2];
    supervisor->command = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (supervisor->command < 0)
        return false;
    if (supervisor->command == 0)
        become_command(supervisor, terminal, report[1]);
    setsid();
    close(report[1]);
    if (terminal >= 0)
        close(terminal);
    for (size_t i = 0; i < MESSAGE_MOST_FILES; i++)
        close(supervisor->message.files[i]);
    struct buffer failure = {0};
    if (file_read_fd(report[0], &failure) && failure.length)
        message_send(supervisor->socket, MESSAGE_FAILURE, buffer_str(&failure), NULL, 0);
    buffer_free(&failure);
    return true;
}

// What has been stopped would never see the signal.
static void signal_all(int number)
{
    process_signal_descendants(getpid(), number);
    process_signal_descendants(getpid(), SIGCONT);
}

static void heed(struct supervisor *supervisor, struct signal_notice notice)
{
    if (notice.is_to_send)
        signal_all(notice.number);
    if (supervisor->is_final)
        return;
    supervisor->notice.interrupted = notice.number;
    supervisor->is_final = notice.is_final;
    supervisor->deadline_ns = notice.is_final ? process_clock_ns() + GRACE_NS : NEVER;
}

// Returns whether there may be more to hear.
static bool hear(struct supervisor *supervisor)
{
    struct message message = {0};
    struct signal_notice notice;
    if (!message_receive(supervisor->socket, &message)) {
        supervisor->socket = -1;
        heed(supervisor, (struct signal_notice){SIGTERM, true, true});
        supervisor->deadline_ns =
            MIN(supervisor->deadline_ns, process_clock_ns() + LEFTOVER_GRACE_NS);
    } else if (message.type == MESSAGE_SIGNAL && message_read(&message, &notice, sizeof notice)) {
        heed(supervisor, notice);
    }
    buffer_free(&message.content);
    return supervisor->socket >= 0 && message.type != MESSAGE_LAST_CALL;
}

// Returns whether any process is left.
static bool reap(struct supervisor *supervisor)
{
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        supervisor->has_ended |= pid == supervisor->command;
        supervisor->notice.status = pid == supervisor->command ? status : supervisor->notice.status;
    }
    return pid == 0;
}

// Waits for one thing to happen. Returns whether any process is left.
static bool watch(struct supervisor *supervisor, int signals)
{
    struct pollfd watched[] = {{supervisor->socket, POLLIN, 0}, {signals, POLLIN, 0}};
    struct signalfd_siginfo arrived;
    int64_t left_ns = supervisor->deadline_ns - process_clock_ns();
    if (left_ns <= 0)
        signal_all(SIGKILL);
    poll(watched, COUNT_OF(watched),
         supervisor->deadline_ns == NEVER ? -1 : (int)(MAX(left_ns, 0) / NS_PER_MS) + 10);
    if (watched[0].revents)
        hear(supervisor);
    if (watched[1].revents && read(signals, &arrived, sizeof arrived) > 0 &&
        arrived.ssi_signo != SIGCHLD)
        heed(supervisor, (struct signal_notice){(int32_t)arrived.ssi_signo, true, true});
    return reap(supervisor);
}

// The terminal's Ctrl-C reaches the command before the word of it reaches us. On this machine it
// may even end the command before the client has woken, so the client is asked.
static bool was_interrupted(struct supervisor *supervisor)
{
    int status = supervisor->notice.status;
    struct pollfd word = {supervisor->socket, POLLIN, 0};
    if (!supervisor->apart && message_send(supervisor->socket, MESSAGE_LAST_CALL, STR(""), NULL, 0))
        while (hear(supervisor))
            continue;
    else if (!supervisor->notice.interrupted && poll(&word, 1, 0) > 0)
        hear(supervisor);
    return supervisor->notice.interrupted ||
           (WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGHUP ||
                                    WTERMSIG(status) == SIGKILL)) ||
           (WIFEXITED(status) && WEXITSTATUS(status) == 128 + SIGINT);
}

// What a command that ends in peace leaves running, such as a compiler cache's server, stays.
_Noreturn void attend(int socket, bool apart)
{
    struct supervisor supervisor = {.socket = socket, .apart = apart, .deadline_ns = NEVER};
    if (!message_receive(socket, &supervisor.message) || supervisor.message.type != MESSAGE_RUN ||
        supervisor.message.file_count != MESSAGE_MOST_FILES)
        _exit(EXIT_FAILURE);
    supervisor.request = request_read(buffer_str(&supervisor.message.content));
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGHUP);
    sigaddset(&watched, SIGINT);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &watched, &supervisor.usual_mask);
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);
    if (signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || !start_command(&supervisor))
        _exit(EXIT_FAILURE);

    bool has_leftovers = true;
    while (!supervisor.has_ended)
        has_leftovers = watch(&supervisor, signals);
    if (was_interrupted(&supervisor) && has_leftovers) {
        signal_all(SIGTERM);
        supervisor.is_final = true;
        supervisor.deadline_ns = process_clock_ns() + LEFTOVER_GRACE_NS;
        while (watch(&supervisor, signals) &&
               process_clock_ns() < supervisor.deadline_ns + GRACE_NS)
            continue;
    }
    message_send(supervisor.socket, MESSAGE_EXIT,
                 (str){(const char *)&supervisor.notice, sizeof supervisor.notice}, NULL, 0);
    _exit(EXIT_SUCCESS);
}
