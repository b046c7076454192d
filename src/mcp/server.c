// The event loop. One thread polls standard input and every worker. Commands that use the profile
// cache take turns in one long-lived worker; every other command gets a new worker.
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
    SLOT_COUNT = 8,
    CACHE_SLOT = 0, // that of the long-lived worker
    MAX_REQUEST_BYTES = 4 << 20,
    MAX_OUTBOX_BYTES = 64 << 20, // beyond this, no more requests are read
    TICK_MS = 100,
    SHUTDOWN_WRITE_TIMEOUT_MS = 2000, // for a client that does not read
    CACHE_IDLE_MS = 15 * 60 * 1000,   // then the long-lived worker exits, which frees the profile
    LOG_BYTES_SHOWN = 2 << 10,
};

struct worker_slot {
    struct worker worker;
    struct tool_call *call; // or null
};

struct mcp_server {
    const struct mcp_options *options;
    struct session session;
    struct worker_slot slots[SLOT_COUNT];
    int signal_fd;
    bool is_stopping;
    int64_t cache_used_ns;

    struct buffer line; // the input since the last newline
    bool is_line_too_long;

    size_t bytes_sent; // of the outbox
    int output_errno;
    int64_t write_timer_ns; // when SHUTDOWN_WRITE_TIMEOUT_MS last started
};

static void handle_input(struct mcp_server *server, str bytes)
{
    while (bytes.length) {
        size_t length = bytes.length;
        str piece = str_next(&bytes, '\n');
        if (server->line.length + piece.length > MAX_REQUEST_BYTES)
            server->is_line_too_long = true;
        if (!server->is_line_too_long)
            buffer_append(&server->line, piece);
        bool has_newline = piece.length < length;
        if (!has_newline)
            return;
        if (server->is_line_too_long)
            session_reject_line(&server->session, "the message is larger than the limit of 4 MiB");
        else
            session_receive(&server->session, buffer_str(&server->line));
        server->line.length = 0;
        server->is_line_too_long = false;
    }
}

static void read_input(struct mcp_server *server)
{
    char bytes[64 << 10];
    ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
    if (length > 0) {
        handle_input(server, (str){bytes, (size_t)length});
    } else if (length == 0 || (errno != EINTR && errno != EAGAIN)) {
        server->is_stopping = true;
        handle_input(server, STR("\n")); // the last line may lack its newline
    }
}

// Never blocks, so that a client that does not read can still cancel a call or stop the server.
static void write_output(struct mcp_server *server, int64_t now_ns)
{
    struct buffer *outbox = &server->session.outbox;
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    while (server->bytes_sent < outbox->length && !server->output_errno &&
           poll(&output, 1, 0) > 0) {
        size_t size = MIN(outbox->length - server->bytes_sent, (size_t)PIPE_BUF);
        ssize_t written = write(STDOUT_FILENO, outbox->data + server->bytes_sent, size);
        if (written >= 0)
            server->bytes_sent += (size_t)written;
        else if (errno != EINTR && errno != EAGAIN)
            server->output_errno = errno;
        server->write_timer_ns = now_ns;
    }
    if (server->output_errno)
        server->is_stopping = true;
    bool has_timed_out = (now_ns - server->write_timer_ns) / NS_PER_MS > SHUTDOWN_WRITE_TIMEOUT_MS;
    if (server->bytes_sent == outbox->length || server->output_errno || has_timed_out) {
        buffer_free(outbox);
        server->bytes_sent = 0;
    }
}

// Null if the command printed no JSON object, because it crashed or was killed.
static json_t *parse_result(const struct worker *worker, struct error *error)
{
    str output = buffer_str(&worker->output);
    if (output.length > WORKER_MAX_OUTPUT_BYTES) {
        error_set(error, "the result is larger than %d MiB; ask for fewer rows with `top`",
                  WORKER_MAX_OUTPUT_BYTES >> 20);
        return NULL;
    }
    json_t *result = json_loadb(output.data, output.length, JSON_ALLOW_NUL, NULL);
    if (json_is_object(result))
        return result;
    json_decref(result);
    if (worker->signal)
        error_set(error, "the command was killed by signal %d (%s)", worker->signal,
                  strsignal(worker->signal));
    else
        error_set(error, "the command exited with status %d and printed no result", worker->status);
    return NULL;
}

static void finish_call(struct mcp_server *server, struct worker_slot *slot)
{
    struct worker *worker = &slot->worker;
    int status = worker->status;
    struct error error;
    json_t *result = parse_result(worker, &error);
    if (!result) {
        if (status == EXIT_SUCCESS)
            status = EXIT_USAGE;
        result = failure_json(error.message, status);
    }
    session_finish_call(&server->session, slot->call, result, status,
                        log_tail(&worker->log, LOG_BYTES_SHOWN));
    buffer_free(&worker->output);
    slot->call = NULL;
}

static void update_slot(struct mcp_server *server, struct worker_slot *slot, int64_t now_ns)
{
    struct worker *worker = &slot->worker;
    bool has_cache = slot == &server->slots[CACHE_SLOT];
    worker_update(worker);
    if (slot->call && worker->is_done) {
        finish_call(server, slot);
        if (has_cache)
            server->cache_used_ns = now_ns;
    }
    if (!slot->call) {
        bool has_expired = (now_ns - server->cache_used_ns) / NS_PER_MS >= CACHE_IDLE_MS;
        if (!has_cache || has_expired || server->is_stopping)
            worker_stop(worker);
    } else if (slot->call->is_cancelled) {
        worker_stop(worker);
    } else {
        session_send_progress(&server->session, slot->call, &worker->log, now_ns);
    }
}

