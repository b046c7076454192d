#include "relay/attendant.h"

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

#include "base/file.h"
#include "base/process.h"
#include "base/quantity.h"
#include "relay/message.h"
#include "relay/python.h"

// How long a command has to end by itself, and then what it leaves behind.
#define GRACE_NS (INT64_C(3) * NS_PER_S)
#define LEFTOVER_GRACE_NS (INT64_C(500) * NS_PER_MS)
#define NEVER INT64_MAX

struct attendant {
    int socket;
    bool apart;
    struct message request;
    sigset_t usual_mask;
    pid_t command;
    struct exit_notice notice;
    bool has_ended, is_final;
    int64_t deadline_ns;
};

static bool wants(const struct message *request, enum run_field field)
{
    for (str rest = buffer_str(&request->content); rest.length;)
        if (str_next(&rest, '\0').data[0] == (char)field)
            return true;
    return false;
}

// It starts with the settings and the size of the user's. Returns its slave side, or -1.
static int open_terminal(struct attendant *attendant)
{
    int *files = attendant->request.files, master = -1, slave = -1;
    struct termios settings;
    struct winsize size = {0};
    ioctl(files[STDIN_FILENO], TIOCGWINSZ, &size);
    if (tcgetattr(files[STDIN_FILENO], &settings) != 0 ||
        openpty(&master, &slave, NULL, &settings, &size) != 0)
        return -1;
    message_send(attendant->socket, MESSAGE_TERMINAL, STR(""), &master, 1);
    close(master);
    fcntl(slave, F_SETFD, FD_CLOEXEC);
    return slave;
}

static bool obey_fields(const struct message *request, string_list *words, struct error *error)
{
    int64_t mask = 0;
    for (str rest = buffer_str(&request->content); rest.length;) {
        str field = str_next(&rest, '\0');
        const char *text = field.data + 1;
        if (field.data[0] == RUN_WORD)
            VEC_PUSH(words, text);
        else if (field.data[0] == RUN_VARIABLE)
            putenv((char *)text);
        else if (field.data[0] == RUN_UMASK && str_to_count(str_from(text), &mask))
            umask((mode_t)mask);
        else if (field.data[0] == RUN_DIRECTORY &&
                 (chdir(text) != 0 || setenv("PWD", text, 1) != 0))
            return error_system(error, "cannot enter %s", text);
    }
    return words->count || error_set(error, "no command was given");
}

static _Noreturn void become_command(const struct attendant *attendant, int terminal, int report)
{
    sigprocmask(SIG_SETMASK, &attendant->usual_mask, NULL);
    if (attendant->apart)
        setsid();
    if (terminal >= 0)
        ioctl(terminal, TIOCSCTTY, 0);
    for (int fd = 0; fd < MESSAGE_MOST_FILES; fd++) {
        int file = attendant->request.files[fd];
        dup2(terminal >= 0 && isatty(file) ? terminal : file, fd);
    }
    struct error error;
    string_list words = {0};
    int status = 126;
    if (obey_fields(&attendant->request, &words, &error)) {
        if (python_is_meant(&words))
            setenv(PYTHON_UNBUFFERED, "1", false);
        status = process_replace(&words, &error);
    }
    file_write_fd(report, str_from(error.message));
    _exit(status);
}

// Outside the command's group, it outlives a signal to that group.
static bool start_command(struct attendant *attendant)
{
    int terminal = wants(&attendant->request, RUN_TERMINAL) ? open_terminal(attendant) : -1,
        report[2];
    attendant->command = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (attendant->command < 0)
        return false;
    if (attendant->command == 0)
        become_command(attendant, terminal, report[1]);
    setpgid(0, 0);
    close(report[1]);
    if (terminal >= 0)
        close(terminal);
    for (size_t i = 0; i < MESSAGE_MOST_FILES; i++)
        close(attendant->request.files[i]);
    struct buffer failure = {0};
    if (file_read_fd(report[0], &failure) && failure.length)
        message_send(attendant->socket, MESSAGE_FAILURE, buffer_str(&failure), NULL, 0);
    buffer_free(&failure);
    return true;
}

