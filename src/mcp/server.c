// One thread waits on the input and on every worker. Commands that keep their input take turns in
// one worker, which stays; each other command gets a new one.
#include "mcp/server.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "common/base/process.h"
#include "common/base/quantity.h"
#include "common/options/failure.h"
#include "mcp/session.h"

enum {
    SEAT_COUNT = 8,
    MAX_REQUEST_LENGTH = 4 << 20,
    FULLEST_OUTBOX = 64 << 20, // then no more requests are read
    TICK_MS = 100,
    PATIENCE_MS = 2000,              // at the end, with a client that does not read
    KEEPER_IDLE_MS = 15 * 60 * 1000, // then the profile's memory is given back
    LOG_BYTES_SHOWN = 2 << 10,
};

struct seat {
    struct worker worker;
    struct call *call; // or null
};

struct server {
    const struct mcp_options *options;
    struct session session;
    struct seat seats[SEAT_COUNT]; // the first is the keeper's
    struct buffer line;
    bool is_line_too_long, is_ending;
    size_t sent; // of the outbox
    int output_errno;
    int64_t profile_cache_used_ns, output_moved_ns;
};

static void take_input(struct server *server, str bytes)
{
    while (bytes.length) {
        size_t length = bytes.length;
        str piece = str_next(&bytes, '\n');
        server->is_line_too_long |= server->line.length + piece.length > MAX_REQUEST_LENGTH;
        buffer_append(&server->line, server->is_line_too_long ? STR("") : piece);
        if (piece.length == length)
            return;
        if (server->is_line_too_long)
            session_refuse(&server->session, "a message may have 4 MiB at most");
        else
            session_receive(&server->session, buffer_str(&server->line));
        server->line.length = 0;
        server->is_line_too_long = false;
    }
}

static void read_input(struct server *server)
{
    char bytes[64 << 10];
    ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);
    server->is_ending |= got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN);
    take_input(server, got > 0             ? (str){bytes, (size_t)got}
                       : server->is_ending ? STR("\n")
                                           : STR(""));
}

// It never waits, so that a client that does not read can still cancel, or end the server.
static void write_output(struct server *server, int64_t now_ns)
{
    struct buffer *outbox = &server->session.outbox;
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    while (server->sent < outbox->length && !server->output_errno && poll(&output, 1, 0) > 0) {
        ssize_t put = write(STDOUT_FILENO, outbox->data + server->sent,
                            MIN(outbox->length - server->sent, (size_t)PIPE_BUF));
        server->output_errno = put < 0 && errno != EINTR && errno != EAGAIN ? errno : 0;
        server->sent += (size_t)MAX(put, 0);
        server->output_moved_ns = now_ns;
    }
    server->is_ending |= server->output_errno != 0;
    if (server->sent == outbox->length || server->output_errno ||
        (now_ns - server->output_moved_ns) / NS_PER_MS > PATIENCE_MS) {
        buffer_free(outbox);
        server->sent = 0;
    }
}

// A command that gave no JSON has crashed, or been killed.
static json_t *result_of(const struct worker *worker, int *status)
{
    str output = buffer_str(&worker->output);
    struct error error;
    json_t *result = output.length <= WORKER_LONGEST_OUTPUT
                         ? json_loadb(output.data, output.length, JSON_ALLOW_NUL, NULL)
                         : NULL;
    if (json_is_object(result))
        return result;
    json_decref(result);
    if (output.length > WORKER_LONGEST_OUTPUT)
        error_set(&error, "the result has more than %d MiB; ask for fewer rows with `top`",
                  WORKER_LONGEST_OUTPUT >> 20);
    else if (worker->signal)
        error_set(&error, "the command ended with signal %d (%s)", worker->signal,
                  strsignal(worker->signal));
    else
        error_set(&error, "the command ended with status %d, and gave no result", worker->status);
    *status = *status ? *status : EXIT_USAGE;
    return failure_json(error.message, *status);
}

static void attend(struct server *server, struct seat *seat, int64_t now_ns)
{
    struct worker *worker = &seat->worker;
    bool is_keeper = seat == server->seats;
    worker_attend(worker);
    if (seat->call && worker->is_done) {
        int status = worker->status;
        json_t *result = seat->call->is_cancelled ? NULL : result_of(worker, &status);
        session_finish(&server->session, seat->call, result, status,
                       log_end(&worker->log, LOG_BYTES_SHOWN));
        buffer_free(&worker->output);
        seat->call = NULL;
        server->profile_cache_used_ns = is_keeper ? now_ns : server->profile_cache_used_ns;
    }
    bool stays = is_keeper && !server->is_ending &&
                 (now_ns - server->profile_cache_used_ns) / NS_PER_MS < KEEPER_IDLE_MS;
    if (seat->call ? seat->call->is_cancelled : !stays)
        worker_end(worker);
    else if (seat->call)
        session_tell_progress(&server->session, seat->call, &worker->log, now_ns);
}