static struct worker_slot *find_free_slot(struct mcp_server *server, const struct tool_call *call)
{
    if (call->tool->command->uses_profile_cache) {
        struct worker_slot *slot = &server->slots[CACHE_SLOT];
        if (slot->call || slot->worker.kill_deadline_ns)
            return NULL;
        return slot;
    }
    for (size_t i = CACHE_SLOT + 1; i < SLOT_COUNT; i++)
        if (!server->slots[i].call && !server->slots[i].worker.pid)
            return &server->slots[i];
    return NULL;
}

// Returns false if the call was finished instead, which removes it from the session.
static bool try_start_call(struct mcp_server *server, struct tool_call *call, int64_t now_ns)
{
    struct session *session = &server->session;
    if (call->is_cancelled) {
        session_finish_call(session, call, NULL, EXIT_USAGE, STR(""));
        return false;
    }
    struct worker_slot *slot = find_free_slot(server, call);
    if (!slot) {
        session_send_progress(session, call, &(struct command_log){0}, now_ns);
        return true;
    }
    struct error error;
    if (!worker_submit(&slot->worker, &server->options->handler, &call->argv, call->tool->writes,
                       &error)) {
        session_finish_call(session, call, failure_json(error.message, EXIT_USAGE), EXIT_USAGE,
                            STR(""));
        return false;
    }
    slot->call = call;
    call->has_started = true;
    return true;
}

static void start_queued_calls(struct mcp_server *server, int64_t now_ns)
{
    for (size_t i = 0; i < server->session.calls.count;) {
        struct tool_call *call = server->session.calls.items[i];
        bool remains = true;
        if (!call->has_started)
            remains = try_start_call(server, call, now_ns);
        if (remains)
            i++;
    }
}

// Whether a call is unfinished, or a worker is stopping.
static bool is_busy(const struct mcp_server *server)
{
    for (size_t i = 0; i < SLOT_COUNT; i++)
        if (server->slots[i].worker.kill_deadline_ns)
            return true;
    return server->session.calls.count > 0;
}

static bool has_stopped(const struct mcp_server *server)
{
    return server->is_stopping && !is_busy(server) && !server->slots[CACHE_SLOT].worker.pid &&
           !server->session.outbox.length;
}

static int poll_timeout_ms(const struct mcp_server *server)
{
    if (is_busy(server) || server->is_stopping)
        return TICK_MS;
    if (server->slots[CACHE_SLOT].worker.pid)
        return CACHE_IDLE_MS;
    return -1;
}

static void wait_for_events(struct mcp_server *server)
{
    enum {
        INPUT,
        SIGNALS,
        OUTPUT,
        FIRST_WORKER,
    };
    struct pollfd fds[FIRST_WORKER + SLOT_COUNT * WORKER_FD_COUNT] = {
        [INPUT].fd = -1, [SIGNALS].fd = -1, [OUTPUT].fd = -1};
    size_t outbox_bytes = server->session.outbox.length;
    if (!server->is_stopping) {
        fds[SIGNALS] = (struct pollfd){.fd = server->signal_fd, .events = POLLIN};
        // With no events, poll still reports that the client has closed the input.
        fds[INPUT].fd = STDIN_FILENO;
        if (outbox_bytes < MAX_OUTBOX_BYTES)
            fds[INPUT].events = POLLIN;
    }
    if (outbox_bytes)
        fds[OUTPUT] = (struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT};
    for (size_t i = 0; i < SLOT_COUNT; i++)
        worker_poll_fds(&server->slots[i].worker, &fds[FIRST_WORKER + i * WORKER_FD_COUNT]);

    poll(fds, COUNT_OF(fds), poll_timeout_ms(server));
    if (fds[INPUT].revents)
        read_input(server);
    if (fds[SIGNALS].revents)
        server->is_stopping = true;
}

// Blocks the signals that stop the server, and returns a descriptor that reports them, or -1.
static int open_signal_fd(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    int fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (fd >= 0)
        sigprocmask(SIG_BLOCK, &signals, NULL);
    return fd;
}

static void run_loop_once(struct mcp_server *server)
{
    bool was_stopping = server->is_stopping;
    wait_for_events(server);
    int64_t now_ns = process_clock_ns();
    if (!was_stopping)
        server->write_timer_ns = now_ns;
    if (server->is_stopping)
        session_end(&server->session);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        update_slot(server, &server->slots[i], now_ns);
    start_queued_calls(server, now_ns);
    write_output(server, now_ns);
}

bool mcp_serve(const struct mcp_options *options, struct error *error)
{
    struct mcp_server server = {.options = options, .signal_fd = open_signal_fd()};
    session_open(&server.session, options->program, &options->policy, options->max_result_bytes);
    // So that a result's id from before a restart does not name a different result.
    server.session.excerpts.last_id = (uint64_t)time(NULL) % 100000 * 1000;
    while (!has_stopped(&server))
        run_loop_once(&server);

    for (size_t i = 0; i < SLOT_COUNT; i++)
        worker_clear(&server.slots[i].worker);
    if (server.signal_fd >= 0)
        close(server.signal_fd);
    buffer_free(&server.line);
    session_free(&server.session);
    // It is not a failure if the client has gone.
    if (!server.output_errno || server.output_errno == EPIPE)
        return true;
    errno = server.output_errno;
    return error_system(error, "cannot write to the client");
}