// What has been stopped would never see the signal.
static void signal_all(int number)
{
    process_signal_descendants(getpid(), number);
    process_signal_descendants(getpid(), SIGCONT);
}

static void heed(struct attendant *attendant, struct signal_notice notice)
{
    if (notice.is_to_send)
        signal_all(notice.number);
    if (attendant->is_final)
        return;
    attendant->notice.interrupted = notice.number;
    attendant->is_final = notice.is_final;
    attendant->deadline_ns = notice.is_final ? process_clock_ns() + GRACE_NS : NEVER;
}

static void hear(struct attendant *attendant)
{
    struct message message = {0};
    struct signal_notice notice;
    if (!message_receive(attendant->socket, &message)) {
        attendant->socket = -1;
        heed(attendant, (struct signal_notice){SIGTERM, true, true});
        attendant->deadline_ns =
            MIN(attendant->deadline_ns, process_clock_ns() + LEFTOVER_GRACE_NS);
    } else if (message.type == MESSAGE_SIGNAL && message_read(&message, &notice, sizeof notice)) {
        heed(attendant, notice);
    }
    buffer_free(&message.content);
}

// Returns whether any process is left.
static bool reap(struct attendant *attendant)
{
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        attendant->has_ended |= pid == attendant->command;
        attendant->notice.status = pid == attendant->command ? status : attendant->notice.status;
    }
    return pid == 0;
}

// Waits for one thing to happen. Returns whether any process is left.
static bool watch(struct attendant *attendant, int signals)
{
    struct pollfd watched[] = {{attendant->socket, POLLIN, 0}, {signals, POLLIN, 0}};
    struct signalfd_siginfo arrived;
    int64_t left_ns = attendant->deadline_ns - process_clock_ns();
    if (left_ns <= 0)
        signal_all(SIGKILL);
    poll(watched, COUNT_OF(watched),
         attendant->deadline_ns == NEVER ? -1 : (int)(MAX(left_ns, 0) / NS_PER_MS) + 10);
    if (watched[0].revents)
        hear(attendant);
    if (watched[1].revents && read(signals, &arrived, sizeof arrived) > 0 &&
        arrived.ssi_signo != SIGCHLD)
        heed(attendant, (struct signal_notice){(int32_t)arrived.ssi_signo, true, true});
    return reap(attendant);
}

// The terminal's Ctrl-C reaches the command before the word of it reaches us.
static bool was_interrupted(struct attendant *attendant)
{
    int status = attendant->notice.status;
    struct pollfd word = {attendant->socket, POLLIN, 0};
    if (!attendant->notice.interrupted && poll(&word, 1, 0) > 0)
        hear(attendant);
    return attendant->notice.interrupted ||
           (WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGHUP ||
                                    WTERMSIG(status) == SIGKILL)) ||
           (WIFEXITED(status) && WEXITSTATUS(status) == 128 + SIGINT);
}

// What a command that ends in peace leaves running, such as a compiler cache's server, stays.
_Noreturn void attend(int socket, bool apart)
{
    struct attendant attendant = {.socket = socket, .apart = apart, .deadline_ns = NEVER};
    if (!message_receive(socket, &attendant.request) || attendant.request.type != MESSAGE_RUN ||
        attendant.request.file_count != MESSAGE_MOST_FILES)
        _exit(EXIT_FAILURE);
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGHUP);
    sigaddset(&watched, SIGINT);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &watched, &attendant.usual_mask);
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);
    if (signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || !start_command(&attendant))
        _exit(EXIT_FAILURE);

    bool has_leftovers = true;
    while (!attendant.has_ended)
        has_leftovers = watch(&attendant, signals);
    if (was_interrupted(&attendant) && has_leftovers) {
        signal_all(SIGTERM);
        attendant.is_final = true;
        attendant.deadline_ns = process_clock_ns() + LEFTOVER_GRACE_NS;
        while (watch(&attendant, signals) && process_clock_ns() < attendant.deadline_ns + GRACE_NS)
            continue;
    }
    message_send(attendant.socket, MESSAGE_EXIT,
                 (str){(const char *)&attendant.notice, sizeof attendant.notice}, NULL, 0);
    _exit(EXIT_SUCCESS);
}