static struct seat *free_seat(struct server *server, const struct call *call)
{
    if (call->tool->command->keeps_input)
        return server->seats[0].call || server->seats[0].worker.deadline_ns ? NULL : server->seats;
    for (size_t i = 1; i < SEAT_COUNT; i++)
        if (!server->seats[i].call && !server->seats[i].worker.pid)
            return &server->seats[i];
    return NULL;
}

static void begin_calls(struct server *server, int64_t now_ns)
{
    struct session *session = &server->session;
    struct error error = {0};
    for (size_t i = 0; i < session->calls.count; i++) {
        struct call *call = session->calls.items[i];
        if (call->has_begun)
            continue;
        struct seat *seat = free_seat(server, call);
        if (!call->is_cancelled && !seat) {
            session_tell_progress(session, call, &(struct log){0}, now_ns);
        } else if (!call->is_cancelled && worker_begin(&seat->worker, server->options->run,
                                                       &call->words, call->tool->writes, &error)) {
            seat->call = call;
            call->has_begun = true;
        } else {
            session_finish(session, call, failure_json(error.message, EXIT_USAGE), EXIT_USAGE,
                           STR(""));
            i--;
        }
    }
}

static bool is_busy(const struct server *server)
{
    bool is_so = server->session.calls.count;
    for (size_t i = 0; i < SEAT_COUNT; i++)
        is_so |= server->seats[i].worker.deadline_ns != 0;
    return is_so;
}

static void wait_for_news(struct server *server, int signals)
{
    enum {
        OWN_FILES = 3
    };
    size_t unsent = server->session.outbox.length;
    struct pollfd files[OWN_FILES + SEAT_COUNT * WORKER_FILES] = {
        {.fd = server->is_ending ? -1 : STDIN_FILENO,
         .events = unsent < FULLEST_OUTBOX ? POLLIN : 0},
        {.fd = server->is_ending ? -1 : signals, .events = POLLIN},
        {.fd = unsent ? STDOUT_FILENO : -1, .events = POLLOUT},
    };
    for (size_t i = 0; i < SEAT_COUNT; i++)
        worker_watch(&server->seats[i].worker, &files[OWN_FILES + i * WORKER_FILES]);
    poll(files, COUNT_OF(files),
         is_busy(server) || server->is_ending ? TICK_MS
         : server->seats[0].worker.pid        ? KEEPER_IDLE_MS
                                              : -1);
    if (files[0].revents)
        read_input(server);
    server->is_ending |= files[1].revents != 0;
}

static int take_signals(void)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    int fd = signalfd(-1, &ending, SFD_CLOEXEC);
    if (fd >= 0)
        sigprocmask(SIG_BLOCK, &ending, NULL);
    return fd;
}

bool mcp_serve(const struct mcp_options *options, struct error *error)
{
    struct server server = {.options = options};
    struct session *session = &server.session;
    session_open(session, options->program, &options->policy, options->most_bytes);
    // So that the name of a result from before a restart is not that of another.
    session->excerpts.count = (uint64_t)time(NULL) % 100000 * 1000;
    int signals = take_signals();
    for (bool is_over = false; !is_over;) {
        bool was_ending = server.is_ending;
        wait_for_news(&server, signals);
        int64_t now_ns = process_clock_ns();
        server.output_moved_ns = was_ending ? server.output_moved_ns : now_ns;
        if (server.is_ending)
            session_end(session);
        for (size_t i = 0; i < SEAT_COUNT; i++)
            attend(&server, &server.seats[i], now_ns);
        begin_calls(&server, now_ns);
        write_output(&server, now_ns);
        is_over = server.is_ending && !is_busy(&server) && !server.seats[0].worker.pid &&
                  !session->outbox.length;
    }
    for (size_t i = 0; i < SEAT_COUNT; i++)
        worker_forget(&server.seats[i].worker);
    if (signals >= 0)
        close(signals);
    buffer_free(&server.line);
    session_free(session);
    // A client that has gone is no failure.
    errno = server.output_errno;
    return !errno || errno == EPIPE || error_system(error, "cannot write to the client");
}
